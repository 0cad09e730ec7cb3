import { sleep } from "../../support/timing.js";

/** A model sends a chunk about every 20 ms, so two more join one that waits this long. */
const HOLD_MS = 41;
/** Waits end on a beat, so that the store can write many commits at once. */
const BEAT_MS = 10;
/** Fewer streams cost little, so each of their chunks is stored as it comes. */
const MANY_STREAMS = 10;
/** A stream counts if it had a chunk in this period or the last. */
const PERIOD_MS = 250;

/** Holds chunks back while many sessions stream, so that they take fewer commits and fewer syncs. */
export class Pacer {
  readonly #streams = new Set<string>();
  readonly #beats = new Map<number, Promise<void>>();
  #period = 0;
  #streamsBefore = 0;

  /** Resolves when a chunk that a session has just produced is due. Undefined if that is now. */
  hold(sessionId: string): Promise<void> | undefined {
    const now = performance.now();
    if (this.#countStreams(sessionId, now) < MANY_STREAMS) return undefined;
    const beat = Math.ceil((now + HOLD_MS) / BEAT_MS);
    if (!this.#beats.has(beat)) {
      const due = sleep(beat * BEAT_MS - now).then(() => void this.#beats.delete(beat));
      this.#beats.set(beat, due);
    }
    return this.#beats.get(beat);
  }

  #countStreams(sessionId: string, now: number): number {
    const period = Math.floor(now / PERIOD_MS);
    if (period !== this.#period) {
      this.#streamsBefore = period === this.#period + 1 ? this.#streams.size : 0;
      this.#period = period;
      this.#streams.clear();
    }
    return Math.max(this.#streamsBefore, this.#streams.add(sessionId).size);
  }
}
