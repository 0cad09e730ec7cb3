import { UnavailableError, type Commit, type Store } from "../../dev-server/src/journal/store.js";
import { sleep } from "../../dev-server/src/support/timing.js";
import type { Ledger } from "./ledger.js";
import type { Random } from "./random.js";

export interface Weather {
  worstMs: number;
  repliesToLose: number;
  hintsToLose: number;
  /** Strikes as the last of so many commits lands. By default every commit counts. */
  fuse: { commits: number; counts?: (commit: Commit) => boolean; strike(): void } | undefined;
}

export const CALM: Weather = { worstMs: 0, repliesToLose: 0, hintsToLose: 0, fuse: undefined };

/** All that the `Store` interface allows: delays, commits that land and fail, and lost hints. */
export function remoteStore(store: Store, weather: Weather, random: Random, ledger: Ledger): Store {
  const travel = () =>
    weather.worstMs > 0 && random.chance(0.3) && sleep(random.below(weather.worstMs));
  const slow =
    <Args extends unknown[], Result>(operation: (...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      await travel();
      const result = await operation(...args);
      await travel();
      return result;
    };
  const overrides: Partial<Store> = {
    readTree: slow(store.readTree.bind(store)),
    readHeader: slow(store.readHeader.bind(store)),
    readEvents: slow(store.readEvents.bind(store)),
    readOutline: slow(store.readOutline.bind(store)),
    transact: slow(async (rootId, plan, streaming) => {
      await store.transact(
        rootId,
        async (reader) => {
          const commit = await plan(reader);
          const events = commit?.events.map(({ event }) => event.type).join();
          if (commit) ledger.note(`commit ${rootId} writer ${commit.tree.writer.epoch} ${events}`);
          const { fuse } = weather;
          if (commit && fuse && (fuse.counts?.(commit) ?? true) && --fuse.commits === 0)
            fuse.strike();
          return commit;
        },
        streaming,
      );
      if (weather.repliesToLose-- <= 0) return;
      ledger.races.add("a commit whose reply was lost");
      throw new UnavailableError("The reply was lost");
    }),
    watch: (listener) => store.watch((hint) => weather.hintsToLose-- <= 0 && listener(hint)),
  };
  return overriding(store, overrides);
}

export function overriding(store: Store, overrides: Partial<Store>): Store {
  return new Proxy(store, {
    get(target, name: keyof Store) {
      const member = target[name];
      return overrides[name] ?? (typeof member === "function" ? member.bind(target) : member);
    },
  });
}
