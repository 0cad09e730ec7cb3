import type { Timing } from "../options.js";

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

/** A timer that is later than this was held up by a busy page, or by a sleeping machine. */
const LATE_MS = 250;
/** Time enough to read the frames that arrived meanwhile. */
const EXTRA_MS = 1000;
/** In a background tab every timer is late, and a dead socket must still be found there. */
const MAX_EXTENSIONS = 3;

/**
 * Calls `expire` after `ms`, unless the result is called first. A page that was too busy to run a
 * timer was also too busy to read its socket, so only a timer that fires on time counts.
 */
export function setDeadline(ms: number, expire: () => void): () => void {
  let timer: ReturnType<typeof setTimeout>;
  function wait(delay: number, extensions: number): void {
    const due = Date.now() + delay;
    timer = setTimeout(() => {
      if (extensions > 0 && Date.now() - due > LATE_MS) wait(EXTRA_MS, extensions - 1);
      else expire();
    }, delay);
  }
  wait(ms, MAX_EXTENSIONS);
  return () => clearTimeout(timer);
}
