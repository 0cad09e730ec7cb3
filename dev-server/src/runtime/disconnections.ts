import { UnavailableError, type TreeRecord } from "../journal/store.js";
import { fingerprint } from "../support/ids.js";
import { retryDelay, sleep } from "../support/timing.js";
import type { Core } from "./core.js";
import { RuntimeClosedError } from "./errors.js";

/*
 * How often a user has been disconnected is the revision of a tree that has no sessions. Every
 * worker hears of it as of any commit: at once by a hint, or else by its next sweep.
 */
const treeIdOf = (userId: string): string => fingerprint(["disconnections", userId]);

export function recordDisconnection({ journal }: Core, userId: string): Promise<void> {
  const rootId = treeIdOf(userId);
  return journal.store.transact(rootId, async (reader) => {
    const tree: TreeRecord = {
      rootId,
      revision: (reader.tree?.revision ?? 0) + 1,
      writer: { epoch: 0, holder: null },
      lease: null,
      deleted: true,
    };
    return { tree, headers: [], events: [], commands: [] };
  });
}

export interface DisconnectionListener {
  onDisconnection(): void;
  /** No more will be heard. */
  onError(error: unknown): void;
}

/** Reports the disconnections that are recorded from now on, until the result is called. */
export function watchDisconnections(
  core: Core,
  userId: string,
  listener: DisconnectionListener,
): () => void {
  const rootId = treeIdOf(userId);
  let watching = true;
  let before = Infinity;
  let latest = 0;
  const compare = (): void => {
    if (watching && latest > before) listener.onDisconnection();
  };
  const report = (error: unknown): void => {
    if (watching && !(error instanceof UnavailableError)) listener.onError(error);
  };
  const unwatch = core.feeds.watch(rootId, {
    onChange({ tree }) {
      latest = tree.revision;
      compare();
    },
    onError: report,
  });

  async function readCount(failures: number): Promise<void> {
    try {
      before = (await core.journal.store.revisions([rootId])).get(rootId) ?? 0;
      compare();
    } catch (error) {
      // A Runtime that has not started yet is also "closed".
      if (!(error instanceof UnavailableError || error instanceof RuntimeClosedError))
        return report(error);
      await sleep(retryDelay(failures));
      if (watching) void readCount(failures + 1);
    }
  }

  void readCount(0);
  return () => {
    watching = false;
    unwatch();
  };
}
