import { isDeepStrictEqual } from "node:util";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { ToolCall } from "./tool-call.js";

/** Where a call was first mentioned: a `session/update`, or a request for permission. */
export type FirstWord = "update" | "request";

/** The ids by which the agent's updates and its requests have spoken of one call. */
type Ids = Partial<Record<FirstWord, string>>;

/**
 * Finds the call that an agent speaks of. Some agents ask for permission under another id than
 * the call's, before or after they announce it, and the two are then matched by what they say.
 */
export class KnownCalls {
  readonly #byId: Map<string, ToolCall>;
  readonly #ids: WeakMap<ToolCall, Ids>;
  /** The calls that only a permission request has mentioned, oldest first. */
  readonly #unannounced = new Set<ToolCall>();

  constructor(previous: KnownCalls | undefined) {
    // Background work may yet report on a call of an earlier turn.
    const inherited = previous ? [...previous.#byId] : [];
    this.#byId = new Map(inherited.filter(([, call]) => !call.finished));
    this.#ids = previous ? previous.#ids : new WeakMap();
  }

  get all(): ToolCall[] {
    return [...new Set(this.#byId.values())];
  }

  get(toolCallId: string): ToolCall | undefined {
    return this.#byId.get(toolCallId);
  }

  add(call: ToolCall, source: FirstWord, toolCallId = call.id): void {
    this.#byId.set(toolCallId, call);
    this.#ids.set(call, { ...this.#ids.get(call), [source]: toolCallId });
    if (this.#ids.get(call)?.update === undefined) this.#unannounced.add(call);
    else this.#unannounced.delete(call);
  }

  updatedBy({ toolCallId }: ToolCallUpdate): ToolCall | undefined {
    const call = this.get(toolCallId);
    if (call && this.#unannounced.has(call)) this.add(call, "update", toolCallId);
    return call;
  }

  /** The known call that a `tool_call` announces, or nothing if it announces a new one. */
  announcedIn(update: ToolCallUpdate): ToolCall | undefined {
    const { toolCallId, title } = update;
    const isPermitted = (call: ToolCall): boolean =>
      !call.refusal && isLike(call, update) && (hasInput(update) || call.facts.title === title);
    const call = this.get(toolCallId) ?? [...this.#unannounced].find(isPermitted);
    if (!call || call.ended || (this.#ids.get(call)?.update ?? toolCallId) !== toolCallId)
      return undefined;
    this.add(call, "update", toolCallId);
    return call;
  }

  /** The call that a request is about. In doubt it finds none, so that nobody approves another call's card. */
  askedAboutIn(request: ToolCallUpdate): ToolCall | undefined {
    const call = this.get(request.toolCallId) ?? this.#onlyUnaskedLike(request);
    if (call && !call.ended) this.add(call, "request", request.toolCallId);
    return call;
  }

  #onlyUnaskedLike(request: ToolCallUpdate): ToolCall | undefined {
    if (!hasInput(request)) return undefined;
    const [call, another] = this.all.filter(
      (open) => this.#ids.get(open)?.request === undefined && isLike(open, request),
    );
    return another ? undefined : call;
  }
}

function hasInput({ rawInput }: ToolCallUpdate): boolean {
  return Object.keys(rawInput ?? {}).length > 0;
}

function isLike(call: ToolCall, { rawInput, kind, name }: ToolCallUpdate): boolean {
  if (call.ended) return false;
  const { facts } = call;
  const agrees = (a: unknown, b: unknown): boolean => a == null || b == null || a === b;
  return (
    isDeepStrictEqual(facts.input ?? {}, rawInput ?? {}) &&
    agrees(facts.kind, kind) &&
    agrees(facts.name, name)
  );
}
