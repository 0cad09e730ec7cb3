import { listOf, type ContentBlock, type ResumeResult, type SessionUpdate } from "#protocol";
import type { Dialect } from "../connection/dialect.js";
import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import type { Engine } from "../session/engine.js";
import { isUnanswered, type Command, type Pending, type Stage } from "../session/outbox.js";
import { Session, type Ending } from "../session/session.js";
import { Feed } from "./feed.js";
import { Notices, type Notes } from "./notices.js";
import type { CoreAction, CoreSessionState } from "./types.js";

/** Something that a user has done in a conversation, until it has taken effect. */
export interface UserCommand extends Command {
  /** It needs the session open. The rest need only a connection. */
  readonly needsSession?: boolean;
  /** It needs the session open, and this tab as its writer. */
  readonly needsWriter?: boolean;
  /** It takes the writer whenever it could go. Other commands buy one claim, when they are made. */
  readonly insists?: boolean;
  /** How it shows in `pending`. A feature has kinds of its own. */
  readonly action?: CoreAction | { kind: string };
  /** The JSON from which the next page makes it again. Without that, it ends with this page. */
  readonly saved?: object;
  /** False while it cannot tell what to send. */
  isReady?(): boolean;
  /** Compares it with what the session shows now, and gives its next stage if that has changed. */
  review?(stage: Stage): Stage | undefined;
  /** Hears that this page will not send it: its user took it back, or the store has closed. */
  abandoned?(error: TantraAcpError): void;
}

/** A command as it waits out a reload. */
export interface SavedCommand {
  sessionId: string;
  commandId: string;
  /** The first two releases stored only prompts, and no kind. */
  kind?: string;
  /** It has been on the wire, so the server may have it. */
  sent?: boolean;
}

/** What is kept for each session beside its transcript: its asks, or the state of a feature. */
export interface SessionPart {
  /** Sees each update before the transcript does. Returning true keeps it out of the transcript. */
  hear?(update: SessionUpdate, sessionId: string): boolean | void;
  /** Called between each replay and the live updates. */
  resumed?(): void;
  /** The transcript has been emptied, because the session replays or has closed. */
  reset?(): void;
  /** Does what has become due, once for each burst of changes. */
  advance?(): void;
  /** The sessions that must stay open for it, though no component shows them. */
  readonly keepsOpen?: readonly string[];
  /** Its fields of the session's state. */
  readonly state?: object;
}

export type PartClass<Part extends SessionPart = SessionPart> = new (session: Conversation) => Part;

/** Looks after the blocks of a prompt that stand for something which is not ready to be sent. */
export interface Attachments {
  /** Starts on what a user has given, and returns the block that the prompt holds for it. */
  attach(this: void, given: File | ContentBlock): ContentBlock;
  /** The blocks to send, or why there will be none. Nothing while one is still on its way. */
  resolve(content: ContentBlock[]): ContentBlock[] | TantraAcpError | undefined;
  /** Tries again whatever has failed. */
  retry(content: ContentBlock[]): void;
  /** No command needs these blocks any more. With `discard`, nor does the server. */
  release(content: ContentBlock[], discard: boolean): void;
}

/** What conversations need of the store around them. */
export interface ConversationHost {
  readonly engine: Engine<Conversation>;
  readonly timing: { settleMs: number; answerMs: number };
  readonly attachments: Attachments;
  readonly notes: Notes;
  readonly newPromptId: () => string;
  /** Keeps a command through a reload. With no command, it forgets that id. */
  save(commandId: string, command?: SavedCommand): void;
  /** What a session shows until its agent says otherwise. */
  offers(): Pick<CoreSessionState, "commands" | "suggestions">;
  pageIsHidden(): boolean;
  /** An update was folded in. `entryId` is that of the entry that it is about. */
  heard(update: SessionUpdate, entryId: string | undefined): void;
  /** More has changed in a conversation than the text of an entry. */
  changed(): void;
  /** Calls back once the changes so far are in the store's state. */
  afterPublishing(callback: () => void): void;
  readonly report: (error: Error) => void;
}

