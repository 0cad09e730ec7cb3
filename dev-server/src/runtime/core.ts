import { v4 } from "uuid";
import type { SessionHeader } from "../journal/header.js";
import type { Store } from "../journal/store.js";
import type { Logger } from "../support/logger.js";
import { deferred } from "../support/timing.js";
import type { Pacing, Agent } from "./agent.js";
import { Agents } from "./agents.js";
import { Allowances } from "./allowances.js";
import { Fence } from "./commands/writer.js";
import { Journal, OutageLog } from "./commits/journal.js";
import { ListingFeed } from "./commits/listing-feed.js";
import { TreeFeeds } from "./commits/tree-feeds.js";
import { AGENT_FAILED, errorText, type DescribeError } from "./error-text.js";
import { RuntimeClosedError, SessionNotFoundError } from "./errors.js";
import { Files, type FileOptions } from "./files.js";
import { Deadlines } from "./workers/deadlines.js";
import { EventDelivery } from "./reports/delivery.js";
import type { EventHandler } from "./reports/types.js";
import { Supervisor } from "./workers/supervisor.js";
import type { Worker } from "./workers/worker.js";

export interface RuntimeOptions {
  /** The agents that a root session can have. A session remembers its agent by this name. */
  agents: Record<string, Agent>;
  /** Where sessions are kept. Closing it is up to whoever opened it. */
  store: Store;
  /** How far below a root children may be spawned. By default 3. */
  maxDepth?: number;
  /** How long a silent worker keeps its trees in a coordinated store. By default 15 s. */
  leaseMs?: number;
  /** How long a tab that runs a tool may be out of touch before the outcome is unknown. By default 4 s. */
  clientToolGraceMs?: number;
  /** The limits of uploads. */
  files?: FileOptions;
  /** How fast scenarios speak. By default a word takes 25 ms. */
  pacing?: Partial<Pacing>;
  /** By default the console. */
  logger?: Logger;
  /**
   * Words what an agent or a tool threw, for the page and recordings. Where it returns nothing,
   * users get a fixed sentence. It is not asked about a `PublicError`. The logger gets the error itself.
   */
  describeError?: DescribeError;
  /**
   * Hears of each ask, ended call, ended turn and deleted session: after its commit, at least once,
   * and in order for a tree. If it throws, it gets the event again later.
   */
  onEvent?: EventHandler;
  /** Makes the UUIDs of root sessions. All other ids are derived. */
  newId?: () => string;
  /** The clock for stored times and for deadlines. */
  now?: () => Date;
}

export interface CloseOptions {
  /** How long running tools get to finish. By default 25 s. One that is cut off has the outcome `unknown`. */
  drainMs?: number;
}

export interface RootOptions {
  /** A lowercase UUID. If it has ever been a session's, `create` throws `SessionExistsError`. */
  id?: string;
  /** The agent's name in the Runtime. Under `serveAcp` that is `assistant`, unless you gave a `name`. */
  agent: string;
  /** What the server's `scope` would stamp on it. Under `serveAcp` that has `owner`, the user's id. */
  metadata?: Record<string, string>;
  /** What came from a browser, and so is not to be trusted. */
  clientMetadata?: Record<string, string>;
  model?: string;
  title?: string;
}

