/** Keeps the credentials that an agent was given out of the transcript. */
import type { AgentOutput, Turn } from "../../../runtime/index.js";
import type { Mask } from "../connection/secrets.js";

/** Fields that are ids or fixed words, which clients match on. */
const STRUCTURAL = /^(type|kind|outcome|cause|status|priority|severity|operation|.*Id)$/;
/** Fields that hold the agent's own JSON, where any name can hold anything. */
const FREE_FORM = /^(args|result|_meta)$/;

/** The turn, with all that it is given to show masked. */
export function maskedTurn(turn: Turn, mask: Mask): Turn {
  const hide = <T>(value: T): T => (mask.isEmpty ? value : (masked(value, mask, false) as T));
  return {
    ...turn,
    emit: (output) => turn.emit(hide(output)),
    emitLate: (output) => turn.emitLate(hide(output)),
    ask: (request, options) => turn.ask(hide(request), options),
    spawn: (agent, input, name) => turn.spawn(agent, hide(input), hide(name)),
    patch: (changes) => turn.patch(changes.title ? hide(changes) : changes),
  };
}

function masked(value: unknown, mask: Mask, freeForm: boolean): unknown {
  if (typeof value === "string") return mask.over(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => masked(item, mask, freeForm));
  const fields = Object.entries(value).map(([key, item]) => {
    if (freeForm) return [mask.over(key), masked(item, mask, true)];
    return [key, STRUCTURAL.test(key) ? item : masked(item, mask, FREE_FORM.test(key))];
  });
  return Object.fromEntries(fields);
}

type StreamedOutput = Extract<
  AgentOutput,
  { type: "text_delta" | "reasoning_delta" | "tool_progress" }
>;

/**
 * A credential can be split between chunks, where no mask would find it. So the end of a chunk that
 * could be the start of one is held back, and goes out with the next.
 */
export class ChunkJoiner {
  readonly #mask: Mask;
  /** By the id of its call. What the agent says or thinks has none. */
  readonly #held = new Map<string | undefined, StreamedOutput>();

  constructor(mask: Mask) {
    this.#mask = mask;
  }

  /** What is to go out in place of `output`. */
  pass(output: AgentOutput): AgentOutput[] {
    switch (output.type) {
      case "text_delta":
      case "reasoning_delta":
        return this.#join(undefined, output);
      case "tool_progress":
        return this.#join(output.callId, output);
      case "sample_completed":
      case "tool_call_requested":
        return [...this.#release(undefined), output];
      case "tool_call_completed":
        return [...this.#release(output.callId), output];
      default:
        return [output];
    }
  }

  get isHolding(): boolean {
    return this.#held.size > 0;
  }

  releaseText(): AgentOutput[] {
    return this.#release(undefined);
  }

  releaseAll(): AgentOutput[] {
    return [...this.#held.keys()].flatMap((stream) => this.#release(stream));
  }

  #join(stream: string | undefined, chunk: StreamedOutput): AgentOutput[] {
    const [held] = this.#release(stream);
    const continues = held?.type === chunk.type;
    const text = (continues ? textOf(held) : "") + textOf(chunk);
    const cut = this.#mask.settledLength(text);
    if (cut < text.length) this.#held.set(stream, withText(chunk, text.slice(cut)));
    return [
      ...(held && !continues ? [held] : []),
      ...(cut > 0 || text === "" ? [withText(chunk, text.slice(0, cut))] : []),
    ];
  }

  #release(stream: string | undefined): StreamedOutput[] {
    const held = this.#held.get(stream);
    this.#held.delete(stream);
    return held ? [held] : [];
  }
}

function textOf(chunk: StreamedOutput): string {
  return chunk.type === "tool_progress" ? chunk.message : chunk.text;
}

function withText(chunk: StreamedOutput, text: string): StreamedOutput {
  return chunk.type === "tool_progress" ? { ...chunk, message: text } : { ...chunk, text };
}
