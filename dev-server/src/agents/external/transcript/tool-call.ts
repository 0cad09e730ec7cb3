import type { ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { isTextBlock, textBlock, type ToolContent, type ToolOutcome } from "#protocol";
import { isRecord } from "#rpc";
import type { ToolDetails } from "../../../runtime/index.js";
import { UNFINISHED } from "../../../runtime/turn/open-work.js";
import { diffContent } from "../../shared/git-diff.js";
import { originOf, tellHost, type CallFacts, type HostCallbacks } from "../reports.js";
import type { TurnOutput } from "./turn-output.js";

/** The title of a call that the agent updated and never announced. */
const UNTITLED = "Tool call";

const Piece = z.object({ data: z.string() }).optional().catch(undefined);
/** Where Claude and Codex put what ACP has no field for. */
const Extras = z
  .object({
    terminal_output: Piece,
    terminal_output_delta: Piece,
    mcp_output_delta: Piece,
    terminal_exit: z.object({ exit_code: z.number() }).optional().catch(undefined),
  })
  .catch({});

/** Claude gives a shell command as a line, and Codex also as a list of words. */
const ShellInput = z
  .object({ command: z.union([z.string(), z.array(z.string())]) })
  .transform(({ command }) => [command, [command].flat().join(" ")].flat());

export interface PermissionRefusal {
  reason: string;
  /** What the handler threw, if that is why. */
  errorDetail?: string;
  /** Nobody answered in time. */
  expired?: true;
}

/** One of the agent's tool calls, from the first word of it to its outcome. */
export class ToolCall {
  readonly id: string;
  readonly output: TurnOutput;
  /** The name that the agent first gave its tool. Without one, the journal has a title in its place. */
  readonly firstName: string | undefined;
  /** Set when its last permission request was refused. */
  refusal: PermissionRefusal | undefined;
  /** The agent reported the call's end. A call that the end of its turn closed has `ended`, but not `finished`. */
  finished = false;
  readonly #titles = new Set<string>();
  readonly #onToolCall: HostCallbacks["onToolCall"];
  #details: ToolDetails;
  #name: string | undefined;
  #result: unknown;
  #exit: { exit_code: number } | undefined;
  #printed = "";
  #running = false;
  #outcome: ToolOutcome | undefined;

  constructor(first: ToolCallUpdate, output: TurnOutput, { onToolCall }: HostCallbacks) {
    this.id = first.toolCallId;
    this.output = output;
    this.#onToolCall = onToolCall;
    this.#name = this.firstName = first.name ?? undefined;
    this.#details = { title: this.#name ?? UNTITLED, ...detailsIn(first) };
    if (first.title) this.#titles.add(first.title);
    const name = this.#name ?? this.facts.title;
    const requested = { callId: this.id, name, unannounced: true, ...this.#details };
    output.send({ type: "tool_call_requested", ...requested });
    this.#advance(first);
  }

  get details(): ToolDetails {
    return this.#details;
  }

  get facts(): CallFacts {
    const { title = UNTITLED, kind, args: input } = this.#details;
    return { ...originOf(this.output.turn), callId: this.id, title, name: this.#name, kind, input };
  }

  /** The texts that say what the call does: its command, its paths, and each title that it has had. */
  get descriptions(): string[] {
    const { args, content = [], locations = [] } = this.#details;
    const changes = content.flatMap((item) => (item.type === "diff" ? item.changes : []));
    const paths = [...locations, ...changes].map(({ path }) => path);
    return [...this.#titles, ...(ShellInput.safeParse(args).data ?? []), ...paths];
  }

  get ended(): boolean {
    return this.#outcome !== undefined;
  }

  update(update: ToolCallUpdate): void {
    this.#name = update.name ?? this.#name;
    this.#revise(detailsIn(update));
    this.#advance(update);
  }

  /** A permission request often says less than the card does, so it only adds. */
  supplement(request: ToolCallUpdate): void {
    this.#name = request.name ?? this.#name;
    const { args, content = [], locations = [], ...rest } = detailsIn(request);
    const known = this.#details;
    const blocks = [...(known.content ?? []), ...content];
    const distinct = new Map(blocks.map((block) => [JSON.stringify(block), block]));
    this.#revise({
      ...rest,
      ...(args !== undefined && { args: fuller(known.args, args) }),
      ...(content.length > 0 && { content: [...distinct.values()] }),
      ...(locations.length > 0 && { locations }),
    });
  }

  /** Ends a call that the agent has left open. */
  cutShort(): void {
    if (!this.ended)
      this.#end(
        this.#refusedAs ?? (this.output.turn.signal.aborted ? "stopped" : "unknown"),
        this.refusal?.reason ?? UNFINISHED,
      );
  }

  get #refusedAs(): ToolOutcome | undefined {
    if (!this.refusal) return undefined;
    if (this.refusal.expired) return "expired";
    return this.refusal.errorDetail === undefined ? "denied" : "failed";
  }

  #revise(details: ToolDetails): void {
    if (Object.keys(details).length === 0) return;
    if (details.title) this.#titles.add(details.title);
    this.#details = { ...this.#details, ...details };
    this.output.send({ type: "tool_call_revised", callId: this.id, ...details });
  }

  #advance({ status, rawOutput, _meta }: ToolCallUpdate): void {
    const extras = Extras.parse(_meta);
    this.#exit = extras.terminal_exit ?? this.#exit;
    this.#result = rawOutput ?? this.#result;
    if (status === "in_progress" && !this.ended) this.#start();
    const printed = extras.terminal_output_delta ?? extras.terminal_output;
    if (printed?.data) this.#print(printed.data);
    if (extras.mcp_output_delta?.data) this.#progress(`${extras.mcp_output_delta.data}\n`);

    if (status === "completed" || status === "failed") this.#finish(status);
    else if (rawOutput != null) {
      this.output.send({ type: "tool_call_revised", callId: this.id, result: rawOutput });
    }
  }

  #start(): void {
    if (!this.#running) this.output.send({ type: "tool_call_started", callId: this.id });
    this.#running = true;
  }

  #print(text: string): void {
    const { kind, content = [] } = this.#details;
    // This is how a card knows that its progress is one text, and not a list of messages.
    if (kind !== "execute" && !content.some(({ type }) => type === "terminal")) {
      this.#revise({ content: [...content, { type: "terminal", terminalId: this.id }] });
    }
    this.#printed += text;
    this.#progress(text);
  }

  /** Clients take no progress for a call that has ended, so such a call opens for a moment. */
  #progress(message: string): void {
    const callId = this.id;
    this.#start();
    this.output.send({ type: "tool_progress", callId, message });
    if (!this.#outcome) return;
    this.#running = false;
    this.output.send({ type: "tool_call_completed", callId, outcome: this.#outcome });
  }

  #finish(status: "completed" | "failed"): void {
    const stopped = !this.output.late && this.output.turn.signal.aborted;
    const failure = this.#refusedAs ?? (stopped ? "stopped" : "failed");
    const reason = status === "failed" ? this.refusal?.reason : undefined;
    // A late result, even an empty one, replaces the note that the turn ended first.
    const blank = this.ended && !this.finished ? "" : undefined;
    this.finished = true;
    const result = this.#result ?? this.#exit ?? reason ?? blank;
    this.#end(status === "completed" && !this.#heededRefusal ? "succeeded" : failure, result);
  }

  /** LangChain closes a call that it did not run as `completed`, and says so only in these words. */
  get #heededRefusal(): boolean {
    const [first] = this.#details.content ?? [];
    if (!this.refusal || first?.type !== "content" || !isTextBlock(first.content)) return false;
    const { text } = first.content;
    return text.startsWith("User rejected the tool call") && text.includes(this.id);
  }

  #end(outcome: ToolOutcome, result: unknown): void {
    const { output, refusal } = this;
    const before = this.#outcome;
    this.#outcome = outcome;
    this.#running = false;
    const content = this.#finalContent();
    const ending = { outcome, result, ...(refusal && outcome === "succeeded" && REFUSED_BUT_RAN) };
    const shown = content.length > 0 ? content : undefined;
    output.send({ type: "tool_call_completed", callId: this.id, ...ending, content: shown });
    if (ending.refusedButRan && before !== "succeeded") {
      const title = `The agent ran a call that was refused: ${this.facts.title}`;
      output.send({ type: "notice_raised", severity: "warning", title });
    }
    if (before) return;
    const why = { refusal: refusal?.reason, errorDetail: refusal?.errorDetail };
    tellHost(output.turn, this.#onToolCall, {
      ...this.facts,
      ...ending,
      outcome,
      content,
      ...why,
    });
  }

  /** In standard clients the final content replaces what was streamed, so it has to hold that. */
  #finalContent(): ToolContent[] {
    const { content = [] } = this.#details;
    if (this.#printed.trim() === "") return content;
    const printed = wholeLines(this.#printed);
    const repeats = (item: ToolContent): boolean =>
      item.type === "content" &&
      isTextBlock(item.content) &&
      wholeLines(item.content.text).includes(printed);
    if (content.some(repeats)) return content;
    return [...content, { type: "content", content: textBlock(this.#printed) }];
  }
}

const REFUSED_BUT_RAN = { refusedButRan: true } as const;

/** Whether an update has anything to show. Claude sends some that only hold its own notes. */
export function hasNews({ toolCallId: _id, _meta, ...fields }: ToolCallUpdate): boolean {
  const values = [...Object.values(fields), ...Object.values(Extras.parse(_meta))];
  return values.some((value) => value != null);
}

/** In version 1 a null means unchanged, but in version 2 it would clear the field. */
function detailsIn({ title, kind, rawInput, content, locations }: ToolCallUpdate): ToolDetails {
  return {
    ...(title && { title }),
    ...(kind && { kind }),
    ...(rawInput != null && { args: rawInput }),
    ...(content && { content: content.flatMap(contentOf) }),
    ...(locations && { locations }),
  };
}

function contentOf(item: ToolCallContent): ToolContent[] {
  switch (item.type) {
    case "content":
      return [{ type: "content", content: item.content }];
    case "diff":
      // Version 1 cannot say that a file is deleted, so Codex says it in `_meta`.
      return [diffContent(item._meta?.kind === "delete" ? { ...item, newText: null } : item)];
    case "terminal":
      return [{ type: "terminal", terminalId: item.terminalId }];
    default:
      return [];
  }
}

/** Marks the ends of each line, so that an output of "3" is not found inside a longer line. */
function wholeLines(text: string): string {
  const lines = text.trim().split("\n");
  return `\n${lines.map((line) => line.trim()).join("\n")}\n`;
}

function fuller(known: unknown, given: unknown): unknown {
  return isRecord(known) && isRecord(given) ? { ...known, ...given } : given;
}
