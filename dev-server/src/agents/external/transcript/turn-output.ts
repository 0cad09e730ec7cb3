import { fileOf, inlineBytes, type ContentBlock, type ToolContent } from "#protocol";
import { TurnEndedError, type AgentOutput, type Turn } from "../../../runtime/index.js";
import {
  MAX_TURN_CHARACTERS,
  OversizeError,
  storable,
  TurnLimitError,
} from "../../../runtime/limits.js";
import type { Mask } from "../connection/secrets.js";
import { ChunkJoiner, maskedTurn } from "./secret-filter.js";

/** A smaller image, sound or file stays in its event, which costs less than a request to fetch it. */
const MAX_INLINE_CHARACTERS = 32 * 1024;

/** The parts of a tool call's update that can be of any size. */
const NO_PAYLOAD = { args: undefined, content: undefined, result: undefined };

/** Nothing marks the end of what an agent says after its turn, so a pause this long stands for it. */
const LATE_PAUSE_MS = 500;

/** Writes to a turn for as long as the agent speaks of it, which can be long after its end. */
export class TurnOutput {
  readonly turn: Turn;
  /** Shared with earlier turns, on whose calls the agent may still report. */
  readonly #writes: Set<Promise<void>>;
  /** Outputs queue up behind a file that is being stored. This is the end of that queue. */
  #waiting: Promise<void> | undefined;
  readonly #joiner: ChunkJoiner;
  #latePause: ReturnType<typeof setTimeout> | undefined;
  #mediaCharacters = 0;
  #cancelled = false;
  #late = false;
  #full = false;

  constructor(turn: Turn, credentials: Mask, previous?: TurnOutput) {
    this.turn = maskedTurn(turn, credentials);
    this.#joiner = new ChunkJoiner(credentials);
    this.#writes = previous ? previous.#writes : new Set();
  }

  get late(): boolean {
    return this.#late;
  }

  /** The turn ended by being cancelled. */
  get cancelled(): boolean {
    return this.#cancelled;
  }

  /** The turn has reached its limit, and takes nothing more. */
  get full(): boolean {
    return this.#full;
  }

  send(output: AgentOutput): void {
    for (const next of this.#joiner.pass(output)) this.#write(next);
    clearTimeout(this.#latePause);
    if (!this.#late || !this.#joiner.isHolding) return;
    this.#latePause = setTimeout(() => {
      for (const held of this.#joiner.releaseAll()) this.#write(held);
    }, LATE_PAUSE_MS).unref();
  }

  /** The agent has stopped talking, to ask or to spawn, so the end of its text is held back no longer. */
  endOfText(): void {
    for (const held of this.#joiner.releaseText()) this.#write(held);
  }

  /** A large medium becomes a file. If that fails, as after the turn's end, it stays inline. */
  #write(output: AgentOutput): void {
    const media = "callId" in output ? largeMediaIn(output) : undefined;
    for (const { length } of media?.values() ?? []) this.#mediaCharacters += length;
    // Files are outside the turn's own limit, so they have one of the same size.
    if (!media?.size || this.#mediaCharacters > MAX_TURN_CHARACTERS)
      return this.#inOrder(() => this.#emitWhatFits(output));
    this.#enqueue(async () =>
      this.#emitWhatFits(await withMediaStored(output, media, this.turn).catch(() => output)),
    );
  }

  /** Resolves when the turn has been given all that was sent so far. */
  async emitted(): Promise<void> {
    await this.#waiting;
  }

  /** Makes `ready` wait for a write to the turn, and logs its failure. */
  track(write: Promise<void>): void {
    const settled: Promise<void> = write
      .catch((error: unknown) => {
        if (error instanceof TurnLimitError) this.#full = true;
        else this.turn.logger.error("An agent's update was not stored:", error);
      })
      .finally(() => this.#writes.delete(settled));
    this.#writes.add(settled);
  }

  /** Resolves when the store has room for more. */
  async ready(): Promise<void> {
    await Promise.all(this.#writes);
  }

  endTurn(): Promise<void> {
    this.#cancelled = this.turn.signal.aborted;
    this.#inOrder(() => void (this.#late = true));
    return this.emitted();
  }

  #inOrder(step: () => void): void {
    if (this.#waiting) this.#enqueue(step);
    else step();
  }

  #enqueue(step: () => void | Promise<void>): void {
    const done = this.emitted().then(step);
    const release = (): void => {
      if (this.#waiting === settled) this.#waiting = undefined;
    };
    const settled = (this.#waiting = done.then(release, release));
    this.track(done);
  }

  /** An output that cannot be stored becomes a notice. A tool call keeps its card. */
  #emitWhatFits(output: AgentOutput): void {
    const problem = "text" in output ? undefined : problemWith(output);
    if (problem === undefined) return this.#emit(output);
    if ("callId" in output && output.type !== "tool_progress")
      this.#emit({ ...output, ...NO_PAYLOAD });
    const title = "Part of what the agent sent cannot be shown";
    this.#emit({ type: "notice_raised", severity: "warning", title, body: problem });
  }

  #emit(output: AgentOutput): void {
    const { turn } = this;
    this.track(
      (this.#late ? turn.emitLate(output) : turn.emit(output)).catch((error: unknown) => {
        if (error instanceof TurnEndedError) return turn.emitLate(output);
        throw error;
      }),
    );
  }
}

function problemWith(output: AgentOutput): string | undefined {
  try {
    storable(output, "callId" in output ? "A tool call's input or output" : "An update");
    return undefined;
  } catch (error) {
    if (error instanceof OversizeError) return `${error.message}.`;
    throw error;
  }
}

/** The base64 of each medium in an output that is worth a file. */
function largeMediaIn(output: AgentOutput): Map<ContentBlock, string> {
  const items = "callId" in output && "content" in output ? (output.content ?? []) : [];
  const media = new Map<ContentBlock, string>();
  for (const item of items) {
    if (item.type !== "content") continue;
    const { data, resource } = item.content as { data?: string; resource?: { blob?: string } };
    const base64 = data ?? resource?.blob ?? "";
    if (base64.length > MAX_INLINE_CHARACTERS) media.set(item.content, base64);
  }
  return media;
}

/** The output with links in place of its `media`, also where a call's raw result repeats one. */
async function withMediaStored(
  output: AgentOutput,
  media: Map<ContentBlock, string>,
  turn: Turn,
): Promise<AgentOutput> {
  const { content: items, result } = output as { content: ToolContent[]; result?: unknown };
  const uris = new Map<unknown, string>();
  const content: ToolContent[] = [];
  for (const item of items) {
    if (item.type === "content" && media.has(item.content)) {
      const { name, mimeType } = fileOf(item.content)!;
      const link = await turn.saveFile({ name, mimeType, data: inlineBytes(item.content)! });
      uris.set(media.get(item.content), link.uri);
      content.push({ type: "content", content: link });
    } else content.push(item);
  }
  const linked = (_key: string, value: unknown): unknown => uris.get(value) ?? value;
  const raw = result === undefined ? {} : { result: JSON.parse(JSON.stringify(result), linked) };
  return { ...output, content, ...raw } as AgentOutput;
}
