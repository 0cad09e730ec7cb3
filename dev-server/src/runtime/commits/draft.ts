import { answerableAsks, type AskChanges } from "../../journal/ask-index.js";
import { EVENT_VERSION } from "../../journal/events.js";
import type { EventOf, JournalEvent, LoggedEvent } from "../../journal/events.js";
import type { FileHold } from "../../journal/files.js";
import { advanceHeader, type OpenTurn, type SessionHeader } from "../../journal/header.js";
import { isChunk, outlineKeyOf, pagedOutline } from "../../journal/outline.js";
import type {
  CommandRecord,
  Commit,
  JournalCopy,
  TreeReader,
  TreeRecord,
} from "../../journal/store.js";
import { fingerprint } from "../../support/ids.js";
import { activityAfter, listedPartsOf, readThrough, type Listed } from "./activity.js";
import { CommandConflictError, SessionNotFoundError } from "../errors.js";

export const PAGE_SIZE = 512;
export const PAGE_BYTES = 256 * 1024;

type ReadPage = (afterSeq: number, limit: number, maxBytes: number) => Promise<LoggedEvent[]>;

/** The events after `afterSeq`, up to `toSeq`, a page at a time. */
export async function* pagedEvents(
  read: ReadPage,
  afterSeq: number,
  toSeq = Infinity,
): AsyncGenerator<LoggedEvent> {
  for (let seq = afterSeq; seq < toSeq;) {
    const page = await read(seq, Math.min(PAGE_SIZE, toSeq - seq), PAGE_BYTES);
    if (page.length === 0) return;
    yield* page;
    seq += page.length;
  }
}

const REPORTED = [
  "ask_raised",
  "ask_answered",
  "ask_withdrawn",
  "tool_call_completed",
  "turn_completed",
  "turn_failed",
  "turn_cancelled",
  "turn_interrupted",
] as const;
const IS_REPORTED = new Set<string>(REPORTED);

/** An event that `onEvent` hears of, and the turn that it belongs to. */
export interface Milestone {
  session: SessionHeader;
  turn: OpenTurn | null;
  logged: LoggedEvent & { event: EventOf<(typeof REPORTED)[number]> };
}

/** A commit in the making, on a locked tree. It keeps each header in step with its events. */
export class Draft {
  /** Empty unless the tree is `reported`. */
  readonly milestones: Milestone[] = [];
  readonly #reader: TreeReader;
  readonly #now: string;
  readonly #loaded = new Map<string, SessionHeader>();
  readonly #before = new Map<string, Listed>();
  readonly #asksBefore = new Map<string, string[]>();
  readonly #changed = new Set<SessionHeader>();
  readonly #events: LoggedEvent[] = [];
  readonly #chunks = new Set<LoggedEvent>();
  readonly #copies: JournalCopy[] = [];
  readonly #commands: CommandRecord[] = [];
  readonly #files: FileHold[] = [];
  #tree: TreeRecord;
  #treeChanged = false;
  #read = false;
  #isPast = false;

  constructor(reader: TreeReader, tree: TreeRecord, now: Date) {
    this.#reader = reader;
    this.#tree = { ...tree, revision: tree.revision + 1 };
    this.#now = now.toISOString();
  }

  get tree(): Readonly<TreeRecord> {
    return this.#tree;
  }

  /** The record as the store has it once this draft is committed. */
  get storedTree(): TreeRecord {
    return this.toCommit()?.tree ?? this.#reader.tree!;
  }

  get now(): string {
    return this.#now;
  }

  /** Whether there is anything to store. */
  get changed(): boolean {
    return this.#treeChanged || this.#changed.size + this.#commands.length + this.#files.length > 0;
  }

  async find(sessionId: string): Promise<SessionHeader | undefined> {
    const header = this.#loaded.get(sessionId) ?? (await this.#reader.header(sessionId));
    return header?.rootId === this.#tree.rootId ? this.#adopt(header) : undefined;
  }

  async session(sessionId: string): Promise<SessionHeader> {
    const header = await this.find(sessionId);
    if (!header) throw new SessionNotFoundError(sessionId);
    return header;
  }

