/** Seeded choices. A counter goes through a hash, so that neighbouring seeds share nothing. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = scramble(seed);
  }

  /** From 0 up to 1, like `Math.random`. */
  readonly next = (): number => scramble((this.#state += 0x9e3779b9)) / 2 ** 32;

  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!;
  }

  /** A series of its own, which does not shift when this one is drawn from more or less often. */
  fork(): Random {
    return new Random(this.below(2 ** 32));
  }
}

function scramble(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35);
  return (value ^ (value >>> 16)) >>> 0;
}
