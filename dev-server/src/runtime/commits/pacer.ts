import { sleep } from "../../support/timing.js";

/** A model sends a chunk about every 20 ms. With the commit, none waits longer than three of those. */
const BEAT_MS = 45;
/** Fewer streams cost little, so each of their chunks is stored as it comes. */
const MANY_STREAMS = 10;
/** A stream counts if it had a chunk within this time. */
const COUNTING_MS = 250;

/**
 * Has the chunks of many streams wait for a common beat. Each commit then holds several chunks,
 * and the store can write all those commits at once.
 */
export class Pacer {
  readonly #streams = new Set<string>();
  #countingSince = -Infinity;
  #lastCount = 0;
  #beat: Promise<void> | undefined;

  /** Undefined while there are too few streams to wait for each other. */
  nextBeat(streamId: string): Promise<void> | undefined {
    const now = performance.now();
    const counted = now - this.#countingSince;
    if (counted > COUNTING_MS) {
      this.#lastCount = counted > 2 * COUNTING_MS ? 0 : this.#streams.size;
      this.#countingSince = now;
      this.#streams.clear();
    }
    this.#streams.add(streamId);
    if (Math.max(this.#lastCount, this.#streams.size) < MANY_STREAMS) return undefined;
    return (this.#beat ??= this.#wait(BEAT_MS - (now % BEAT_MS)));
  }

  async #wait(ms: number): Promise<void> {
    // A timer can fire a little early, which would leave time for a second beat right after it.
    await sleep(Math.ceil(ms) + 1);
    this.#beat = undefined;
  }
}
