/** It must not throw. A promise holds back the tasks that follow. */
type Task = () => Promise<unknown> | void;

/** Runs tasks one at a time, in order. A task that has nothing to wait for runs at once. */
export class Chain {
  #incoming: Task[] = [];
  /** Reversed, because `shift` is slow on a long backlog. */
  #next: Task[] = [];
  #busy = false;

  push(task: Task): void {
    this.#incoming.push(task);
    if (!this.#busy) this.#drain();
  }

  /** Queues work whose outcome goes to the caller. */
  run<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => this.push(() => work().then(resolve, reject)));
  }

  #drain(): void {
    this.#busy = true;
    while (this.#next.length + this.#incoming.length > 0) {
      if (this.#next.length === 0) {
        [this.#next, this.#incoming] = [this.#incoming.reverse(), this.#next];
      }
      const pending = this.#next.pop()!();
      if (pending) return void pending.then(() => this.#drain());
    }
    this.#busy = false;
  }
}
