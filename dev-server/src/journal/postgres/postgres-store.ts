import { batched } from "../../support/batches.js";
import { KeyedQueue } from "../../support/keyed-queue.js";
import { messageOf } from "../../support/logger.js";
import type { AskIndex } from "../ask-index.js";
import type { EventQueue } from "../event-queue.js";
import type { LoggedEvent } from "../events.js";
import type { FileStore } from "../files.js";
import type { SessionHeader } from "../header.js";
import type { ListingStore } from "../listings.js";
import type { OutlineQuery } from "../outline.js";
import {
  hintOf,
  streamedHintOf,
  UnavailableError,
  type Commit,
  type CommitHint,
  type EventRange,
  type RootQuery,
  type SessionRef,
  type Store,
  type TreeChange,
  type TreeReader,
} from "../store.js";
import { commitCopies } from "./copies.js";
import { Database, loadDriver, type Driver, type Query } from "./database.js";
import { Hints } from "./hints.js";
import { commitAsks, PostgresAsks } from "./postgres-asks.js";
import { commitFiles, PostgresFiles } from "./postgres-files.js";
import { commitListing, PostgresListings } from "./postgres-listings.js";
import { commitReports, PostgresQueue } from "./postgres-queue.js";
import {
  listRoots,
  readEvents,
  readHeader,
  readOutline,
  readRevisions,
  readTree,
} from "./reads.js";
import { migrate } from "./schema.js";
import { refuseTransactionPooling, withAdvice, describeAddress } from "./setup-checks.js";
import { planUnlocked, storeStreamed, type StreamedCommit } from "./streamed-commits.js";
import { evictStalledHolders, lockTree } from "./tree-lock.js";
import { Workers } from "./workers.js";
import { packChunks, statementFor } from "./writes.js";

/** Separate pools, so that commits which wait for locks, and files, hold up neither readers nor renewals. */
const CONNECTIONS = { commits: 8, reads: 4, leases: 2, files: 2 };

/**
 * Keeps sessions in PostgreSQL, in the schema `tantra_acp`, which it creates. Runtimes on one
 * database are a cluster: any of them serves any client. It needs the `pg` package.
 *
 * @example
 * const store = await PostgresStore.open("postgres://app@db.internal/agents");
 */
export class PostgresStore implements Store {
  readonly coordinated: boolean = true;
  readonly syncs: boolean = true;
  readonly files: FileStore;
  readonly listings: ListingStore;
  readonly asks: AskIndex;
  readonly events: EventQueue;
  readonly #commits: Database;
  readonly #reads: Database;
  readonly #leases: Database;
  readonly #pieces: Database;
  readonly #workers: Workers;
  readonly #hints: Hints;
  /** A tree's commits take turns here. Were they all to wait in PostgreSQL, each of a paused process's would stall the tree. */
  readonly #trees = new KeyedQueue();
  readonly #read: Query = (statement) => this.#reads.query(statement);
  readonly #storeStreamed = batched((batch: StreamedCommit[]) =>
    this.#commits.session((query) => storeStreamed(query, batch)),
  );

  private constructor(driver: Driver, url: string) {
    this.#commits = new Database(driver, url, CONNECTIONS.commits);
    this.#reads = new Database(driver, url, CONNECTIONS.reads);
    this.#leases = new Database(driver, url, CONNECTIONS.leases);
    this.#pieces = new Database(driver, url, CONNECTIONS.files);
    this.files = new PostgresFiles(this.#pieces);
    this.listings = new PostgresListings(this.#read);
    this.asks = new PostgresAsks(this.#read);
    this.events = new PostgresQueue(this.#read);
    this.#workers = new Workers(this.#leases);
    this.#hints = new Hints(driver, url);
  }

  /** What the address leaves out comes from `PGPASSWORD` and PostgreSQL's other variables. */
  static async open(url: string): Promise<PostgresStore> {
    const driver = await loadDriver();
    const address = describeAddress(driver, url);
    const store = new PostgresStore(driver, url);
    try {
      await refuseTransactionPooling(store.#reads);
      await migrate(store.#commits);
    } catch (cause) {
      await store.close();
      throw new Error(`Cannot open the store ${address}: ${withAdvice(messageOf(cause))}`, {
        cause,
      });
    }
    await store.#hints.listen();
    return store;
  }

  transact(
    rootId: string,
    plan: (reader: TreeReader) => Promise<Commit | undefined>,
    streaming?: TreeChange,
  ): Promise<void> {
    return this.#trees.run(rootId, async () => {
      const streamed = streaming && (await planUnlocked(plan, streaming));
      if (streamed && (await this.#tryUnlocked(streamed))) return;
      let hint: CommitHint | undefined;
      let written: Commit | undefined;
      try {
        await this.#commits.transaction(async (query) => {
          const commit = await plan(await lockTree(this.#commits, query, this.#workers, rootId));
          if (!commit) return "ROLLBACK";
          await commitCopies(query, commit);
          await commitFiles(query, commit);
          await commitListing(query, commit);
          await query(statementFor(await packChunks(query, commit)));
          await commitAsks(query, commit);
          await commitReports(query, commit);
          written = commit;
          return "COMMIT";
        });
        if (written && streaming) hint = streamedHintOf(written);
      } finally {
        // Also if the reply to COMMIT is lost: the commit may be stored, and its retry would then send no hint.
        if (written) this.#hints.publish(hint ?? hintOf(written));
      }
    });
  }

  /** False if nothing was stored, and the commit must be planned again. */
  async #tryUnlocked(streamed: StreamedCommit): Promise<boolean> {
    try {
      const isStored = (await this.#storeStreamed(streamed)).has(streamed);
      if (isStored) this.#hints.publish(streamedHintOf(streamed.commit));
      return isStored;
    } catch (error) {
      // One damaged tree fails the whole batch, and must then fail alone.
      if (!(error instanceof UnavailableError)) return false;
      this.#hints.publish(hintOf(streamed.commit));
      throw error;
    }
  }

  readTree(rootId: string, afterRevision: number): Promise<TreeChange | undefined> {
    return readTree(this.#read, rootId, afterRevision);
  }

  readHeader(sessionId: string): Promise<SessionHeader | undefined> {
    return readHeader(this.#read, sessionId);
  }

  readEvents(sessionId: string, ...range: EventRange): Promise<LoggedEvent[]> {
    return readEvents(this.#read, sessionId, ...range);
  }

  readOutline(sessionId: string, query: OutlineQuery): Promise<LoggedEvent[]> {
    return readOutline(this.#read, sessionId, query);
  }

  listRoots(query: RootQuery): Promise<SessionHeader[]> {
    return listRoots(this.#read, query);
  }

  revisions(rootIds: string[]): Promise<Map<string, number>> {
    return readRevisions(this.#workers.query, rootIds);
  }

  async dueSessions(workerId: string): Promise<SessionRef[]> {
    await evictStalledHolders(this.#workers);
    return this.#workers.dueSessions(workerId);
  }

  watch(listener: (hint: CommitHint) => void): () => void {
    return this.#hints.watch(listener);
  }

  enlist(workerId: string, ttlMs: number): Promise<void> {
    return this.#workers.enlist(workerId, ttlMs);
  }

  renew(workerId: string, ttlMs: number): Promise<boolean> {
    return this.#workers.renew(workerId, ttlMs);
  }

  retire(workerId: string): Promise<void> {
    return this.#workers.retire(workerId);
  }

  async close(): Promise<void> {
    const pools = [this.#commits, this.#reads, this.#leases, this.#pieces];
    await Promise.all(pools.map((pool) => pool.close()));
    await this.#hints.close();
  }
}
