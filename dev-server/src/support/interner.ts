/** Finds an equal value that is still in use, so that those who need it hold one copy between them. */
export class Interner<Value extends object> {
  readonly #known = new Set<WeakRef<Value>>();
  readonly #isSame: (a: Value, b: Value) => boolean;

  constructor(isSame: (a: Value, b: Value) => boolean) {
    this.#isSame = isSame;
  }

  /** The search is linear, so it is for the few values that are large. */
  intern(value: Value): Value {
    for (const reference of this.#known) {
      const known = reference.deref();
      if (!known) this.#known.delete(reference);
      else if (this.#isSame(known, value)) return known;
    }
    this.#known.add(new WeakRef(value));
    return value;
  }
}
