import type { Turn } from "../runtime/index.js";
import { deferred, unlessAborted, type Deferred } from "../support/timing.js";

interface Gate {
  /** The session of each turn that it holds, by what releases that turn. */
  holding: Map<Deferred<void>, string>;
  /** Releases that came before anything had arrived. */
  passes: number;
  /** Arrivals that went straight through on such a pass, and that `reached` has not reported. */
  unreported: number;
  watchers: Set<() => void>;
}

/** The points at which a test holds a scenario. */
export class Gates {
  readonly #gates = new Map<string, Gate>();
  /** The gates that a turn has come to, at any time. */
  readonly visited = new Set<string>();

  holderOf(sessionId: string): string | undefined {
    return [...this.#gates].find(([, gate]) => [...gate.holding.values()].includes(sessionId))?.[0];
  }

  async arrive(name: string, turn: Turn): Promise<void> {
    turn.signal.throwIfAborted();
    const gate = this.#gate(name);
    this.visited.add(name);
    const released = deferred();
    if (gate.passes === 0) gate.holding.set(released, turn.session.id);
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

  release(name: string): void {
    const gate = this.#gate(name);
    if (gate.holding.size === 0) gate.passes++;
    for (const released of gate.holding.keys()) released.resolve();
    gate.holding.clear();
  }

  #gate(name: string): Gate {
    const gate = this.#gates.get(name) ?? {
      holding: new Map(),
      passes: 0,
      unreported: 0,
      watchers: new Set(),
    };
    this.#gates.set(name, gate);
    return gate;
  }
}
