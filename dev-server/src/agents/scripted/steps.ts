import type { Usage } from "#protocol";
import type { Turn } from "../../runtime/index.js";

export class MaxStepsError extends Error {
  override readonly message = "not executed: max steps reached";
}

/** Counts a turn's steps. One step stands for one answer of a model: some text, then its calls. */
export class Steps {
  readonly #turn: Turn;
  readonly #max: number;
  readonly #usage: ((step: number) => Usage) | undefined;
  #count = 0;
  #calls = 0;

  constructor(turn: Turn, max: number, usage?: (step: number) => Usage) {
    this.#turn = turn;
    this.#max = max;
    this.#usage = usage;
  }

  get exhausted(): boolean {
    return this.#count >= this.#max;
  }

  newCallId(): string {
    return `call_${++this.#calls}`;
  }

  async complete(): Promise<void> {
    const step = ++this.#count;
    await this.#turn.emit({ type: "sample_completed" });
    if (this.#usage) await this.#turn.emit({ type: "usage_reported", ...this.#usage(step) });
  }

  /** A step whose only call is `call`. */
  async take<T>(call: () => Promise<T>): Promise<T> {
    await this.complete();
    if (this.exhausted) throw new MaxStepsError();
    return call();
  }
}
