const ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"];

/** One of several things of a kind, such as the second prompt. */
export interface Subject {
  id: string;
  name: string;
  isFirstOfKind: boolean;
  /** False when it crosses the wire again, in a replay or a retry. */
  isNew: boolean;
}

/** Numbers the things in one test's traffic, so that each has the same name in every run. */
export class Subjects {
  /** By kind, the number that each was given. */
  readonly #numbers = new Map<string, Map<unknown, number>>();

  has(kind: string, identity: unknown): boolean {
    return this.#numbers.get(kind)?.has(identity) ?? false;
  }

  of(kind: string, noun: string, identity: unknown): Subject {
    const numbers = this.#numbers.get(kind) ?? new Map<unknown, number>();
    const isNew = !numbers.has(identity);
    const number = numbers.get(identity) ?? numbers.size + 1;
    this.#numbers.set(kind, numbers.set(identity, number));
    const ordinal = ORDINALS[number - 1];
    const name = ordinal ? `the ${ordinal} ${noun}` : `${noun} number ${number}`;
    return { id: `${kind}-${number}`, name, isFirstOfKind: number === 1, isNew };
  }
}
