import type { Commit, Store } from "../journal/store.js";

/** Housekeeping is what a Runtime does by its own timer. */
type Purpose = "work" | "housekeeping";

interface StoreLinkHooks {
  /** Called before each operation. Throwing fails it. */
  check(purpose: Purpose): void;
  onCommit(commit: Commit): void;
  onEnlist(workerId: string): void;
}

/** One Runtime's way to a store, which a test can watch and cut. */
export function linkTo(store: Store, hooks: StoreLinkHooks): Store {
  const checked =
    <Args extends unknown[], Result>(
      operation: (...args: Args) => Promise<Result>,
      purpose: Purpose = "work",
    ) =>
    async (...args: Args): Promise<Result> => {
      hooks.check(purpose);
      return operation(...args);
    };
  const { files, listings, asks, events } = store;
  return {
    coordinated: store.coordinated,
    syncs: store.syncs,
    files: {
      create: checked(files.create.bind(files)),
      find: checked(files.find.bind(files)),
      append: checked(files.append.bind(files)),
      read: checked(files.read.bind(files)),
      isHeld: checked(files.isHeld.bind(files)),
      discard: checked(files.discard.bind(files)),
      discardLabelled: checked(files.discardLabelled.bind(files)),
      removeExpired: checked(files.removeExpired.bind(files), "housekeeping"),
    },
    listings: {
      query: checked(listings.query.bind(listings)),
      changedSince:
        listings.changedSince && checked(listings.changedSince.bind(listings), "housekeeping"),
    },
    asks: {
      async query(query) {
        hooks.check(query.expiredBy === undefined ? "work" : "housekeeping");
        return asks.query(query);
      },
    },
    events: {
      waitingTrees: checked(events.waitingTrees.bind(events), "housekeeping"),
      take: checked(events.take.bind(events), "housekeeping"),
      list: checked(events.list.bind(events), "housekeeping"),
      replace: checked(events.replace.bind(events), "housekeeping"),
      remove: checked(events.remove.bind(events), "housekeeping"),
      removeBefore: checked(events.removeBefore.bind(events), "housekeeping"),
    },
    transact: checked(async (rootId, plan, streaming) => {
      let commit: Commit | undefined;
      await store.transact(
        rootId,
        async (reader) => {
          commit = await plan(reader);
          hooks.check("work");
          return commit;
        },
        streaming,
      );
      if (commit) hooks.onCommit(commit);
    }),
    readTree: checked(store.readTree.bind(store)),
    readHeader: checked(store.readHeader.bind(store)),
    readEvents: checked(store.readEvents.bind(store)),
    readOutline: checked(store.readOutline.bind(store)),
    listRoots: checked(store.listRoots.bind(store)),
    revisions: checked(store.revisions.bind(store), "housekeeping"),
    dueSessions: checked(store.dueSessions.bind(store), "housekeeping"),
    watch: (listener) => store.watch(listener),
    enlist(workerId, ttlMs) {
      hooks.onEnlist(workerId);
      return store.enlist(workerId, ttlMs);
    },
    renew: checked(store.renew.bind(store), "housekeeping"),
    retire: checked(store.retire.bind(store)),
    close: () => store.close(),
  };
}
