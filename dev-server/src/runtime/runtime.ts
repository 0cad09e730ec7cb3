import type { LoggedEvent } from "../journal/events.js";
import type { ConfigValue, SessionHeader } from "../journal/header.js";
import type { Listing, ListingQuery } from "../journal/listings.js";
import type { OutlineQuery } from "../journal/outline.js";
import type { RootQuery, TreeChange } from "../journal/store.js";
import type { Logger } from "../support/logger.js";
import type { Agent, HeaderPatch } from "./agent.js";
import { deleteIdleTrees, deleteTree, erase, type ErasureFilter } from "./commands/cleanup.js";
import * as clientCalls from "./commands/client-calls.js";
import type { Allowances } from "./allowances.js";
import { answer } from "./commands/answers.js";
import * as commands from "./commands/commands.js";
import type { AnswerCommand, CancelCommand } from "./commands/commands.js";
import type { PromptCommand, PromptReceipt } from "./commands/commands.js";
import { Core, type CloseOptions, type RootOptions, type RuntimeOptions } from "./core.js";
import { recordDisconnection, watchDisconnections } from "./disconnections.js";
import type { DisconnectionListener } from "./disconnections.js";
import { PAGE_SIZE } from "./commits/draft.js";
import { RuntimeClosedError, SessionNotFoundError } from "./errors.js";
import type { Files } from "./files.js";
import { fork, type ForkCommand } from "./forks/fork.js";
import { readVersions } from "./forks/versions.js";
import { steer, type SteerCommand } from "./commands/steer.js";
import type { Draft } from "./commits/draft.js";
import * as host from "./commands/host-commands.js";
import { newRoot, type Post, type Task } from "./commands/host-commands.js";
import type { ListingListener } from "./commits/listing-feed.js";
import { agentSession, configure, patchHeader } from "./commands/settings.js";
import { StoredAsks, type AskAnswer, type AskQuery, type PendingAsk } from "./pending-asks.js";
import { ShownInputs } from "./shown-inputs.js";
import type { TreeListener } from "./commits/tree-feeds.js";
import type { ClaimOptions, Writer } from "./commands/writer.js";

/**
 * Runs agents durably. Every command is a commit to the journal, and so is all that an agent
 * does: a restart loses nothing that was acknowledged, and runs nothing twice.
 *
 * @example
 * const store = await SqliteStore.open(".tantra-acp/sessions.db");
 * const runtime = new Runtime({ store, agents: { assistant: scenario((t) => t.say("Hello.")) } });
 * await runtime.start();
 */
export class Runtime {
  readonly logger: Logger;
  /** @internal */
  readonly files: Files;
  /** @internal */
  readonly clientToolGraceMs: number;
  /** @internal */
  readonly shownInputs: ShownInputs;
  /** @internal */
  readonly storedAsks: StoredAsks;
  /** @internal */
  readonly allowances: Allowances;
  readonly #core: Core;