  root(): Promise<SessionHeader> {
    return this.session(this.#tree.rootId);
  }

  async sessions(): Promise<SessionHeader[]> {
    return (await this.#reader.headers()).map((header) => this.#adopt(header));
  }

  /** What was stored before this draft. */
  events(sessionId: string, afterSeq: number): AsyncGenerator<LoggedEvent> {
    return pagedEvents((...range) => this.#reader.events(sessionId, ...range), afterSeq);
  }

  async event(sessionId: string, seq: number): Promise<JournalEvent | undefined> {
    const [logged] = await this.#reader.events(sessionId, seq - 1, 1);
    return (logged ?? this.#events.find((it) => it.sessionId === sessionId && it.seq === seq))
      ?.event;
  }

  /** The events of one topic up to `toSeq`, this draft's included. It reads `limit` at a time. */
  async *outline(
    sessionId: string,
    topic: string,
    toSeq: number,
    { afterSeq = 0, limit = PAGE_SIZE } = {},
  ): AsyncGenerator<LoggedEvent> {
    const query = { afterSeq, toSeq, topics: [topic], limit, maxBytes: PAGE_BYTES };
    yield* pagedOutline((page) => this.#reader.outline(sessionId, page), query);
    yield* this.#events.filter(
      (it) =>
        it.sessionId === sessionId &&
        it.seq > afterSeq &&
        it.seq <= toSeq &&
        outlineKeyOf(it.event).topic === topic,
    );
  }

  isAlive(workerId: string): Promise<boolean> {
    return this.#reader.isAlive(workerId);
  }

  async hasCommand(commandId: string): Promise<boolean> {
    return (await this.#reader.command(commandId)) !== undefined;
  }

  /** Uses up a command id. False if it was used for the same content, which is then a retry. */
  async admit(commandId: string, content: unknown): Promise<boolean> {
    const command = { commandId, fingerprint: fingerprint(content) };
    const earlier = await this.#reader.command(commandId);
    if (!earlier) this.#commands.push(command);
    else if (earlier.fingerprint !== command.fingerprint) throw new CommandConflictError(commandId);
    return !earlier;
  }

  create(header: SessionHeader): void {
    const { agent, parentId } = this.#adopt(header);
    this.append(header, { type: "session_created", agent, parentId });
  }

  /** Returns the event's seq. */
  append(header: SessionHeader, event: JournalEvent): number {
    this.update(header, {});
    const chunk = isChunk(event, (topic) => header.turn?.open[topic] !== undefined);
    const turn = event.late ? null : header.turn;
    advanceHeader(header, event);
    const { id: sessionId, lastSeq: seq } = header;
    const logged = { sessionId, seq, version: EVENT_VERSION, at: this.#now, event };
    this.#events.push(logged);
    if (chunk) this.#chunks.add(logged);
    else if (this.#tree.reported && IS_REPORTED.has(event.type))
      this.milestones.push({ session: header, turn, logged: logged as Milestone["logged"] });
    return seq;
  }

  /** Adds events that happened at other times, in a tree that was just created. Nobody finds them unread. */
  appendPast(header: SessionHeader, past: Pick<LoggedEvent, "at" | "event">[]): void {
    for (const { at, event } of past) {
      this.append(header, event);
      Object.assign(this.#events.at(-1)!, { at });
    }
    this.#isPast = true;
  }

  /** Has the store copy events into a session that was just created. `result` is its header after them. */
  copyJournal(header: SessionHeader, copy: JournalCopy, result: SessionHeader): void {
    this.update(header, result);
    this.#copies.push(copy);
  }

  update(header: SessionHeader, changes: Partial<SessionHeader>): void {
    Object.assign(header, changes);
    header.revision = this.#tree.revision;
    header.updatedAt = this.#now;
    this.#changed.add(header);
  }

  /** The session keeps these stored files, and its readers may read them. The caller vouches for that. */
  holdFiles(sessionId: string, fileIds: string[]): void {
    for (const fileId of fileIds) this.#files.push({ sessionId, fileId });
  }

  updateTree(changes: Partial<Pick<TreeRecord, "writer" | "lease" | "deleted">>): void {
    this.#tree = { ...this.#tree, ...changes };
    this.#treeChanged = true;
  }

  /** Notes that a reader has seen the tree as it was at `revision`. */
  markRead(reader: string, revision: number): void {
    const activity = this.#tree.activity && readThrough(this.#tree.activity, reader, revision);
    if (!activity) return;
    this.#tree = { ...this.#tree, activity };
    this.#treeChanged = this.#read = true;
  }

  toCommit(): Commit | undefined {
    if (!this.changed) return undefined;
    const headers = [...this.#changed];
    const asks = this.#askChanges();
    const { activity, listing } = activityAfter(this.#tree, {
      headers: headers.map((header) => [header, this.#before.get(header.id) ?? header]),
      events: this.#isPast ? this.#events.slice(0, 1) : this.#events,
      read: this.#read,
      asked: asks !== undefined,
      at: this.#now,
    });
    return {
      tree: { ...this.#tree, activity },
      listing,
      asks,
      headers,
      events: this.#events,
      chunks: this.#chunks,
      copies: this.#copies,
      commands: this.#commands,
      files: this.#files,
    };
  }

  #askChanges(): AskChanges | undefined {
    const { rootId } = this.#tree;
    const pending = new Set([...this.#changed].flatMap(askIdsOf));
    const endedIds = [...this.#changed]
      .flatMap(({ id }) => this.#asksBefore.get(id) ?? [])
      .filter((askId) => !pending.has(askId));
    const raised = this.#events.flatMap(({ sessionId, seq, event }) => {
      if (event.type !== "ask_raised" || !pending.has(event.askId)) return [];
      const { askId, expiresAt } = event;
      return { askId, rootId, sessionId, seq, raisedAt: this.#now, expiresAt };
    });
    return raised.length + endedIds.length > 0 ? { raised, endedIds } : undefined;
  }

  #adopt(header: SessionHeader): SessionHeader {
    const known = this.#loaded.get(header.id);
    if (known) return known;
    this.#loaded.set(header.id, header);
    this.#before.set(header.id, listedPartsOf(header));
    this.#asksBefore.set(header.id, askIdsOf(header));
    return header;
  }
}

function askIdsOf(header: SessionHeader): string[] {
  return answerableAsks(header).map(({ askId }) => askId);
}
