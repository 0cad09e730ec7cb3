import type { QueuedPrompt } from "#protocol";
import { steeringFirst, type SessionHeader } from "../../runtime/index.js";
import type { Peer } from "../peer.js";
import { updateFrame } from "../projection/framer.js";
import { queuedPromptOf, type QueueChange } from "../projection/segments.js";

/** A root's waiting prompts, as one connection was last told. */
export class PromptQueue {
  readonly #rootId: string;
  readonly #extended: boolean;
  readonly #entries = new Map<string, QueuedPrompt>();
  readonly #keep: (characters: number) => void;

  private constructor(rootId: string, extended: boolean, keep: (characters: number) => void) {
    this.#keep = keep;
    this.#rootId = rootId;
    this.#extended = extended;
  }

  static async load(
    peer: Peer,
    root: SessionHeader,
    keep: (characters: number) => void,
  ): Promise<PromptQueue> {
    const { redactor } = peer.host;
    const queue = new PromptQueue(root.id, peer.extended, keep);
    for (const { seq, steers } of root.inbox) {
      const prompt = queuedPromptOf(await redactor.seeAt(root.id, seq));
      if (prompt) queue.#add(steers ? { ...prompt, steers: true } : prompt);
    }
    return queue;
  }

  /** The frame to send, if the queue changed. */
  apply(change: QueueChange): string | undefined {
    if ("steered" in change) return this.#steer(change.steered);
    const queued = "queued" in change ? [change.queued] : [];
    const added = queued.filter(({ commandId }) => !this.#entries.has(commandId));
    const removed = "dequeued" in change ? change.dequeued.filter((id) => this.#remove(id)) : [];
    for (const prompt of added) this.#add(prompt);
    if (added.length + removed.length === 0) return undefined;
    if (!this.#extended) return this.frame();
    return updateFrame(this.#rootId, { sessionUpdate: "_tantra_acp_queue_change", added, removed });
  }

  frame(): string {
    const entries = steeringFirst([...this.#entries.values()]).map((prompt) =>
      this.#extended ? prompt : { ...prompt, steers: undefined },
    );
    return updateFrame(this.#rootId, { sessionUpdate: "_tantra_queue_update", entries });
  }

  /** It changes the order, which only the whole queue can tell. */
  #steer(commandId: string): string | undefined {
    const prompt = this.#entries.get(commandId);
    if (!prompt || prompt.steers) return undefined;
    this.#remove(commandId);
    this.#add({ ...prompt, steers: true });
    return this.frame();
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
