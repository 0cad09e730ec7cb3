import type { QueuedPrompt } from "#protocol";
import type { SessionHeader } from "../../runtime/index.js";
import { queuedPromptOf, updateFrame, type QueueChange } from "../projection/pages.js";
import type { EventRedactor } from "../projection/event-redactor.js";

/** A root's waiting prompts, as one connection was last told. */
export class PromptQueue {
  readonly #rootId: string;
  readonly #entries = new Map<string, QueuedPrompt>();

  private constructor(rootId: string) {
    this.#rootId = rootId;
  }

  static async load(redactor: EventRedactor, root: SessionHeader): Promise<PromptQueue> {
    const queue = new PromptQueue(root.id);
    for (const { commandId, seq } of root.inbox) {
      const prompt = queuedPromptOf(await redactor.seeAt(root.id, seq));
      if (prompt) queue.#entries.set(commandId, prompt);
    }
    return queue;
  }

  /** The frame to send, if the queue changed. */
  apply(change: QueueChange): string | undefined {
    const { size } = this.#entries;
    if ("queued" in change) this.#entries.set(change.queued.commandId, change.queued);
    else for (const commandId of change.dequeued) this.#entries.delete(commandId);
    return this.#entries.size === size ? undefined : this.frame();
  }

  frame(): string {
    const entries = [...this.#entries.values()];
    return updateFrame(this.#rootId, { sessionUpdate: "_tantra_queue_update", entries });
  }
}
