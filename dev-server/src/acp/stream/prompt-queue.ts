import type { QueuedPrompt } from "#protocol";
import type { SessionHeader } from "../../runtime/index.js";
import type { Peer } from "../peer.js";
import { queuedPromptOf, updateFrame, type QueueChange } from "../projection/pages.js";

/** A root's waiting prompts, as one connection was last told. */
export class PromptQueue {
  readonly #rootId: string;
  readonly #sendsChanges: boolean;
  readonly #entries = new Map<string, QueuedPrompt>();

  private constructor(rootId: string, sendsChanges: boolean) {
    this.#rootId = rootId;
    this.#sendsChanges = sendsChanges;
  }

  static async load(peer: Peer, root: SessionHeader): Promise<PromptQueue> {
    const { redactor } = peer.host;
    const queue = new PromptQueue(root.id, peer.extended);
    for (const { commandId, seq } of root.inbox) {
      const prompt = queuedPromptOf(await redactor.seeAt(root.id, seq));
      if (prompt) queue.#entries.set(commandId, prompt);
    }
    return queue;
  }

  /** The frame to send, if the queue changed. */
  apply(change: QueueChange): string | undefined {
    const queued = "queued" in change ? [change.queued] : [];
    const added = queued.filter(({ commandId }) => !this.#entries.has(commandId));
    const removed =
      "dequeued" in change ? change.dequeued.filter((id) => this.#entries.delete(id)) : [];
    for (const prompt of added) this.#entries.set(prompt.commandId, prompt);
    if (added.length + removed.length === 0) return undefined;
    if (!this.#sendsChanges) return this.frame();
    return updateFrame(this.#rootId, { sessionUpdate: "_tantra_acp_queue_change", added, removed });
  }

  frame(): string {
    const entries = [...this.#entries.values()];
    return updateFrame(this.#rootId, { sessionUpdate: "_tantra_queue_update", entries });
  }
}
