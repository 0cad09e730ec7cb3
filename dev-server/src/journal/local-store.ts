import { KeyedQueue } from "../support/keyed-queue.js";
import type { AskIndex } from "./ask-index.js";
import type { EventQueue } from "./event-queue.js";
import type { LoggedEvent } from "./events.js";
import type { FileStore } from "./files.js";
import type { SessionHeader } from "./header.js";
import type { ListingStore } from "./listings.js";
import { LocalQueue, type QueueTable } from "./local-queue.js";
import type { OutlineQuery } from "./outline.js";
import {
  hintOf,
  streamedHintOf,
  type CommandRecord,
  type Commit,
  type CommitHint,
  type EventRange,
  type RootQuery,
  type SessionRef,
  type Store,
  type TreeChange,
  type TreeReader,
  type TreeRecord,
} from "./store.js";

/** Storage that only this process can touch. It is synchronous, except for some writes. */
export interface Tables {
  readonly files: FileStore;
  readonly listings: ListingStore;
  readonly asks: AskIndex;
  readonly queue: QueueTable;
  tree(rootId: string): TreeRecord | undefined;
  header(sessionId: string): SessionHeader | undefined;
  headers(rootId: string, afterRevision: number): SessionHeader[];
  events(sessionId: string, ...range: EventRange): LoggedEvent[];
  outline(sessionId: string, query: OutlineQuery): LoggedEvent[];
  command(rootId: string, commandId: string): CommandRecord | undefined;
  roots(query: RootQuery): SessionHeader[];
  busySessions(): SessionRef[];
  write(commit: Commit): Promise<void> | void;
  /** Lets a commit that neither copies nor deletes share a write with those of other trees. */
  writeShared?(commit: Commit): Promise<void>;
  close(): void;
}

/**
 * A store within one process. Locks, hints and workers need no storage there: the workers
 * of a process that died are simply not in the set, so their trees are recovered at once.
 */
export class LocalStore implements Store {
  readonly coordinated: boolean = false;
  readonly syncs: boolean = false;
  readonly files: FileStore;
  readonly listings: ListingStore;
  readonly asks: AskIndex;
  readonly events: EventQueue;
  readonly #locks = new KeyedQueue();
  readonly #workers = new Set<string>();
  readonly #listeners = new Set<(hint: CommitHint) => void>();
  #open: Tables | undefined;
  #lastSharedWrite: Promise<void> | undefined;

  protected constructor(tables: Tables) {
    this.#open = tables;
    this.files = tables.files;
    this.listings = tables.listings;
    this.asks = tables.asks;
    this.events = new LocalQueue(tables.queue, this.#workers);
  }

  get #tables(): Tables {
    if (!this.#open) throw new Error("The store is closed");
    return this.#open;
  }

  transact(
    rootId: string,
    plan: (reader: TreeReader) => Promise<Commit | undefined>,
    streaming?: TreeChange,
  ): Promise<void> {
    return this.#locks.run(rootId, async () => {
      const commit = await plan({
        tree: this.#tables.tree(rootId),
        header: (sessionId) => this.readHeader(sessionId),
        headers: async () => this.#tables.headers(rootId, 0),
        events: (sessionId, ...range) => this.readEvents(sessionId, ...range),
        outline: (sessionId, query) => this.readOutline(sessionId, query),
        command: async (commandId) => this.#tables.command(rootId, commandId),
        isAlive: async (workerId) => this.#workers.has(workerId),
      });
      if (!commit) return;
      // After a restart, every tab claims its writer at once. A claim changes no session.
      const shares = streaming || (commit.headers.length === 0 && !commit.tree.deleted);
      const shared = shares && (this.#lastSharedWrite = this.#tables.writeShared?.(commit));
      const writing = shared || this.#tables.write(commit);
      if (writing) await writing;
      const hint = streaming ? streamedHintOf(commit) : hintOf(commit);
      for (const listener of this.#listeners) listener(hint);
    });
  }

  async readTree(rootId: string, afterRevision: number): Promise<TreeChange | undefined> {
    const tree = this.#tables.tree(rootId);
    return tree && { tree, headers: this.#tables.headers(rootId, afterRevision) };
  }

  async readHeader(sessionId: string): Promise<SessionHeader | undefined> {
    return this.#tables.header(sessionId);
  }

  async readEvents(sessionId: string, ...range: EventRange): Promise<LoggedEvent[]> {
    return this.#tables.events(sessionId, ...range);
  }

  async readOutline(sessionId: string, query: OutlineQuery): Promise<LoggedEvent[]> {
    return this.#tables.outline(sessionId, query);
  }

  async listRoots(query: RootQuery): Promise<SessionHeader[]> {
    return this.#tables.roots(query);
  }

  async revisions(rootIds: string[]): Promise<Map<string, number>> {
    const trees = rootIds.flatMap((rootId) => this.#tables.tree(rootId) ?? []);
    return new Map(trees.map(({ rootId, revision }) => [rootId, revision]));
  }

  async dueSessions(workerId: string): Promise<SessionRef[]> {
    return this.#tables.busySessions().filter(({ rootId }) => {
      const owner = this.#tables.tree(rootId)?.lease?.workerId;
      return owner === undefined || owner === workerId || !this.#workers.has(owner);
    });
  }

  watch(listener: (hint: CommitHint) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async enlist(workerId: string, _ttlMs: number): Promise<void> {
    this.#workers.add(workerId);
  }

  async renew(workerId: string, _ttlMs: number): Promise<boolean> {
    return this.#workers.has(workerId);
  }

  async retire(workerId: string): Promise<void> {
    this.#workers.delete(workerId);
  }

  async close(): Promise<void> {
    // Its own callers hear if it fails.
    if (this.#lastSharedWrite) await this.#lastSharedWrite.catch(() => {});
    this.#open?.close();
    this.#open = undefined;
  }
}
