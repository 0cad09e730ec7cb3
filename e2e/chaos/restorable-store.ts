import { MemoryStore } from "../../dev-server/src/journal/memory-store.js";
import type { Store } from "../../dev-server/src/journal/store.js";

type Write = (store: Store) => Promise<void>;

const FILE_WRITES = ["create", "append", "discard", "removeExpired"];

/** A memory store that can be backed up. A backup is a new store, in which every write is made again. */
export class RestorableStore {
  #current: Store = new MemoryStore();
  #writes: Write[] = [];

  /** Always the store that was restored last, also through a method that was taken from it earlier. */
  readonly store: Store = this.#following(() => this.#current, {
    transact: (rootId, plan, streaming) => {
      const writes = this.#writes;
      return this.#current.transact(
        rootId,
        async (reader) => {
          const commit = await plan(reader);
          const copy = structuredClone(commit);
          if (copy) writes.push((store) => store.transact(rootId, async () => copy));
          return commit;
        },
        streaming,
      );
    },
    files: this.#following(() => this.#current.files!, this.#loggedFileWrites()),
    listings: this.#following(() => this.#current.listings!, {}),
    asks: this.#following(() => this.#current.asks, {}),
    events: this.#following(() => this.#current.events, {}),
  });

  /** Resolves to what restores it. */
  async backUp(): Promise<() => void> {
    const writes = [...this.#writes];
    const backup = new MemoryStore();
    for (const write of writes) await write(backup);
    return () => {
      this.#current = backup;
      this.#writes = writes;
    };
  }

  #loggedFileWrites(): object {
    const logged =
      (name: string) =>
      (...args: unknown[]) => {
        const write: Write = ({ files }) => Reflect.get(files!, name).apply(files, args);
        this.#writes.push(write);
        return write(this.#current);
      };
    return Object.fromEntries(FILE_WRITES.map((name) => [name, logged(name)]));
  }

  #following<Target extends object>(target: () => Target, overrides: Partial<Target>): Target {
    return new Proxy(target(), {
      get(_, name) {
        const member: unknown = Reflect.get(overrides, name) ?? Reflect.get(target(), name);
        if (name in overrides || typeof member !== "function") return member;
        return (...args: unknown[]) =>
          (Reflect.get(target(), name) as Function).apply(target(), args);
      },
    });
  }
}
