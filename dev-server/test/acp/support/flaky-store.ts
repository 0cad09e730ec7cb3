import { MemoryStore, UnavailableError } from "tantra-acp/server";

/** A memory store with a hook before each read, and before and after each commit. */
export class FlakyStore extends MemoryStore {
  override readonly coordinated: boolean;
  /** Each may wait or throw. */
  beforeRead = (_operation: string): unknown => undefined;
  beforeCommit = (_commit): unknown => undefined;
  afterCommit = (_commit): unknown => undefined;

  constructor({ coordinated = false } = {}) {
    super();
    this.coordinated = coordinated;
    for (const operation of ["readTree", "readHeader", "readEvents", "readOutline", "listRoots"]) {
      const read = this[operation].bind(this);
      this[operation] = async (...args) => {
        await this.beforeRead(operation);
        return read(...args);
      };
    }
  }

  override async transact(rootId, plan) {
    let commit;
    await super.transact(rootId, async (reader) => {
      commit = await plan(reader);
      if (commit) await this.beforeCommit(commit);
      return commit;
    });
    if (commit) await this.afterCommit(commit);
  }
}

/** A hook that fails the first `times` of the operations that `matches` picks, and counts them all. */
export function failing(
  times: number,
  matches = (_subject) => true,
  error: Error = new UnavailableError("down"),
) {
  const hook = (subject) => {
    if (matches(subject) && ++hook.tries <= times) throw error;
  };
  hook.tries = 0;
  return hook;
}

export const holds = (type) => (commit) => commit.events.some(({ event }) => event.type === type);
