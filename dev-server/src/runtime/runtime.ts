import { v4 } from "uuid";
import type { LoggedEvent } from "../journal/events.js";
import { newHeader, type ConfigValue, type SessionHeader } from "../journal/header.js";
import type { Listing, ListingQuery } from "../journal/listings.js";
import { MemoryStore } from "../journal/memory-store.js";
import type { OutlineQuery } from "../journal/outline.js";
import type { RootQuery, Store, TreeChange } from "../journal/store.js";
import type { Logger } from "../support/logger.js";
import type { Agent, AgentSession, Pacing } from "./agent.js";
import { Agents } from "./agents.js";
import { deleteIdleTrees, deleteTree } from "./cleanup.js";
import * as clientCalls from "./client-calls.js";
import * as commands from "./commands.js";
import { PAGE_SIZE } from "./draft.js";
import {
  ConfigRefusedError,
  LeaseLostError,
  ModelBusyError,
  RuntimeClosedError,
  SessionNotFoundError,
} from "./errors.js";
import { Files, type FileOptions } from "./files.js";
import { errorText, type DescribeError } from "./error-text.js";
import { fork, type ForkCommand } from "./forks/fork.js";
import { readVersions, tellVersions } from "./forks/versions.js";
import * as host from "./host-commands.js";
import { Journal } from "./journal.js";
import { readOutline } from "./outline-reads.js";
import { requireRoomInHeader } from "./limits.js";
import { ListingFeed, type ListingListener } from "./listing-feed.js";
import { OutageLog } from "./outage-log.js";
import { Supervisor } from "./supervisor.js";
import { TreeFeeds, type TreeListener } from "./tree-feeds.js";
import { Fence, type ClaimOptions, type Writer } from "./writer.js";

export interface RuntimeOptions {
  /** The agents that a root session can have. A session remembers its agent by this name. */
  agents: Record<string, Agent>;
  /** By default a new `MemoryStore`. Closing it is up to whoever opened it. */
  store?: Store;
  /** How far below a root children may be spawned. By default 3. */
  maxDepth?: number;
  /** How long a silent worker keeps its trees in a coordinated store. By default 15 s. */
  leaseMs?: number;
  /** How long a tab that runs a tool may be out of touch before the outcome is unknown. By default 4 s. */
  clientToolGraceMs?: number;
  /** The limits of uploads. */
  files?: FileOptions;
  pacing?: Partial<Pacing>;
  logger?: Logger;
  /**
   * Words what an agent threw, for the page, the journal and recordings. By default its message,
   * which may hold a key or an address. The logger gets the error itself.
   */
  describeError?: DescribeError;
  /** Makes the UUIDs of root sessions. All other ids are derived. */
  newId?: () => string;
  now?: () => Date;
}

export interface RootOptions {
  agent: string;
  metadata?: Record<string, string>;
  model?: string;
  title?: string;
}

const DEFAULT_PACING: Pacing = { wordMs: 25, gate: async () => {} };

/**
 * Runs agents durably. Every command is a commit to the journal, and so is all that an agent
 * does: a restart loses nothing that was acknowledged, and runs nothing twice.
 *
 * @example
 * const runtime = new Runtime({ agents: { assistant: scenario((t) => t.say("Hello.")) } });
 * await runtime.start();
 */
export class Runtime {
  readonly logger: Logger;
  readonly files: Files;
  readonly clientToolGraceMs: number;
  readonly #agents: Agents;
  readonly #newId: () => string;
  readonly #errorText: (error: unknown) => string;
  readonly #journal: Journal;
  readonly #feeds: TreeFeeds;
  readonly #listings: ListingFeed;
  readonly #supervisor: Supervisor;
  readonly #closed = new AbortController();
  #starting: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: RuntimeOptions) {
    const { store = new MemoryStore(), maxDepth = 3, leaseMs = 15_000, logger = console } = options;
    this.logger = logger;
    this.clientToolGraceMs = options.clientToolGraceMs ?? 4000;
    this.#newId = options.newId ?? v4;
    this.#errorText = (error) => errorText(error, options.describeError, logger);
    this.#journal = new Journal(store, options.now ?? (() => new Date()), new OutageLog(logger));
    this.files = new Files(store.files, this.#journal.now, options.files);
    this.#feeds = new TreeFeeds(store, logger);
    this.#listings = new ListingFeed(store.listings, logger);
    this.#agents = new Agents(options.agents, this.#feeds, logger);
    const pacing = { ...DEFAULT_PACING, ...options.pacing };
    const turnHost = {
      journal: this.#journal,
      feeds: this.#feeds,
      files: this.files,
      pacing,
      logger,
      errorText: this.#errorText,
      maxDepth,
      clientToolGraceMs: this.clientToolGraceMs,
    };
    this.#supervisor = new Supervisor(turnHost, this.#agents, this.#listings, leaseMs);
  }

