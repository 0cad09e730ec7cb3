import { SessionNotFoundError, UnavailableError } from "../../runtime/index.js";
import type { Runtime, SessionHeader, TreeChange, TreeRecord } from "../../runtime/index.js";
import { retryDelay, sleep } from "../../support/timing.js";

interface FollowerHandlers {
  /** Brings the client up to a state of the tree. After a failure it is called again. */
  step(change: TreeChange): Promise<void>;
  /** Stands in for `step` when all that changed is that the root's journal grew. */
  stream(root: SessionHeader): Promise<void>;
  onOutage(): void;
  onFailure(error: unknown): void;
}

/**
 * Follows a tree at one connection's pace. Changes that come during a step are merged into
 * the next, so a slow client holds one header per session, however far behind it is.
 */
export class Follower {
  /** The tree as of the current step. */
  readonly sessions = new Map<string, SessionHeader>();
  readonly #runtime: Runtime;
  readonly #rootId: string;
  readonly #handlers: FollowerHandlers;
  readonly #unwatch: () => void;
  readonly #changed = new Map<string, SessionHeader>();
  #tree: TreeRecord | undefined;
  #due = false;
  /** The writer's epoch at the last step. None if a full step has been asked for since. */
  #steppedEpoch: number | undefined;
  #stepping = false;
  #stopped = false;
  /** No step runs while this is above 0. It is 1 until `start` is called. */
  #holds = 1;

  constructor(runtime: Runtime, rootId: string, handlers: FollowerHandlers) {
    this.#runtime = runtime;
    this.#rootId = rootId;
    this.#handlers = handlers;
    this.#unwatch = runtime.watchTree(rootId, {
      onChange: (change) => this.#merge(change),
      onError: (error) => this.#report(error),
    });
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** Reads the state from which the steps go on. */
  async load(): Promise<TreeChange> {
    const change = await this.#runtime.readTree(this.#rootId);
    for (const header of change.headers) this.sessions.set(header.id, header);
    this.#merge({ tree: change.tree, headers: [] });
    return change;
  }

  start(): void {
    this.#holds--;
    this.wake();
  }

  /** Asks for a step, also with no change. It will count `sessionId` as changed. */
  wake(sessionId?: string): void {
    const header = sessionId === undefined ? undefined : this.sessions.get(sessionId);
    if (header) this.#note(header);
    this.#steppedEpoch = undefined;
    this.#schedule();
  }

  /** Starts no step until `task` is done, so that a connection's own change is never news to it. */
  async holding<T>(task: () => Promise<T>): Promise<T> {
    this.#holds++;
    try {
      return await task();
    } finally {
      this.start();
    }
  }

  stop(): void {
    this.#stopped = true;
    this.#unwatch();
  }

  #merge({ tree, headers }: TreeChange): void {
    if (tree.revision > (this.#tree?.revision ?? 0)) this.#tree = tree;
    for (const header of headers) {
      if (header.revision > (this.sessions.get(header.id)?.revision ?? 0)) this.#note(header);
    }
    this.#schedule();
  }

  #schedule(): void {
    this.#due = true;
    if (!this.#stepping) void this.#run();
  }

  #note(header: SessionHeader): void {
    if (header.revision > (this.#changed.get(header.id)?.revision ?? 0))
      this.#changed.set(header.id, header);
  }

  async #run(): Promise<void> {
    this.#stepping = true;
    let failures = 0;
    while (this.#due && this.#holds === 0 && !this.#stopped && this.#tree) {
      this.#due = false;
      const headers = [...this.#changed.values()]
        .filter(({ id, revision }) => revision >= (this.sessions.get(id)?.revision ?? 0))
        .toSorted((a, b) => a.depth - b.depth);
      this.#changed.clear();
      const tree = this.#tree;
      const grown = this.#grownRoot(tree, headers);
      this.#steppedEpoch = tree.writer.epoch;
      for (const header of headers) this.sessions.set(header.id, header);
      try {
        await (grown ? this.#handlers.stream(grown) : this.#handlers.step({ tree, headers }));
        failures = 0;
      } catch (error) {
        this.#steppedEpoch = undefined;
        // The tree was deleted under the step, and the change that says so is on its way.
        if (error instanceof SessionNotFoundError) continue;
        this.#report(error);
        if (!(error instanceof UnavailableError)) break;
        for (const header of headers) this.#note(header);
        this.#due = true;
        await sleep(retryDelay(failures++));
      }
    }
    this.#stepping = false;
  }

  #grownRoot(tree: TreeRecord, headers: SessionHeader[]): SessionHeader | undefined {
    const [root] = headers;
    if (tree.deleted || tree.writer.epoch !== this.#steppedEpoch) return undefined;
    if (headers.length !== 1 || root?.id !== this.#rootId) return undefined;
    return onlyGrew(this.sessions.get(root.id), root) ? root : undefined;
  }

  #report(error: unknown): void {
    if (this.stopped) return;
    if (error instanceof UnavailableError) this.#handlers.onOutage();
    else this.#handlers.onFailure(error);
  }
}

/** All the connections of a tree are given the same header objects, so each is serialised once. */
const facts = new WeakMap<SessionHeader, string>();

/** Whether a session changed in nothing but what its journal tells by itself, as with each chunk. */
function onlyGrew(before: SessionHeader | undefined, after: SessionHeader): boolean {
  return (
    before !== undefined && before.stateSeq === after.stateSeq && factsOf(before) === factsOf(after)
  );
}

function factsOf(header: SessionHeader): string {
  let known = facts.get(header);
  if (known === undefined) {
    const { revision: _revision, lastSeq: _seq, updatedAt: _time, inbox: _inbox, ...rest } = header;
    facts.set(header, (known = JSON.stringify(rest)));
  }
  return known;
}
