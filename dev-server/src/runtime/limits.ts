import type { JournalEvent } from "../journal/events.js";
import type { SessionHeader } from "../journal/header.js";
import { isNestedTooDeep, MAX_NESTING } from "../support/json.js";
import type { AgentOutput } from "./agent.js";

// Sizes are in characters of JSON, which is how a value is stored and sent.
const MI = 1024 * 1024;

/** One message, thought, tool result, ask or other output. It is read and sent in one piece. */
export const MAX_OUTPUT_CHARACTERS = 16 * MI;
export const MAX_TURN_CHARACTERS = 256 * MI;
/** What an event takes beyond its content, so that a flood of tiny ones reaches the limit too. */
const EVENT_OVERHEAD = 200;

// These are in a session's header, which is stored again with each commit.
const MAX_HEADER_CHARACTERS = MI;
export const MAX_TITLE_CHARACTERS = 1000;
/** How much of its first prompt a session is named after. */
export const PROMPT_TITLE_CHARACTERS = 40;
export const MAX_ERROR_CHARACTERS = 16_000;
const MAX_PENDING_ASKS = 1000;
export const MAX_UNFINISHED_CHILDREN = 10_000;
const MAX_OPEN_CALLS = 20_000;

/** One value is past a limit, and was not stored. Like any bad argument, it fails only its call. */
export class OversizeError extends TypeError {
  override readonly name = "OversizeError";
}

/** A turn has written more than a turn may, and fails. */
export class TurnLimitError extends Error {
  override readonly name = "TurnLimitError";
}

const count = (value: number): string => value.toLocaleString("en");

/** A copy of `value` as it will be read back. It throws if that cannot be stored or sent. */
export function storable<T extends object>(
  value: T,
  what: string,
  maxCharacters: number = MAX_OUTPUT_CHARACTERS,
): T {
  let json: string;
  try {
    json = JSON.stringify(value);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new OversizeError(`${what} is too large or too deeply nested to be stored`);
  }
  if (json.length > maxCharacters)
    throw new OversizeError(`${what} is larger than ${count(maxCharacters)} characters`);
  const copy = JSON.parse(json);
  if (isNestedTooDeep(copy))
    throw new OversizeError(`${what} is nested more than ${MAX_NESTING} levels deep`);
  return copy;
}

/** Leaves room for the rest of the event that holds a result. */
const MAX_RESULT_CHARACTERS = MAX_OUTPUT_CHARACTERS - 4096;

/**
 * What can be stored of a tool's result: the result itself, a copy with each BigInt as its digits,
 * or else a note. It never throws, because a tool that is reported as failed gets run again.
 */
export function storableResult(result: unknown): unknown {
  let hasBigInt = false;
  let characters = 0;
  try {
    const json = JSON.stringify({ result }, (_key, value: unknown) => {
      // Counted as it is written, because copies of a huge result would fill the heap.
      if (typeof value === "string" && (characters += value.length) > MAX_RESULT_CHARACTERS)
        throw new OversizeError(`it is larger than ${count(MAX_RESULT_CHARACTERS)} characters`);
      if (typeof value !== "bigint") return value;
      hasBigInt = true;
      return String(value);
    });
    const copy = storable(JSON.parse(json), "it", MAX_RESULT_CHARACTERS);
    return hasBigInt ? copy.result : result;
  } catch (error) {
    const why = error instanceof OversizeError ? error.message : "it cannot be written as JSON";
    return `The tool succeeded, but its result was not kept: ${why}.`;
  }
}

/** Throws if the fields that hosts and agents can set are together too large. */
export function requireRoomInHeader(fields: Partial<SessionHeader>): void {
  const { title, model, metadata, config, configOptions, memory } = fields;
  const open = [title, model, metadata, config, configOptions, memory];
  storable(open, "What a session holds as metadata, options and memory", MAX_HEADER_CHARACTERS);
}

/** About what an event takes. Most are chunks of text, which are not serialised for this. */
export function sizeOf(event: JournalEvent): number {
  const isChunk = event.type === "text_delta" || event.type === "reasoning_delta";
  return isChunk ? EVENT_OVERHEAD + event.text.length : JSON.stringify(event).length;
}

export function clip(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  return `${text.slice(0, maxCharacters - 1).toWellFormed()}…`;
}

/** Counts a turn's pending asks, which every connection to its session holds and is sent at once. */
export class AskBudget {
  #count = 0;
  #characters = 0;

  /** Counts `request` for as long as `asking` runs. */
  async during<T>(request: object, asking: () => Promise<T>): Promise<T> {
    const { length } = JSON.stringify(request);
    if (this.#count === MAX_PENDING_ASKS || this.#characters + length > MAX_OUTPUT_CHARACTERS) {
      throw new OversizeError(
        `A turn may have ${count(MAX_PENDING_ASKS)} asks pending, of ${count(MAX_OUTPUT_CHARACTERS)} characters in all`,
      );
    }
    this.#count++;
    this.#characters += length;
    try {
      return await asking();
    } finally {
      this.#count--;
      this.#characters -= length;
    }
  }
}

/** Counts what one turn writes. Once it has refused an output, it refuses all later ones. */
export class TurnBudget {
  readonly #openCalls = new Set<string>();
  #total = 0;
  #message = { kind: "", characters: 0 };
  #exceeded: TurnLimitError | undefined;

  /** Throws `TurnLimitError` if the turn has no room for `output`. */
  charge(output: AgentOutput): void {
    if (this.#exceeded) throw this.#exceeded;
    this.#count(output);
    const problem = this.#problem();
    if (!problem) return;
    this.#exceeded = new TurnLimitError(problem);
    // A call that has run keeps its outcome. The next output fails the turn.
    if (output.type !== "tool_call_completed") throw this.#exceeded;
  }

  endMessage(): void {
    this.#message = { kind: "", characters: 0 };
  }

  #count(output: AgentOutput): void {
    if (output.type === "text_delta" || output.type === "reasoning_delta") {
      const kind = `${output.type} ${output.author}`;
      if (kind !== this.#message.kind) this.#message = { kind, characters: 0 };
      const sources = "sources" in output ? (JSON.stringify(output.sources) ?? "") : "";
      const characters = textSize(output.text) + sources.length;
      this.#message.characters += characters;
      // Text is stored twice: as it streams, and whole at its end.
      this.#total += EVENT_OVERHEAD + 2 * characters;
      return;
    }
    if (output.type === "tool_call_requested") this.#openCalls.add(output.callId);
    if (output.type === "tool_call_completed") this.#openCalls.delete(output.callId);
    this.#total += EVENT_OVERHEAD + JSON.stringify(output).length;
  }

  #problem(): string | undefined {
    if (this.#message.characters > MAX_OUTPUT_CHARACTERS)
      return `The agent's message is longer than ${count(MAX_OUTPUT_CHARACTERS)} characters`;
    if (this.#total > MAX_TURN_CHARACTERS)
      return `The agent wrote more than ${count(MAX_TURN_CHARACTERS)} characters in one turn`;
    if (this.#openCalls.size > MAX_OPEN_CALLS)
      return `The agent has more than ${count(MAX_OPEN_CALLS)} tool calls open at once`;
    return undefined;
  }
}

/** Text that is too long in any case is not copied to be measured. */
function textSize(text: string): number {
  return text.length > MAX_OUTPUT_CHARACTERS ? text.length : JSON.stringify(text).length - 2;
}
