import type { WriterReason } from "#protocol";
import type { TreeRecord, Writer } from "../../runtime/index.js";
import type { Peer } from "../peer.js";

/** Whether one connection is a root's writer, and what it has been told about that. */
export class WriterRole {
  readonly #peer: Peer;
  readonly #rootId: string;
  readonly #onChange: () => void;
  readonly #commands = new Set<Promise<unknown>>();
  #writer: Writer | undefined;
  #announced = false;
  #loss: WriterReason | undefined;
  #fenced = false;
  #closed = false;

  constructor(peer: Peer, rootId: string, onChange: () => void) {
    this.#peer = peer;
    this.#rootId = rootId;
    this.#onChange = onChange;
  }

  get writer(): Writer | undefined {
    return this.#writer;
  }

  /** The writer, once the client knows that it has it. Only then is it asked anything. */
  get announcedWriter(): Writer | undefined {
    return this.#announced ? this.#writer : undefined;
  }

  take(writer: Writer): void {
    this.#writer = writer;
    this.#announced = false;
    this.#loss = undefined;
    this.#fenced = false;
    // The session can close while a claim is on its way.
    if (this.#closed) this.close();
  }

  /**
   * Call it after the response that grants the writer, or that response would undo the news of a
   * loss.
   */
  announce(): void {
    if (this.#loss) this.#tell(this.#loss);
    if (!this.#writer || this.#announced) return;
    this.#announced = true;
    this.#tell("claimed");
  }

  observe({ writer }: TreeRecord): void {
    if (this.#writer && writer.epoch > this.#writer.epoch) this.lose(this.#writer, "replaced");
  }

  /** Nothing happens if this connection has claimed again since. */
  lose(writer: Writer | undefined, reason: "replaced" | "lost"): void {
    if (!writer || writer !== this.#writer) return;
    this.#writer = undefined;
    this.#loss = reason;
    this.#fenced = reason === "replaced";
    if (reason === "lost") void this.#peer.host.runtime.releaseWriter(writer);
    if (this.#announced) this.#tell(reason);
  }

  /** True once after another writer took over: a plain client can only learn that from an error. */
  takeFencedMark(): boolean {
    const fenced = this.#fenced;
    this.#fenced = false;
    return fenced;
  }

  /** Puts off a release until `command` is done: a click counts even if the tab closes right after. */
  async keptFor<T>(command: () => Promise<T>): Promise<T> {
    const running = command();
    this.#commands.add(running);
    return running.finally(() => this.#commands.delete(running));
  }

  async commandsDone(): Promise<void> {
    await Promise.allSettled(this.#commands);
  }

  close(): void {
    this.#closed = true;
    const writer = this.#writer;
    if (!writer) return;
    this.#writer = undefined;
    const release = (): Promise<void> => this.#peer.host.runtime.releaseWriter(writer);
    void (this.#commands.size === 0 ? release() : this.commandsDone().then(release));
  }

  #tell(reason: WriterReason): void {
    const update = {
      sessionUpdate: "_tantra_writer",
      writer: reason === "claimed",
      reason,
    } as const;
    if (this.#peer.profile) this.#peer.update(this.#rootId, update);
    this.#onChange();
  }
}