/** Kubernetes and most other hosts kill a process 30 s after SIGTERM. */
const DEFAULT_DRAIN_MS = 25_000;
/** A timer that is set for longer fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const DEFAULT_PACING: Pacing = { wordMs: 25, gate: async () => {} };

/** Puts a Runtime's parts together, starts and stops them, and lends out the journal while they run. */
export class Core {
  readonly logger: Logger;
  readonly files: Files;
  readonly agents: Agents;
  readonly allowances: Allowances;
  readonly deadlines: Deadlines;
  readonly feeds: TreeFeeds;
  readonly listings: ListingFeed;
  readonly clientToolGraceMs: number;
  readonly newId: () => string;
  readonly now: () => Date;
  readonly errorText: (error: unknown, fixed?: string) => string;
  readonly #journal: Journal;
  readonly #events: EventDelivery | undefined;
  readonly #supervisor: Supervisor;
  readonly #closed = new AbortController();
  readonly #drainEnd = deferred();
  #starting: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: RuntimeOptions) {
    const { store, maxDepth = 3, leaseMs = 15_000, logger = console, onEvent } = options;
    if (!store) {
      throw new TypeError(
        "A Runtime needs a store: `await SqliteStore.open(path)`, `await PostgresStore.open(url)`, " +
          "or `new MemoryStore()`, which keeps nothing through a restart",
      );
    }
    this.logger = logger;
    this.clientToolGraceMs = options.clientToolGraceMs ?? 4000;
    this.newId = options.newId ?? v4;
    this.now = options.now ?? (() => new Date());
    this.errorText = (error, fixed = AGENT_FAILED) =>
      errorText(error, fixed, options.describeError, logger);
    this.#journal = new Journal(store, this.now, new OutageLog(logger), onEvent !== undefined);
    this.#events =
      onEvent === undefined
        ? undefined
        : new EventDelivery(store, onEvent, logger, () => this.worker.id);
    this.files = new Files(store.files, this.now, options.files);
    this.feeds = new TreeFeeds(store, logger);
    this.listings = new ListingFeed(store.listings, logger);
    this.agents = new Agents(options.agents, this.feeds, logger, store.coordinated);
    this.allowances = new Allowances(this.#journal, logger);
    // There are three sweeps in each lease period, so one that is late misses nothing.
    this.deadlines = new Deadlines(this.#journal, logger, Math.min(leaseMs / 2, MAX_TIMER_MS));
    const turnHost = {
      allowances: this.allowances,
      deadlines: this.deadlines,
      journal: this.#journal,
      feeds: this.feeds,
      files: this.files,
      pacing: { ...DEFAULT_PACING, ...options.pacing },
      logger,
      errorText: this.errorText,
      maxDepth,
      clientToolGraceMs: this.clientToolGraceMs,
    };
    this.#supervisor = new Supervisor(turnHost, this.agents, this.listings, leaseMs, this.#events);
  }

  start(): Promise<void> {
    return (this.#starting ??= this.#supervisor.start());
  }

  /** Resolves when no turn runs, or at the earliest deadline that any call has set. */
  async drain({ drainMs = DEFAULT_DRAIN_MS }: CloseOptions): Promise<void> {
    if (typeof drainMs !== "number" || !(drainMs >= 0))
      throw new TypeError(`drainMs must be a number, 0 or more, not ${String(drainMs)}`);
    const { promise: over, resolve: end } = this.#drainEnd;
    if (drainMs === 0) return end();
    const deadline = setTimeout(end, Math.min(drainMs, MAX_TIMER_MS));
    await Promise.race([this.#supervisor.drain(), over]);
    clearTimeout(deadline);
  }

  async close(options: CloseOptions): Promise<void> {
    await this.drain(options);
    return (this.#closing ??= (async () => {
      await this.#starting?.catch(() => {});
      if (this.#starting) await this.#supervisor.stop();
      this.#closed.abort(new RuntimeClosedError());
      await this.agents.close();
    })());
  }

  /** True once `close` has finished draining. */
  get closing(): boolean {
    return this.#closing !== undefined;
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** Throws before `start`, and once it has closed. */
  get journal(): Journal {
    if (!this.#starting || this.closed.aborted) throw new RuntimeClosedError();
    return this.#journal;
  }

  get worker(): Worker {
    return this.#supervisor.worker;
  }

  get fence(): Fence {
    return new Fence(this.journal, this.worker, this.logger);
  }

  read<T>(read: (store: Store) => Promise<T>): Promise<T> {
    const { store, outages } = this.journal;
    return outages.watch(read(store));
  }

  async existing(sessionId: string): Promise<SessionHeader> {
    const header = await this.read((store) => store.readHeader(sessionId));
    if (!header) throw new SessionNotFoundError(sessionId);
    return header;
  }
}
