/** A task must not throw. If it returns a promise, the next task waits for that. */
type Task = () => Promise<unknown> | void;

/** Runs tasks one at a time, in order. A task that has nothing to wait for runs at once. */
export class Chain {
  readonly #incoming: Task[] = [];
  /** Reversed, because `shift` is slow on a long backlog. */
  #next: Task[] = [];
  #busy = false;

  push(task: Task): void {
    if (this.#busy) this.#incoming.push(task);
    else this.#drain(task);
  }

  /** Queues work whose outcome goes to the caller. */
  run<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => this.push(() => work().then(resolve, reject)));
  }

  #drain(task: Task | undefined): void {
    this.#busy = true;
    for (; task; task = this.#take()) {
      const pending = task();
      if (pending) return void pending.then(() => this.#drain(this.#take()));
    }
    this.#busy = false;
  }

  #take(): Task | undefined {
    if (this.#next.length === 0 && this.#incoming.length > 0) {
      this.#next = this.#incoming.splice(0).reverse();
    }
    return this.#next.pop();
  }
}