  /** Resumes or interrupts the turns that a crash left open, and runs what is queued. */
  start(): Promise<void> {
    return (this.#starting ??= this.#supervisor.start());
  }

  /** Interrupts the running turns. Durable ones and queued inputs stay, and run at the next start. */
  close(): Promise<void> {
    return (this.#closing ??= (async () => {
      await this.#starting?.catch(() => {});
      if (this.#starting) await this.#supervisor.stop();
      this.#closed.abort(new RuntimeClosedError());
      await this.#agents.close();
    })());
  }

  /** Aborts when the Runtime has closed. */
  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  agent(name: string): Agent | undefined {
    return this.#agents.get(name);
  }

  /** Later turns run on `agent`. The old one finishes its turns, and is yours to close. */
  setAgent(name: string, agent: Agent): void {
    this.#agents.set(name, agent);
  }

  /**
   * Has an agent find out its options, so that its pickers are there before the first prompt. New
   * sessions wait for that. A failure is logged.
   */
  async prepare(name: string): Promise<void> {
    await this.#agents.prepare(this.#requireAgent(name));
  }

  /** As `agent`, once it has found out its options. A `prepare` that failed is tried once more. */
  async preparedAgent(name: string): Promise<Agent | undefined> {
    const agent = this.#agents.get(name);
    if (agent) await this.#agents.untilPrepared(agent);
    return agent;
  }

  /** Creates a root session. If `admit` throws when shown its header, nothing is created. */
  async create(
    options: RootOptions,
    admit?: (root: SessionHeader) => Promise<void>,
  ): Promise<SessionHeader> {
    const { agent, metadata = {}, model = null, title = null } = options;
    const known = this.#requireAgent(agent);
    await this.#agents.whilePreparing(known);
    const configOptions = [...(known.configOptions ?? [])];
    const createdAt = this.#journal.now().toISOString();
    const root = newHeader({
      id: this.#newId(),
      agent,
      metadata,
      model,
      title,
      configOptions,
      ...(known.members && { members: [...known.members] }),
      createdAt,
    });
    requireRoomInHeader(root);
    await admit?.(structuredClone(root));
    await this.#running.createTree(root);
    return root;
  }

