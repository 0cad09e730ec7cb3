import { deferred, nextTask } from "../../support/timing.js";
import type { Past } from "./past.js";

interface Result {
  seq: number;
  /** Settles when it has been read from the journal. */
  read: Promise<unknown>;
  release(): void;
}

/**
 * Lets the branches of a script that is run again go on one at a time, in the order that the
 * journal shows. Otherwise one branch could overtake another, and be given the other's results.
 */
export class RerunOrder {
  readonly #past: Past;
  /** Oldest first. */
  readonly #results: Result[] = [];
  readonly #pauses: (() => void)[] = [];
  readonly #newActs: ((caughtUp: boolean) => void)[] = [];
  #releasing = false;

  constructor(past: Past) {
    this.#past = past;
  }

  /** Gives a result that was stored at `seq`, once all that came before it has been gone over. */
  async result<T>(seq: number, stored: Promise<T>): Promise<T> {
    const { promise, resolve: release } = deferred();
    const place = this.#results.findLastIndex((result) => result.seq < seq) + 1;
    this.#results.splice(place, 0, { seq, read: stored.catch(() => {}), release });
    await this.#wait(promise);
    return stored;
  }

  /** Stands in for a sleep or a gate, which ends when no result is due before it. */
  pause(): Promise<void> {
    return this.#wait(new Promise((resolve) => this.#pauses.push(resolve)));
  }

  /** False if the script has come to rest with some of its past not gone over. */
  catchUp(): Promise<boolean> {
    return this.#wait(new Promise((resolve) => this.#newActs.push(resolve)));
  }

  #wait<T>(released: Promise<T>): Promise<T> {
    if (!this.#releasing) void this.#releaseAll();
    return released;
  }

  async #releaseAll(): Promise<void> {
    this.#releasing = true;
    // Within a task, the branch that was released gets as far as it can.
    do await nextTask();
    while (await this.#releaseNext());
    this.#releasing = false;
  }

  async #releaseNext(): Promise<boolean> {
    const [result] = this.#results;
    if (result && (result.seq <= this.#past.nextSeq || this.#pauses.length === 0)) {
      this.#results.shift();
      await result.read;
      result.release();
    } else if (this.#pauses.length > 0) this.#pauses.shift()!();
    else if (this.#newActs.length > 0) this.#newActs.shift()!(this.#past.remaining === 0);
    else return false;
    return true;
  }
}