/**
 * A session as a page shows it: a transcript, an outbox, and the parts that have been plugged in.
 * Frames, acts and timers each change something and call `changed`; then `advance` does what is due.
 */
export class Conversation extends Session<UserCommand> {
  readonly host: ConversationHost;
  readonly notices: Notices;
  feed = new Feed(this.id);
  /** The feed has been complete, so it is worth showing while it is not live. */
  wasWhole = false;
  /** How often it was resumed. A prompt can enter and leave the queue unseen between two resumes. */
  resumes = 0;
  /** The last resume that has been followed by the server's snapshot of the queue. */
  snapshots = 0;
  readonly #parts = new Map<PartClass, SessionPart>();
  #due = false;

  constructor(id: string, host: ConversationHost) {
    super(id);
    this.host = host;
    this.notices = new Notices(id, host.notes);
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
    return this.isLive && this.snapshots === this.resumes;
  }

  get isWriter(): boolean {
    return this.isLive && this.writer.name === "writing";
  }

  /** It only reads, and will go on so until its user acts. */
  get isReader(): boolean {
    const { name } = this.writer;
    const decided = name === "unknown" && !this.dialect.extensions;
    return this.isLive && (name === "reading" || name === "vacant" || decided);
  }

  /** The commands that the server has not answered. They keep the connection open. */
  get unanswered(): UserCommand[] {
    return this.outbox.items.filter(isUnanswered).map(({ command }) => command);
  }

  get pending(): CoreSessionState["pending"] {
    return this.outbox.items.filter(isUnanswered).flatMap(({ command: { id, action }, sent }) => {
      const status = sent ? "sending" : "held";
      return action ? { ...action, commandId: id, sessionId: this.id, status } : [];
    });
  }

