import { listOf, type ResumeResult, type SessionUpdate } from "#protocol";
import type { Dialect } from "../connection/dialect.js";
import type { TantraAcpError } from "../errors.js";
import type { Transfers } from "../files/transfers.js";
import type { Engine } from "../session/engine.js";
import { isUnanswered } from "../session/outbox.js";
import { Session, type Ending } from "../session/session.js";
import { Asks } from "./asks.js";
import { claimIfDue } from "./claims.js";
import { ClientTools, type ClientToolHandler } from "./client-tools.js";
import type { UserCommand } from "./commands.js";
import { Feed } from "./feed.js";
import { Forks } from "./forks.js";
import { History } from "./history.js";
import { Notices } from "./notices.js";
import type { Offers } from "./offers.js";
import { Prompts, type SavedPrompt } from "./prompts.js";
import type { PendingAction } from "./types.js";

/** What conversations need of the store around them. */
export interface ConversationHost {
  readonly engine: Engine<Conversation>;
  readonly timing: { settleMs: number; answerMs: number };
  readonly files: Transfers;
  newPromptId(): string;
  /** Keeps a prompt through a reload. With no prompt, it forgets that one. */
  savePrompt(commandId: string, prompt?: SavedPrompt): void;
  /** Texts that are kept through a reload, by name. One that was never set is empty. */
  readonly notes: { get(name: string): string; set(name: string, text: string): void };
  initialOffers(): Offers | undefined;
  pageIsHidden(): boolean;
  clientTool(name: string): ClientToolHandler | undefined;
  /** An update was folded in. `entryId` is that of the entry that it is about. */
  heard(sessionId: string, update: SessionUpdate, entryId: string | undefined): void;
  /** More has changed in a conversation than the text of an entry. */
  changed(): void;
  /** Calls back once the changes so far are in the store's state. */
  afterPublishing(callback: () => void): void;
  report(error: Error): void;
}

/**
 * A session as a page shows it. It folds its own updates, keeps its asks, and takes the writer by
 * itself. Frames, acts and timers each change one part and call `changed`; then `advance` does what
 * has become due.
 */
export class Conversation extends Session<UserCommand> {
  readonly host: ConversationHost;
  readonly notices: Notices = new Notices(this);
  readonly prompts: Prompts = new Prompts(this);
  /** A root's are those of its whole tree. */
  readonly asks: Asks = new Asks(this);
  readonly clientTools: ClientTools = new ClientTools(this);
  readonly forks: Forks = new Forks(this);
  readonly history: History = new History(this);
  #feed = new Feed(this.id);
  #wasWhole = false;
  #resumes = 0;
  #snapshots = 0;
  #due = false;

  constructor(id: string, host: ConversationHost) {
    super(id);
    this.host = host;
  }

  get feed(): Feed {
    return this.#feed;
  }

  /** The feed has been complete, so it is worth showing while it is not live. */
  get wasWhole(): boolean {
    return this.#wasWhole;
  }

  /** How often it was resumed. A prompt can enter and leave the queue unseen between two resumes. */
  get resumes(): number {
    return this.#resumes;
  }

  /** The last resume that has been followed by its snapshot of the queue. */
  get snapshots(): number {
    return this.#snapshots;
  }

  get dialect(): Dialect {
    return this.host.engine.dialect;
  }

  get root(): Conversation {
    const { sessions } = this.host.engine;
    return sessions.get(sessions.rootIdOf(this.id)) ?? this;
  }

  get isOpening(): boolean {
    return this.phase === "opening" && this.host.engine.connection.peer !== undefined;
  }

  get isLive(): boolean {
    return this.phase === "open" && this.host.engine.openPeer !== undefined;
  }

  /** It is live, and the snapshot that follows a resume has told what is queued. */
  get isCaughtUp(): boolean {
    return this.isLive && this.#snapshots === this.#resumes;
  }

  get isWriter(): boolean {
    return this.isLive && this.writer.name === "writing";
  }

  /** It only reads, and will go on so until its user acts. */
  get isReader(): boolean {
    const { name } = this.writer;
    const decided = name === "unknown" && !this.dialect.tellsVacancy;
    return this.isLive && (name === "reading" || name === "vacant" || decided);
  }

  /** The commands that the server has not answered. They keep the connection open. */
  get unanswered(): UserCommand[] {
    return this.outbox.items.filter(isUnanswered).map(({ command }) => command);
  }

  get pending(): PendingAction[] {
    return this.outbox.items.filter(isUnanswered).flatMap(({ command: { id, action }, sent }) => {
      const status = sent ? "sending" : "held";
      return action ? { ...action, commandId: id, sessionId: this.id, status } : [];
    });
  }

  /** Takes back a prompt that has not been accepted, or an action that has not been sent. */
  discard(commandId: string): void {
    const item = this.outbox.get(commandId);
    if (this.prompts.discard(commandId) || !item?.command.action || item.sent) return;
    this.outbox.move(commandId, "gone");
    item.command.takenBack?.();
    this.changed();
  }