  constructor(options: RuntimeOptions) {
    this.#core = new Core(options);
    this.logger = this.#core.logger;
    this.files = this.#core.files;
    this.allowances = this.#core.allowances;
    this.storedAsks = new StoredAsks(this.#core);
    this.shownInputs = new ShownInputs((rootId) => this.#core.existing(rootId), this.logger);
    this.clientToolGraceMs = this.#core.clientToolGraceMs;
  }

  /** Resumes or interrupts the turns that a crash left open, and runs what is queued. */
  start(): Promise<void> {
    return this.#core.start();
  }

  /**
   * Starts no new step, lets the running tools finish, and stops. Durable turns and queued inputs
   * go on in the next process, and other turns are interrupted.
   */
  close(options: CloseOptions = {}): Promise<void> {
    return this.#core.close(options);
  }

  /** The waiting of `close` alone, for a server that closes its sockets after that. Clients are still served. */
  drain(options: CloseOptions = {}): Promise<void> {
    return this.#core.drain(options);
  }

  /** Aborts when the Runtime has closed. */
  get closed(): AbortSignal {
    return this.#core.closed;
  }

  agent(name: string): Agent | undefined {
    return this.#core.agents.get(name);
  }

  /** Later turns run on `agent`. The old one finishes its turns, and is yours to close. */
  setAgent(name: string, agent: Agent): void {
    this.#core.agents.set(name, agent);
  }

  /**
   * Has an agent find out its options, so that its pickers are there before the first prompt. New
   * sessions wait for that. A failure is logged.
   */
  async prepare(name: string): Promise<void> {
    await this.#core.agents.prepare(this.#core.agents.require(name));
  }

  /** @internal As `agent`, once it has found out its options. A `prepare` that failed is tried once more. */
  async preparedAgent(name: string): Promise<Agent | undefined> {
    const agent = this.#core.agents.get(name);
    if (agent) await this.#core.agents.untilPrepared(agent);
    return agent;
  }

  /** Creates a root session. If `admit` throws when shown its header, nothing is created. */
  async create(
    options: RootOptions,
    admit?: (root: SessionHeader) => Promise<void>,
  ): Promise<SessionHeader> {
    const root = await newRoot(this.#core, options);
    await admit?.(structuredClone(root));
    await this.#core.journal.createTree(root);
    return root;
  }

  /** @internal Creates a root with a journal of turns that were run elsewhere. */
  async createWithPast(
    options: RootOptions,
    past: Pick<LoggedEvent, "at" | "event">[],
  ): Promise<void> {
    await host.createWithPast(this.#core, options, past);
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
    return fork(this.#core.journal, rootId, command, admit);
  }

  /** All versions of a root's conversation, itself included, oldest first. */
  async versions(root: SessionHeader): Promise<SessionHeader[]> {
    return readVersions(this.#core.journal.store, root);
  }

  async header(sessionId: string): Promise<SessionHeader | undefined> {
    return this.#core.read((store) => store.readHeader(sessionId));
  }

  /** Newest first. */
  async listRoots(query: RootQuery): Promise<SessionHeader[]> {
    return this.#core.read((store) => store.listRoots(query));
  }

  /** @internal Roots with the state of their trees, most recently active first. */
  async listings(query: ListingQuery): Promise<Listing[]> {
    return this.#core.read((store) => store.listings.query(query));
  }

  /** @internal Reports each root whose listing changes from now on, on any worker. Streamed text changes none. */
  watchListings(listener: ListingListener): () => void {
    return this.#core.listings.watch(listener);
  }

  /** @internal Notes that `reader` has seen a tree as it was at a listing's revision. */
  async markRead(rootId: string, reader: string, revision: number): Promise<void> {
    await this.#core.journal.commit(rootId, async (draft) => draft.markRead(reader, revision));
  }

  /** With `maxBytes` it may return fewer than `limit`, but always one if there is one. */
  async readEvents(
    sessionId: string,
    afterSeq = 0,
    limit: number = PAGE_SIZE,
    maxBytes?: number,
  ): Promise<LoggedEvent[]> {
    const atHand = this.#core.feeds.eventsAtHand(sessionId, afterSeq, limit);
    return (
      atHand ?? this.#core.read((store) => store.readEvents(sessionId, afterSeq, limit, maxBytes))
    );
  }

  /** @internal A page of a journal without the chunks that its finished messages repeat. */
  async readOutline(sessionId: string, query: OutlineQuery): Promise<LoggedEvent[]> {
    return this.#core.read((store) => store.readOutline(sessionId, query));
  }

  /** A root and its descendants at one instant, parents first. */
  async readTree(rootId: string): Promise<TreeChange> {
    const change = await this.#core.read((store) => store.readTree(rootId, 0));
    if (!change || change.tree.deleted) throw new SessionNotFoundError(rootId);
    return change;
  }

  /** Reports each commit from now on, by any worker. To miss nothing, watch first and then read. */
  watchTree(rootId: string, listener: TreeListener): () => void {
    if (this.#core.closing) throw new RuntimeClosedError();
    return this.#core.feeds.watch(rootId, listener);
  }

  /** @internal Tells every worker that a user's connections must end. */
  async recordDisconnection(userId: string): Promise<void> {
    await recordDisconnection(this.#core, userId);
  }

  /** @internal */
  watchDisconnections(userId: string, listener: DisconnectionListener): () => void {
    return watchDisconnections(this.#core, userId, listener);
  }

  /** Fences the current writer. */
  async claimWriter(rootId: string, options: ClaimOptions = {}): Promise<Writer> {
    return this.#core.fence.claim(rootId, options);
  }

  /** Claims the writer only if nobody else could be using it. */
  async tryClaimWriter(rootId: string, options: ClaimOptions = {}): Promise<Writer | undefined> {
    return this.#core.fence.tryClaim(rootId, options);
  }

  /** Never fails: it outwaits an unavailable store, and a writer that is gone needs no release. */
  async releaseWriter(writer: Writer): Promise<void> {
    if (!this.#core.closing) await this.#core.fence.release(writer);
  }

  /** Resolves once the prompt is stored, not once it has run. It does not check the prompt's files. */
  async prompt(
    writer: Writer,
    command: PromptCommand & SteerCommand & { steer?: boolean },
  ): Promise<PromptReceipt> {
    const input = commands.inputOf(command);
    const shown = await this.shownInputs.of(writer.rootId, input);
    const queue = (draft: Draft): Promise<PromptReceipt> =>
      commands.prompt(draft, command.commandId, { ...input, shown });
    if (!command.steer) return this.#core.fence.commit(writer, queue);
    return steer(this.#core, this.storedAsks, writer, command, async (draft) => {
      const receipt = await queue(draft);
      return [receipt, receipt.duplicate ? undefined : input];
    });
  }

  /** Has a queued prompt steer the running turn. It does nothing if the prompt has left the queue. */
  async steer(writer: Writer, command: SteerCommand): Promise<void> {
    await steer(this.#core, this.storedAsks, writer, command, async (draft) => [
      undefined,
      await commands.queuedPrompt(draft, command.commandId),
    ]);
  }

  /** Takes a prompt out of the queue. False if it is not there. */
  async withdraw(writer: Writer, commandId: string): Promise<boolean> {
    return this.#core.fence.commit(writer, (draft) => commands.withdraw(draft, commandId));
  }

  /** False if the ask is no longer pending, or the response does not fit it. */
  async answer(writer: Writer, command: AnswerCommand): Promise<boolean> {
    return this.#core.fence.commit(writer, (draft) => answer(draft, command));
  }

  /** The asks that wait for an answer, in roots and their descendants, oldest first. */
  async asks(query: AskQuery = {}): Promise<PendingAsk[]> {
    return this.storedAsks.list(query);
  }

  /**
   * Answers an ask, on any worker and with no writer. The first answer wins, and a later one gets
   * false. `policy` is not asked, so check first that `by` may answer.
   *
   * @example
   * await runtime.answerAsk(askId, { allow: false, reason: "Too much" }, { by: manager.id });
   */
  async answerAsk(
    askId: string,
    answer: AskAnswer,
    { by }: { by?: string } = {},
  ): Promise<boolean> {
    return this.storedAsks.answer(askId, answer, by);
  }

  /** @internal Ends the asks whose deadline has passed, without waiting for the next sweep. */
  expireAsks(): Promise<void> {
    return this.#core.deadlines.sweep();
  }

  /** @internal */
  now(): Date {
    return this.#core.now();
  }

  /** @internal Takes a call that waits for a browser. False if another run has it, or it has ended. */
  async startClientRun(writer: Writer, run: clientCalls.ClientRun): Promise<boolean> {
    return this.#core.fence.commit(writer, (draft) => clientCalls.startClientRun(draft, run));
  }

  /** @internal Keeps a run from being given up. It needs no writer, and is false once the run is over. */
  async renewClientRun(rootId: string, run: clientCalls.ClientRun): Promise<boolean> {
    return this.#core.journal.commit(rootId, (draft) => clientCalls.renewClientRun(draft, run));
  }

  /** @internal Stores a run's result. False if it comes too late, or has come before. */
  async finishClientRun(
    rootId: string,
    run: clientCalls.ClientRun,
    ending: clientCalls.ClientResult,
  ): Promise<boolean> {
    return this.#core.journal.commit(rootId, (draft) =>
      clientCalls.finishClientRun(draft, run, ending),
    );
  }

  /** Stops every turn in the tree, and drops the queued inputs. */
  async cancel(writer: Writer, command: CancelCommand): Promise<void> {
    return this.#core.fence.commit(writer, (draft) => commands.cancel(draft, command));
  }

  /** Queues a message or an instruction from the application, which needs no writer. */
  async post(rootId: string, post: Post): Promise<void> {
    const input = host.inputOf(post);
    const shown = await this.shownInputs.of(rootId, input);
    await this.#core.journal.commit(rootId, (draft) =>
      host.post(draft, this.#core.agents, { ...input, shown }, post.commandId),
    );
  }

  /** Starts one of a root's subagents at once, beside whatever runs. Returns the child's id. */
  async startTask(rootId: string, task: Task): Promise<string> {
    return this.#core.journal.commit(rootId, (draft) =>
      host.startTask(draft, this.#core.agents, task),
    );
  }

  /**
   * @internal Makes a change to a root's settings, unless this command has made it already: a late
   * repeat must not undo a newer change. The id is stored after the change, so none is ever lost.
   */
  async once(
    rootId: string,
    commandId: string | undefined,
    change: () => Promise<unknown>,
  ): Promise<void> {
    const { journal } = this.#core;
    if (commandId && (await journal.commit(rootId, (draft) => draft.hasCommand(commandId)))) return;
    await change();
    if (commandId) await journal.commit(rootId, (draft) => draft.admit(commandId, "setting"));
  }

  async patchHeader(sessionId: string, changes: HeaderPatch): Promise<SessionHeader> {
    return patchHeader(this.#core, sessionId, changes);
  }

  /** Sets one of the options of a root's agent. Throws `ConfigRefusedError` if the agent refuses. */
  async configure(rootId: string, configId: string, value: ConfigValue): Promise<SessionHeader> {
    return configure(this.#core, rootId, configId, value);
  }

  /** Has a root's agent forget its own state for that session. The transcript stays. */
  async closeAgentSession(rootId: string): Promise<void> {
    const root = await this.#core.existing(rootId);
    await this.#core.agents.get(root.agent)?.closeSession?.(agentSession(this.#core, root));
  }

  /** Removes a tree, and stops whatever runs in it. */
  async delete(rootId: string): Promise<void> {
    await deleteTree(this.#core, rootId);
  }

  /**
   * Deletes every tree whose root has this metadata, and the unsent uploads of users with that
   * scope. Returns how many trees it deleted. If it fails midway, call it again.
   *
   * @example
   * await runtime.erase({ metadata: { owner: userId } });
   */
  async erase(filter: ErasureFilter): Promise<number> {
    return erase(this.#core, filter);
  }

  /** Deletes the trees that have been idle since before `before`, and returns their root ids. */
  async cleanup(before: Date): Promise<string[]> {
    return deleteIdleTrees(this.#core, before);
  }
}
