/**
 * What keeps the reducer both immutable and linear. Copying an array or a record for each update
 * would make a replay quadratic, so a transcript holds Tables, and shows each as a plain array or
 * record that is built when it is first read.
 */

/** Mutable, and shared by a line of versions. `slots` and `keys` only ever grow. */
interface Workspace<Value> {
  /** Counted from the key that came first, so that keys can be put in front of it. */
  slots: Map<string, number>;
  /** How many keys have been put in front. */
  prepended: number;
  keys: string[];
  /** The values of the table's newest version. */
  values: Value[];
  version: number;
}

/** A table takes at least this many changes before it is copied, however small it is. */
const MIN_PATCHES = 32;

/**
 * An immutable map in insertion order. The newest version reads and writes in constant time.
 * An older one rebuilds itself from its patches, once, and writing to it starts a new line.
 */
export class Table<Value> {
  readonly #workspace: Workspace<Value>;
  readonly #version: number;
  readonly size: number;
  /** Either all the values, or one patch on top of the version before. */
  #values: Value[] | undefined;
  #before: Table<Value> | undefined;
  #slot = 0;
  #value: Value | undefined;
  #patches = 0;
  /** Shared between versions that have the same keys. */
  #keys: { list?: string[] } | undefined;
  #record: Record<string, Value> | undefined;

  private constructor(workspace: Workspace<Value>) {
    this.#workspace = workspace;
    this.#version = ++workspace.version;
    this.size = workspace.keys.length;
  }

  static of<Value>(keys: readonly string[], values: readonly Value[]): Table<Value> {
    const slots = new Map(keys.map((key, slot) => [key, slot]));
    const table = new Table({
      slots,
      prepended: 0,
      keys: [...keys],
      values: [...values],
      version: 0,
    });
    table.values();
    return table;
  }

  get #newest(): boolean {
    return this.#version === this.#workspace.version;
  }

  /** The value that was set last, and its key. */
  get latest(): Value | undefined {
    return this.#value;
  }

  get latestKey(): string {
    return this.#workspace.keys[this.#slot]!;
  }

  get lastKey(): string | undefined {
    return this.#workspace.keys[this.size - 1];
  }

  get(key: string): Value | undefined {
    const { slots, prepended, values } = this.#workspace;
    const slot = slots.get(key);
    if (slot === undefined) return undefined;
    return (this.#newest ? values : this.values())[prepended + slot];
  }

  set(key: string, value: Value): Table<Value> {
    const workspace = this.#writable();
    const { slots, prepended, keys } = workspace;
    let slot = slots.get(key);
    if (slot === undefined) slots.set(key, (slot = keys.push(key) - 1 - prepended));
    slot += prepended;
    workspace.values[slot] = value;

    const next = new Table(workspace);
    next.#before = this;
    next.#slot = slot;
    next.#value = value;
    next.#patches = this.#patches + 1;
    if (next.size === this.size) next.#keys = this.#keys ??= {};
    // A copy lets go of the history. Its cost, spread over the patches since the last, is constant.
    if (next.#patches > MIN_PATCHES + next.size / 8) next.values();
    return next;
  }

  /** With the entries of `earlier` first, but for those that it has. It hashes only the new keys. */
  prepend(earlier: Table<Value>): Table<Value> {
    const old = this.#writable();
    const { slots } = old;
    const added = earlier.keys().filter((key) => !slots.has(key));
    const prepended = old.prepended + added.length;
    added.forEach((key, index) => slots.set(key, index - prepended));
    const values = added.map((key): Value => earlier.get(key)!).concat(old.values);
    // The new line takes the slots over, so no version of the old one may write to them again.
    old.version++;
    const next = new Table({ slots, prepended, keys: added.concat(old.keys), values, version: 0 });
    next.values();
    return next;
  }

  #writable(): Workspace<Value> {
    return (this.#newest ? this : Table.of(this.keys(), this.values())).#workspace;
  }

  keys(): readonly string[] {
    return ((this.#keys ??= {}).list ??= this.#workspace.keys.slice(0, this.size));
  }

  values(): readonly Value[] {
    this.#values ??= this.#newest ? this.#workspace.values.slice() : Table.#rebuild(this);
    this.#before = undefined;
    this.#patches = 0;
    return this.#values;
  }

  record(): Readonly<Record<string, Value>> {
    return (this.#record ??= recordOf(
      this.values().map((value, slot) => [this.#workspace.keys[slot]!, value]),
    ));
  }

  static #rebuild<Value>(table: Table<Value>): Value[] {
    const patches: Table<Value>[] = [];
    for (; !table.#values; table = table.#before!) patches.push(table);
    const values = table.#values.slice();
    for (const patch of patches.reverse()) values[patch.#slot] = patch.#value!;
    return values;
  }
}

/** The record has no prototype, so that `__proto__` and `constructor` are keys like any other. */
export function recordOf<Value>(pairs: (readonly [string, Value])[]): Record<string, Value> {
  return Object.setPrototypeOf(Object.fromEntries(pairs), null) as Record<string, Value>;
}

/** Makes a subclass put its private fields on a plain object, where nothing else can see them. */
class Borrowed {
  constructor(object: object) {
    return object;
  }
}

/** A property that is backed by a Table. */
export interface TableField<Name extends string, Value, Shown> {
  /** Adds the property to a new object. */
  attach<Owner extends object>(owner: Owner, table: Table<Value>): Owner & Record<Name, Shown>;
  /** Also takes an object that lost its table to a spread, a clone or JSON. */
  of(owner: Readonly<Record<Name, Shown>>): Table<Value>;
}

function tableField<Name extends string, Value, Shown>(
  name: Name,
  show: (table: Table<Value>) => Shown,
  adopt: (shown: Shown) => Table<Value>,
  eagerBelow = 0,
): TableField<Name, Value, Shown> {
  const adopted = new WeakMap<object, Table<Value>>();
  // One getter for all owners: a closure each would put them in V8's slow dictionary mode.
  const property = {
    enumerable: true,
    get(this: Record<Name, Shown>): Shown {
      return show(Field.of(this));
    },
  };
  class Field extends Borrowed {
    readonly #table: Table<Value>;

    constructor(owner: object, table: Table<Value>) {
      super(owner);
      this.#table = table;
    }

    static attach<Owner extends object>(
      owner: Owner,
      table: Table<Value>,
    ): Owner & Record<Name, Shown> {
      new Field(owner, table);
      if (table.size < eagerBelow) (owner as Record<Name, Shown>)[name] = show(table);
      else Object.defineProperty(owner, name, property);
      return owner as Owner & Record<Name, Shown>;
    }

    static of(owner: Readonly<Record<Name, Shown>>): Table<Value> {
      if (#table in owner) return (owner as Field).#table;
      if (!adopted.has(owner)) adopted.set(owner, adopt(owner[name]));
      return adopted.get(owner)!;
    }
  }
  return Field;
}

export function arrayField<Name extends string, Value>(
  name: Name,
  keyOf: (value: Value, slot: number) => string,
): TableField<Name, Value, readonly Value[]> {
  return tableField(
    name,
    (table: Table<Value>) => table.values(),
    (values) => Table.of(values.map(keyOf), values),
  );
}

/** A record that is small and seldom changes is cheaper built at once than put behind a getter. */
export function recordField<Name extends string, Value>(
  name: Name,
  eagerBelow?: number,
): TableField<Name, Value, Readonly<Record<string, Value>>> {
  return tableField(
    name,
    (table: Table<Value>) => table.record(),
    (record) => Table.of(Object.keys(record), Object.values(record)),
    eagerBelow,
  );
}