  submit(command: UserCommand): void {
    const { connection } = this.host.engine;
    if (connection.status === "failed") connection.retryNow();
    this.outbox.add(command);
    this.changed();
  }

  showFailure(error: TantraAcpError, noticeId?: string): void {
    const { code, message, reason = message } = error;
    this.notices.add({ level: "error", code, message: reason }, noticeId);
    this.changed();
    this.host.report(error);
  }

  /** Fails the commands that wait for something that is not coming. A prompt goes on waiting. */
  giveUp(error: TantraAcpError, which: (command: UserCommand) => boolean): void {
    for (const { command, stage, sent } of this.outbox.items) {
      if (stage === "waiting" && command.kind !== "prompt" && which(command))
        this.outbox.move(command.id, command.refused(error, sent));
    }
  }

  changed(): void {
    if (!this.#due) queueMicrotask(() => this.advance());
    this.#due = true;
  }

  /** Runs once for a burst of changes, and before any snapshot is taken. */
  advance(): void {
    if (!this.#due) return;
    this.#due = false;
    const { connection, openPeer: peer } = this.host.engine;
    if (connection.status === "failed")
      this.giveUp(connection.state.error!, ({ expires }) => expires === true);
    for (const { command, stage } of this.outbox.items) {
      const next = command.review?.(stage);
      if (next) this.outbox.move(command.id, next);
    }
    this.prompts.withdrawDiscarded();
    this.asks.advance();
    if (peer && this.isLive) this.history.advance(peer);
    if (peer && this.isLive && this.root === this) claimIfDue(this, peer);
    if (peer && this.isLive) this.clientTools.advance(peer);
    if (peer && this.isWriter) this.prompts.repeatShown(peer);
    for (const item of this.outbox.due(this.dialect.holdsPrompts)) {
      const allowed = !item.command.needsWriter || this.isWriter;
      if (peer && allowed && (item.command.isReady?.() ?? true)) this.dispatch(item, peer);
    }
    this.host.changed();
  }

  receive(sessionId: string, update: SessionUpdate): void {
    const kind = update.sessionUpdate;
    if (kind === "_tantra_acp_replay") {
      this.history.hearBatch(update);
      for (const inner of listOf(update.updates)) this.receive(sessionId, inner);
      return this.changed();
    }
    if (this.history.withholds(update)) {
      this.feed.plan.hear(update);
      return this.root.asks.reviseCalls(update);
    }
    const { feed } = kind === "subagent_update" ? this.root : this;
    const entryId = feed.fold(update, sessionId);
    // A chunk changes its entry and nothing else, which keeps streaming cheap.
    if (entryId === undefined || !kind.endsWith("_chunk")) {
      if (kind === "_tantra_queue_update") this.#snapshots = this.#resumes;
      if (kind === "_tantra_acp_writer") this.moveWriter(update.held ? "held" : "free");
      this.notices.hear(update, !this.#wasWhole);
      this.root.asks.hear(sessionId, update);
      this.clientTools.hear(update);
      this.root.changed();
      this.changed();
    }
    this.host.heard(sessionId, update, entryId);
  }

  /** Options come in the results of requests, and in updates only when another client sets them. */
  learnOptions({ configOptions }: ResumeResult): void {
    if (configOptions) this.#feed.fold({ sessionUpdate: "config_option_update", configOptions });
  }

  reset(): true {
    this.#feed = new Feed(this.id);
    this.#wasWhole = false;
    this.history.reset();
    this.changed();
    return true;
  }

  connectionChanged(lostSocket: boolean): void {
    if (lostSocket) this.moveWriter("detached");
    this.changed();
  }

  /** Opens it, from its start unless it is open already. The connection must be open. */
  load(mode: "read" | "write" = "read"): void {
    const { lifecycle, openPeer: peer } = this.host.engine;
    if (!this.subscription) this.reset();
    lifecycle.resume(peer!, this.id, mode).catch((error: TantraAcpError) => {
      if (error.code !== "closed" && error.code !== "not_found") this.showFailure(error, "opening");
    });
  }

  override resumed(writes: boolean, result: ResumeResult): void {
    super.resumed(writes, result);
    this.#wasWhole = true;
    this.#resumes++;
    this.notices.retract("opening");
    this.asks.resumed();
    this.clientTools.resumed();
    this.forks.restore();
    this.learnOptions(result);
  }

  override end(ending: Ending): void {
    super.end(ending);
    if (ending === "refused") {
      setTimeout(
        () => this.phase === "refused" && this.#allowReopening(),
        this.host.timing.settleMs,
      );
    } else {
      this.asks.clear();
      this.clientTools.clear();
      this.reset();
    }
    this.changed();
  }

  #allowReopening(): void {
    super.end("closed");
    this.changed();
  }
}