  /**
   * Creates a root that starts as a copy of another, with its subagents and files but with no
   * `memory`. Repeating the command returns the same fork. `admit` is as for `create`.
   */
  async fork(
    rootId: string,
    command: ForkCommand,
    admit?: (root: SessionHeader) => Promise<void>,
  ): Promise<SessionHeader> {
    return fork(this.#running, rootId, command, admit);
  }

  /** All versions of a root's conversation, itself included, oldest first. */
  async versions(root: SessionHeader): Promise<SessionHeader[]> {
    return readVersions(this.#running.store, root);
  }

  async header(sessionId: string): Promise<SessionHeader | undefined> {
    return this.#read((store) => store.readHeader(sessionId));
  }

  /** Newest first. */
  async listRoots(query: RootQuery): Promise<SessionHeader[]> {
    return this.#read((store) => store.listRoots(query));
  }

  /** Whether its store keeps what `listings` and `watchListings` need. The built-in ones do. */
  get hasListings(): boolean {
    return this.#journal.store.listings !== undefined;
  }

  /** Roots with the state of their trees, most recently active first. */
  async listings(query: ListingQuery): Promise<Listing[]> {
    return this.#read(async (store) => store.listings?.query(query) ?? []);
  }

  /** Reports each root whose listing changes from now on, on any worker. Streamed text changes none. */
  watchListings(listener: ListingListener): () => void {
    return this.#listings.watch(listener);
  }

  /** Notes that `reader` has seen a tree as it was at a listing's revision. */
  async markRead(rootId: string, reader: string, revision: number): Promise<void> {
    await this.#running.commit(rootId, async (draft) => draft.markRead(reader, revision));
  }

  /** With `maxBytes` it may return fewer than `limit`, but always one if there is one. */
  async readEvents(
    sessionId: string,
    afterSeq = 0,
    limit: number = PAGE_SIZE,
    maxBytes?: number,
  ): Promise<LoggedEvent[]> {
    return this.#read((store) => store.readEvents(sessionId, afterSeq, limit, maxBytes));
  }

  /** A page of a journal without the chunks that its finished messages repeat. */
  async readOutline(sessionId: string, query: OutlineQuery): Promise<LoggedEvent[]> {
    return this.#read((store) => readOutline(store, sessionId, query));
  }

  /** A root and its descendants at one instant, parents first. */
  async readTree(rootId: string): Promise<TreeChange> {
    const change = await this.#read((store) => store.readTree(rootId, 0));
    if (!change || change.tree.deleted) throw new SessionNotFoundError(rootId);
    return change;
  }

  /** Reports each commit from now on, by any worker. To miss nothing, watch first and then read. */
  watchTree(rootId: string, listener: TreeListener): () => void {
    if (this.#closing) throw new RuntimeClosedError();
    return this.#feeds.watch(rootId, listener);
  }

  /** Fences the current writer. */
  async claimWriter(rootId: string, options: ClaimOptions = {}): Promise<Writer> {
    return this.#fence.claim(rootId, options);
  }

  /** Claims the writer only if nobody else could be using it. */
  async tryClaimWriter(rootId: string, options: ClaimOptions = {}): Promise<Writer | undefined> {
    return this.#fence.tryClaim(rootId, options);
  }

  /** Never fails: it outwaits an unavailable store, and a writer that is gone needs no release. */
  async releaseWriter(writer: Writer): Promise<void> {
    if (!this.#closing) await this.#fence.release(writer);
  }

  /** Resolves once the prompt is stored, not once it has run. Its files must have passed `files.admit`. */
  async prompt(writer: Writer, command: commands.PromptCommand): Promise<commands.PromptReceipt> {
    return this.#fence.commit(writer, (draft) => commands.prompt(draft, command));
  }

  /** Takes a prompt out of the queue. False if it is not there. */
  async withdraw(writer: Writer, commandId: string): Promise<boolean> {
    return this.#fence.commit(writer, (draft) => commands.withdraw(draft, commandId));
  }

  /** False if the ask is no longer pending, or the response does not fit it. */
  async answer(writer: Writer, command: commands.AnswerCommand): Promise<boolean> {
    return this.#fence.commit(writer, (draft) => commands.answer(draft, command));
  }

  /** Takes a call that waits for a browser. False if another run has it, or it has ended. */
  async startClientRun(writer: Writer, run: clientCalls.ClientRun): Promise<boolean> {
    return this.#fence.commit(writer, (draft) => clientCalls.startClientRun(draft, run));
  }

  /** Keeps a run from being given up. It needs no writer, and is false once the run is over. */
  async renewClientRun(rootId: string, run: clientCalls.ClientRun): Promise<boolean> {
    return this.#running.commit(rootId, (draft) => clientCalls.renewClientRun(draft, run));
  }

  /** Stores a run's result. False if it comes too late, or has come before. */
  async finishClientRun(
    rootId: string,
    run: clientCalls.ClientRun,
    ending: clientCalls.ClientResult,
  ): Promise<boolean> {
    return this.#running.commit(rootId, (draft) => clientCalls.finishClientRun(draft, run, ending));
  }

  /** Stops every turn in the tree, and drops the queued inputs. */
  async cancel(writer: Writer, command: commands.CancelCommand): Promise<void> {
    return this.#fence.commit(writer, (draft) => commands.cancel(draft, command));
  }

  /** Queues a message or an instruction from the application, which needs no writer. */
  async post(rootId: string, post: host.Post): Promise<void> {
    await this.#running.commit(rootId, (draft) => host.post(draft, this.#agents, post));
  }

  /** Starts one of a root's subagents at once, beside whatever runs. Returns the child's id. */
  async startTask(rootId: string, task: host.Task): Promise<string> {
    return this.#running.commit(rootId, (draft) => host.startTask(draft, this.#agents, task));
  }

  async patchHeader(sessionId: string, changes: commands.HeaderPatch): Promise<SessionHeader> {
    const known = await this.#existing(sessionId);
    return this.#running.commit(known.rootId, async (draft) => {
      const session = await draft.session(sessionId);
      const changesModel = changes.model !== undefined && changes.model !== session.model;
      if (changesModel && this.#journal.store.coordinated) {
        if ((await draft.sessions()).some(({ status }) => status !== "idle"))
          throw new ModelBusyError();
      }
      commands.patch(draft, session, changes);
      return session;
    });
  }

  /** Sets one of the options of a root's agent. Throws `ConfigRefusedError` if the agent refuses. */
  async configure(rootId: string, configId: string, value: ConfigValue): Promise<SessionHeader> {
    const root = await this.#existing(rootId);
    const agent = this.#agents.get(root.agent);
    if (!agent?.configure || !(await this.#takeLease(rootId))) {
      return this.patchHeader(rootId, { config: { [configId]: value } });
    }
    this.#agents.engage(agent, root);
    await agent.configure(this.#agentSession(root), configId, value).catch((cause: unknown) => {
      this.logger.warn(`Option ${configId} of session ${rootId} was not set:`, cause);
      throw new ConfigRefusedError(this.#errorText(cause), { cause });
    });
    return this.#existing(rootId);
  }

  /** Has a root's agent forget its own state for that session. The transcript stays. */
  async closeAgentSession(rootId: string): Promise<void> {
    const root = await this.#existing(rootId);
    await this.#agents.get(root.agent)?.closeSession?.(this.#agentSession(root));
  }

  /** Removes a tree, and stops whatever runs in it. */
  async delete(rootId: string): Promise<void> {
    // A header that cannot be read must not keep its session from being deleted.
    const root = await this.header(rootId).catch(() => undefined);
    await deleteTree(this.#running, this.#agents, rootId);
    if (root) await tellVersions(this.#running, root);
  }

  /** Deletes the trees that have been idle since before `before`, and returns their root ids. */
  async cleanup(before: Date): Promise<string[]> {
    return deleteIdleTrees(this.#running, this.#agents, before);
  }

  get #running(): Journal {
    if (!this.#starting || this.#closed.signal.aborted) throw new RuntimeClosedError();
    return this.#journal;
  }

  #read<T>(read: (store: Store) => Promise<T>): Promise<T> {
    const { store, outages } = this.#running;
    return outages.watch(read(store));
  }

  #requireAgent(name: string): Agent {
    const agent = this.#agents.get(name);
    if (!agent) throw new Error(`This Runtime has no agent ${name}`);
    return agent;
  }

  async #existing(sessionId: string): Promise<SessionHeader> {
    const header = await this.header(sessionId);
    if (!header) throw new SessionNotFoundError(sessionId);
    return header;
  }

  #agentSession(session: SessionHeader): AgentSession {
    const patch = async (changes: commands.HeaderPatch): Promise<void> => {
      await this.patchHeader(session.id, changes).catch((error: unknown) => {
        if (!(error instanceof SessionNotFoundError)) throw error;
      });
    };
    return { session, logger: this.logger, patch };
  }

  /** False if another living worker runs the tree. */
  async #takeLease(rootId: string): Promise<boolean> {
    try {
      await this.#supervisor.worker.commit(rootId, async (draft) => draft.updateTree({}));
      return true;
    } catch (error) {
      if (error instanceof LeaseLostError) return false;
      throw error;
    }
  }

  get #fence(): Fence {
    return new Fence(this.#running, this.#supervisor.worker, this.logger);
  }
}
