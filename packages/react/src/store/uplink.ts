import { TantraAcpError } from "tantra-acp/client";
import type { Conversation, Engine, Peer, Timer } from "#engine";

/** Keeps the engine connected while something needs it, and for a moment after. */
export class Uplink {
  readonly #engine: Engine<Conversation>;
  readonly #graceMs: number;
  readonly #onStart: () => () => void;
  readonly #waiting = new Set<() => void>();
  #grace: Timer | undefined;
  /** There while the engine is connected, or tries to be. */
  #onStop: (() => void) | undefined;
  #closed = false;

  /** `onStart` runs before each connect, and returns what runs after the disconnect. */
  constructor(engine: Engine<Conversation>, graceMs: number, onStart: () => () => void) {
    this.#engine = engine;
    this.#graceMs = graceMs;
    this.#onStart = onStart;
  }

  get closed(): boolean {
    return this.#closed;
  }

  update(needed: boolean): void {
    if (!this.#closed && needed) {
      this.#cancelGrace();
      if (!this.#onStop) {
        this.#onStop = this.#onStart();
        // A failure shows in the connection's state, and goes to `onError`.
        this.#engine.connection.connect().catch(() => {});
      }
    } else if (this.#onStop) {
      this.#grace ??= setTimeout(() => this.#stop(), this.#graceMs);
    }
    this.#waiting.forEach((check) => check());
  }

  /** Resolves in an `update` that finds the connection open. */
  whenOpen(): Promise<Peer> {
    const { connection } = this.#engine;
    return new Promise((resolve, reject) => {
      const check = (): void => {
        if (this.#closed) reject(new TantraAcpError("closed", "The store is closed"));
        else if (connection.status === "failed") reject(connection.state.error);
        else if (connection.status === "open") resolve(connection.peer!);
        else return;
        this.#waiting.delete(check);
      };
      this.#waiting.add(check);
    });
  }

  /** For good. */
  close(): void {
    this.#closed = true;
    this.#stop();
  }

  #stop(): void {
    this.#cancelGrace();
    if (!this.#onStop) return;
    this.#engine.connection.disconnect();
    this.#onStop();
    this.#onStop = undefined;
  }

  #cancelGrace(): void {
    clearTimeout(this.#grace);
    this.#grace = undefined;
  }
}