  /** The fields that its parts add to the session's state. */
  get state(): Partial<CoreSessionState> {
    return Object.assign({}, ...Array.from(this.#parts.values(), (part) => part.state));
  }

  /** The sessions that must stay open for its commands and its parts. */
  get keepsOpen(): string[] {
    const ids = [...this.#parts.values()].flatMap((part) => part.keepsOpen ?? []);
    const busy = this.unanswered.some((each) => each.needsSession ?? each.needsWriter);
    return busy ? [this.id, ...ids] : ids;
  }

  /** This session's one part of a class, which is plugged in at the first call. */
  part<Part extends SessionPart>(Class: PartClass<Part>): Part {
    if (!this.#parts.has(Class)) this.#parts.set(Class, new Class(this));
    return this.#parts.get(Class) as Part;
  }

  /** Takes a user's act. */
  submit(command: UserCommand): void {
    const { connection } = this.host.engine;
    if (connection.status === "failed") connection.retryNow();
    this.outbox.add(command);
    this.changed();
  }

  /** Saves a command until the server has it, or forgets it. */
  override moved({ command, stage, sent }: Pending<UserCommand>): void {
    const { id: commandId, kind, saved } = command;
    const unsent = stage === "waiting" || stage === "sending" || stage === "failed";
    if (saved && unsent)
      this.host.save(commandId, { ...saved, kind, sessionId: this.id, commandId, sent });
    else this.host.save(commandId);
  }

  showFailure(error: TantraAcpError, noticeId?: string): void {
    const { code, message, reason = message } = error;
    this.notices.add({ level: "error", code, message: reason }, noticeId);
    this.changed();
    this.host.report(error);
  }

  /** Tells the user that an act has not had its effect. */
  warn(code: string, message: string, noticeId?: string, description?: string): "gone" {
    const notice = { level: "warning", code, message } as const;
    this.notices.add(description ? { ...notice, description } : notice, noticeId);
    this.host.changed();
    return "gone";
  }

  changed(): void {
    if (!this.#due) queueMicrotask(() => this.advance());
    this.#due = true;
  }

  /** Runs once for a burst of changes, and before any snapshot is taken. */
  advance(): void {
    if (!this.#due) return;
    this.#due = false;
    const { openPeer: peer } = this.host.engine;
    for (const part of this.#parts.values()) part.advance?.();
    for (const { command } of this.outbox.items) {
      // A review can move another command.
      const stage = this.outbox.get(command.id)?.stage;
      const next = stage && command.review?.(stage);
      if (next) this.outbox.move(command.id, next);
    }
    if (peer && this.isLive && this.root === this) this.#claimIfDue(peer);
    for (const item of this.outbox.due()) {
      const allowed = !item.command.needsWriter || this.isWriter;
      if (peer && allowed && isReady(item.command)) this.dispatch(item, peer);
    }
    this.host.changed();
  }

  receive(sessionId: string, update: SessionUpdate): void {
    for (const part of this.#parts.values()) if (part.hear?.(update, sessionId)) return;
    const kind = update.sessionUpdate;
    if (kind === "_tantra_acp_replay") {
      for (const inner of listOf(update.updates)) this.receive(sessionId, inner);
      return this.changed();
    }
    const { feed } = kind === "subagent_update" ? this.root : this;
    const entryId = feed.fold(update, sessionId);
    // A chunk changes its entry and nothing else, which keeps streaming cheap.
    if (entryId === undefined || !kind.endsWith("_chunk")) {
      if (kind === "_tantra_queue_update") this.snapshots = this.resumes;
      if (kind === "_tantra_acp_writer") this.moveWriter(update.held ? "held" : "free");
      this.notices.hear(update, !this.wasWhole);
      this.root.changed();
      this.changed();
    }
    this.host.heard(update, entryId);
  }

  /** Options come in the results of requests, and in updates only when another client sets them. */
  learnOptions({ configOptions }: ResumeResult): void {
    if (configOptions) this.feed.fold({ sessionUpdate: "config_option_update", configOptions });
  }

  reset(): true {
    this.feed = new Feed(this.id);
    this.wasWhole = false;
    for (const part of this.#parts.values()) part.reset?.();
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
    this.wasWhole = true;
    this.resumes++;
    // A deploy may have changed the agent. The snapshot that follows tells.
    this.feed.steerable = false;
    this.notices.retract("opening");
    for (const part of this.#parts.values()) part.resumed?.();
    this.learnOptions(result);
  }

  override end(ending: Ending): void {
    super.end(ending);
    const allowReopening = (): void => {
      if (this.phase === "refused") super.end("closed");
      this.changed();
    };
    if (ending === "refused") setTimeout(allowReopening, this.host.timing.settleMs);
    else this.reset();
    this.changed();
  }

  /** Takes the writer if a user's act has bought a claim, or if the writer may be free. */
  #claimIfDue(peer: Peer): void {
    const { name } = this.writer;
    if (name === "writing" || name === "claiming") return;
    const insists = this.outbox.items.some(
      ({ command, stage }) => stage === "waiting" && command.insists && isReady(command),
    );
    // A reader in a background tab leaves a free writer to the tab that the user is looking at.
    const inUse =
      !this.host.pageIsHidden() || this.wroteLast || this.unanswered.some((it) => it.needsWriter);
    if (name === "wanted" || insists) void this.#claim(peer, false);
    else if (name === "vacant" && this.dialect.extensions && inUse) void this.#claim(peer, true);
  }

  async #claim(peer: Peer, conditional: boolean): Promise<void> {
    const { engine, timing } = this.host;
    const wasWanted = this.writer.name === "wanted";
    this.moveWriter("claim");
    try {
      if (await engine.lifecycle.claim(peer, this, conditional)) return;
      this.wroteLast = false;
      this.moveWriter("declined");
    } catch (cause) {
      const error = cause as TantraAcpError;
      this.moveWriter("declined");
      if (error.code === "unavailable") setTimeout(() => this.moveWriter("free"), timing.settleMs);
      else if (error.code !== "closed") this.wroteLast = false;
      if (conditional) return;
      if (error.code === "closed") return wasWanted ? this.moveWriter("want") : undefined;
      // They would claim again at once, and be refused again.
      for (const { command, stage, sent } of this.outbox.items) {
        if (stage === "waiting" && command.insists)
          this.outbox.move(command.id, command.refused(error, sent));
      }
      this.showFailure(error);
    }
  }
}

function isReady(command: UserCommand): boolean {
  return command.isReady?.() ?? true;
}
