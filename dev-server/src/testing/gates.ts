import type { Turn } from "../runtime/index.js";
import { deferred, unlessAborted, type Deferred } from "../support/timing.js";

interface Gate {
  holding: Set<Deferred<void>>;
  /** Releases that came before anything had arrived. */
  passes: number;
  /** Arrivals that went straight through on such a pass, and that `reached` has not reported. */
  unreported: number;
  watchers: Set<() => void>;
}

/** The points at which a test holds a scenario. */
export class Gates {
  readonly #gates = new Map<string, Gate>();

  /** The names of the gates that hold a turn now. */
  get holding(): string[] {
    return [...this.#gates].filter(([, gate]) => gate.holding.size > 0).map(([name]) => name);
  }

  async arrive(name: string, turn: Turn): Promise<void> {
    turn.signal.throwIfAborted();
    const gate = this.#gate(name);
    const released = deferred();
    if (gate.passes === 0) gate.holding.add(released);
    else {
      gate.passes--;
      if (gate.watchers.size === 0) gate.unreported++;
      released.resolve();
    }
    for (const watcher of gate.watchers) watcher();
    await unlessAborted(released.promise, turn.signal).finally(() => gate.holding.delete(released));
  }

  async reached(name: string, signal: AbortSignal): Promise<void> {
    const gate = this.#gate(name);
    if (gate.holding.size > 0) return;
    if (gate.unreported > 0) {
      gate.unreported--;
      return;
    }
    const { promise, resolve } = deferred();
    gate.watchers.add(resolve);
    await unlessAborted(promise, signal).finally(() => gate.watchers.delete(resolve));
  }

  /** Lets go of the turns that are held there or, if there are none, of the next to arrive. */
  release(name: string): void {
    const gate = this.#gate(name);
    if (gate.holding.size === 0) gate.passes++;
    for (const released of gate.holding) released.resolve();
    gate.holding.clear();
  }

  #gate(name: string): Gate {
    const gate = this.#gates.get(name) ?? {
      holding: new Set(),
      passes: 0,
      unreported: 0,
      watchers: new Set(),
    };
    this.#gates.set(name, gate);
    return gate;
  }
}
