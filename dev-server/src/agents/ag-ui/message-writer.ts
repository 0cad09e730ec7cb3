import type { AgentOutput } from "../../runtime/index.js";
import { noteOf } from "./thread.js";

export type Emit = (output: AgentOutput) => Promise<void>;

type Kind = "text" | "reasoning";

interface Streamed {
  readonly kind: Kind;
  readonly id: string;
  content: string;
  /** How much of the content has been emitted. */
  shown: number;
  ended: boolean;
  encryptedValue?: string;
  /** Its place among the thread's messages is stored. */
  placed?: true;
}

/**
 * Writes a run's text and reasoning. An endpoint can stream several messages at once, and a turn
 * only one, so a message waits until those of its kind that began before it have ended.
 */
export class MessageWriter {
  readonly #emit: Emit;
  readonly #messages = new Map<string, Streamed>();
  /** The messages that have content and have not been written to their end, in order. */
  readonly #queues = { text: new Set<Streamed>(), reasoning: new Set<Streamed>() };
  #last: Streamed | undefined;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  get isMidText(): boolean {
    return this.#queues.text.size > 0;
  }

  /** The text of each of the run's replies, by its id. */
  get texts(): [id: string, text: string][] {
    const replies = [...this.#messages.values()].filter(({ kind }) => kind === "text");
    return replies.map(({ id, content }) => [id, content]);
  }

  start(kind: Kind, id: string): void {
    this.#obtain(kind, id).ended = false;
  }

  async add(kind: Kind, id: string, delta: string): Promise<void> {
    const message = this.#obtain(kind, id);
    const queue = this.#queues[kind].add(message);
    message.content += delta;
    if (queue.values().next().value === message) await this.#write(message, delta);
  }

  async end(kind: Kind, id: string): Promise<void> {
    const message = this.#obtain(kind, id);
    message.ended = true;
    if (message.encryptedValue) await this.encryptReasoning(id, message.encryptedValue);
    for (const next of this.#queues[kind]) {
      await this.#write(next, next.content.slice(next.shown));
      if (!next.ended) return;
      this.#queues[kind].delete(next);
    }
  }

  /** Writes what still waits. */
  async endAll(): Promise<void> {
    for (const { kind, id } of [...this.#queues.reasoning, ...this.#queues.text])
      await this.end(kind, id);
  }

  isText(id: string): boolean {
    return this.#messages.has(`text ${id}`);
  }

  /** Reasoning that has an encrypted value goes back to the endpoint, whose model needs it. */
  async encryptReasoning(id: string, encryptedValue: string): Promise<void> {
    const message = Object.assign(this.#obtain("reasoning", id), { encryptedValue });
    await this.#place(message);
    await this.#emit(noteOf({ type: "encrypted", id, encryptedValue, content: message.content }));
  }

  async #write(message: Streamed, text: string): Promise<void> {
    if (text === "") return;
    const { kind, id: messageId } = message;
    // Reasoning and the text that follows it are one reply. Any other two messages are two.
    const joins = this.#last === message || (this.#last?.kind === "reasoning" && kind === "text");
    if (this.#last && !joins) await this.#emit({ type: "sample_completed" });
    this.#last = message;
    message.shown += text.length;
    if (kind === "text") return this.#emit({ type: "text_delta", text, memo: { messageId } });
    await this.#place(message);
    return this.#emit({ type: "reasoning_delta", text });
  }

  async #place(reasoning: Streamed): Promise<void> {
    if (reasoning.placed) return;
    reasoning.placed = true;
    await this.#emit(noteOf({ type: "reasoning", id: reasoning.id }));
  }

  #obtain(kind: Kind, id: string): Streamed {
    const key = `${kind} ${id}`;
    const message = this.#messages.get(key) ?? { kind, id, content: "", shown: 0, ended: false };
    this.#messages.set(key, message);
    return message;
  }
}
