import type { QueuedPrompt } from "#protocol";
import type { SessionHeader } from "../../runtime/index.js";
import type { Peer } from "../peer.js";
import { updateFrame } from "../projection/framer.js";
import { queuedPromptOf, type QueueChange } from "../projection/segments.js";

/** A root's waiting prompts, as one connection was last told. */
export class PromptQueue {
  readonly #rootId: string;
  readonly #sendsChanges: boolean;
  readonly #entries = new Map<string, QueuedPrompt>();
  readonly #keep: (characters: number) => void;

  private constructor(rootId: string, sendsChanges: boolean, keep: (characters: number) => void) {
    this.#keep = keep;
    this.#rootId = rootId;
    this.#sendsChanges = sendsChanges;
  }

  static async load(
    peer: Peer,
    root: SessionHeader,
    keep: (characters: number) => void,
  ): Promise<PromptQueue> {
    const { redactor } = peer.host;
    const queue = new PromptQueue(root.id, peer.extended, keep);
    for (const { seq } of root.inbox) {
      const prompt = queuedPromptOf(await redactor.seeAt(root.id, seq));
      if (prompt) queue.#add(prompt);
    }
    return queue;
  }

  /** The frame to send, if the queue changed. */
  apply(change: QueueChange): string | undefined {
    const queued = "queued" in change ? [change.queued] : [];
    const added = queued.filter(({ commandId }) => !this.#entries.has(commandId));
    const removed = "dequeued" in change ? change.dequeued.filter((id) => this.#remove(id)) : [];
    for (const prompt of added) this.#add(prompt);
    if (added.length + removed.length === 0) return undefined;
    if (!this.#sendsChanges) return this.frame();
    return updateFrame(this.#rootId, { sessionUpdate: "_tantra_acp_queue_change", added, removed });
  }

  frame(): string {
    const entries = [...this.#entries.values()];
    return updateFrame(this.#rootId, { sessionUpdate: "_tantra_queue_update", entries });
  }

  #add(prompt: QueuedPrompt): void {
    this.#keep(JSON.stringify(prompt).length);
    this.#entries.set(prompt.commandId, prompt);
  }

  #remove(commandId: string): boolean {
    const prompt = this.#entries.get(commandId);
    if (prompt) this.#keep(-JSON.stringify(prompt).length);
    return this.#entries.delete(commandId);
  }
}
