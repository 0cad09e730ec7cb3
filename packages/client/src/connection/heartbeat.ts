import type { Timing } from "../options.js";
import { setDeadline } from "./deadline.js";

/** Notices a socket that says it is open and delivers nothing, as after a laptop's sleep. */
export class Heartbeat {
  readonly #timing: Timing;
  readonly #ping: () => void;
  readonly #dead: () => void;
  #cancel: (() => void) | undefined;
  #heardAt = 0;
  #probing = false;

  constructor(timing: Timing, ping: () => void, dead: () => void) {
    this.#timing = timing;
    this.#ping = ping;
    this.#dead = dead;
  }

  /** Call it when a frame arrives, not when it is handled: a slow handler is no dead socket. */
  heard(): void {
    this.#heardAt = Date.now();
    if (this.#cancel && !this.#probing) return;
    this.#probing = false;
    this.#listen();
  }

  probe(): void {
    if (this.#probing) return;
    this.#probing = true;
    this.#after(this.#timing.probeTimeoutMs, this.#dead);
    this.#ping();
  }

  stop(): void {
    this.#cancel?.();
  }

  /** A stream of frames moves only a timestamp, which is far cheaper than moving the timer. */
  #listen(): void {
    const left = this.#timing.probeIntervalMs - Math.abs(Date.now() - this.#heardAt);
    if (left > 0) this.#after(left, () => this.#listen());
    else this.probe();
  }

  #after(delay: number, action: () => void): void {
    this.stop();
    this.#cancel = setDeadline(delay, action);
  }
}
