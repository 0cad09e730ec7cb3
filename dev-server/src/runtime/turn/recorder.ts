import type { JournalEvent } from "../../journal/events.js";
import type { SessionHeader } from "../../journal/header.js";
import { entryTopicOf, isDelta } from "../../journal/outline.js";
import type { SessionRef, TreeChange } from "../../journal/store.js";
import { deferred, nextTask } from "../../support/timing.js";
import { PAGE_BYTES, PAGE_SIZE, type Draft } from "../commits/draft.js";
import { sizeOf } from "../limits.js";
import type { Worker } from "../workers/worker.js";

const READY = Promise.resolve();
/** A commit is copied several times on its way to the store, so a large backlog goes in parts. */
const COMMIT_CHARACTERS = 2 * 1024 * 1024;

type Work<T> = (draft: Draft, session: SessionHeader) => Promise<T>;

interface TurnRef extends SessionRef {
  turnId: string;
}

/**
 * Writes one turn's events in order. What arrives in one task, or during a commit, shares a commit.
 * Chunks that continue a message may also wait for the worker's pacer, but nothing else does.
 */
export class Recorder {
  readonly #worker: Worker;
  readonly #turn: TurnRef;
  readonly #onFailure: (error: unknown) => void;
  /** Parts that have reached the size of a commit, and wait ahead of `#buffer`. */
  #fullParts: JournalEvent[][] = [];
  #buffer: JournalEvent[] = [];
  #characters = 0;
  /** The message that the last event was a delta of. */
  #topic: string | undefined;
  /** Set while the buffer has only chunks that the pacer holds back. Resolves when they are due. */
  #hold: Promise<void> | undefined;
  /** Ends the wait for that. */
  #hurry: (() => void) | undefined;
  /** The tree and this session, as they were last seen. */
  #seen: TreeChange | undefined;
  #draining = false;
  #nextDrain: Promise<unknown> = READY;
  #failure: { error: unknown } | undefined;

  constructor(worker: Worker, turn: TurnRef, onFailure: (error: unknown) => void) {
    this.#worker = worker;
    this.#turn = turn;
    this.#onFailure = onFailure;
  }

  /** Resolves at once, unless a full page is waiting for the store. Never rejects. */
  write(events: JournalEvent[]): Promise<void> {
    if (this.#failure) return READY;
    for (const event of events) this.#add(event);
    if (!this.#draining) void this.#drain();
    else if (!this.#hold) this.#hurry?.();
    return this.#full ? this.#room() : READY;
  }

  /** Runs `work` in one commit with what is buffered. If that fails, nothing more is written. */
  async commit<T>(work: Work<T>): Promise<T> {
    const result = await this.#commit(work);
    // A local store never waits, so an agent that polls in a loop would let nothing else run.
    await nextTask();
    return result;
  }

  /** Takes note of a change of the tree. It must be told of all that follow. */
  observe({ tree, headers }: TreeChange): void {
    if (tree.revision <= (this.#seen?.tree.revision ?? 0)) return;
    const session = headers.find(({ id }) => id === this.#turn.sessionId) ?? this.#seen?.headers[0];
    if (session) this.#seen = { tree, headers: [session] };
  }

  get #full(): boolean {
    const { length } = this.#buffer;
    return (
      length >= PAGE_SIZE || this.#characters >= COMMIT_CHARACTERS || this.#fullParts.length > 0
    );
  }

  #add(event: JournalEvent): void {
    if (this.#characters >= COMMIT_CHARACTERS) {
      this.#fullParts.push(this.#buffer);
      [this.#buffer, this.#characters] = [[], 0];
    }
    const topic = isDelta(event) ? entryTopicOf(event) : undefined;
    const continues = topic !== undefined && topic === this.#topic;
    this.#topic = topic;
    this.#buffer.push(event);
    this.#characters += sizeOf(event);
    if (!continues || this.#full) this.#hold = undefined;
    else if (this.#buffer.length === 1) this.#hold = this.#worker.pacer?.hold(this.#turn.sessionId);
  }

  #commit<T>(work: Work<T>, streamed = false): Promise<T> {
    const [parts, last] = [this.#fullParts, this.#buffer];
    [this.#fullParts, this.#buffer, this.#characters, this.#hold] = [[], [], 0, undefined];
    // The worker keeps them in order, and after one has failed the others fail too.
    for (const part of parts) this.#store(part, async () => {}).catch(() => {});
    return this.#store(last, work, streamed);
  }

  async #store<T>(events: JournalEvent[], work: Work<T>, streamed = false): Promise<T> {
    let drafted!: { draft: Draft; session: SessionHeader };
    const plan = async (draft: Draft): Promise<T> => {
      if (this.#failure) throw this.#failure.error;
      const session = await draft.session(this.#turn.sessionId);
      // What raced the commit that ended the turn is already in its final text.
      const open = session.turn?.id === this.#turn.turnId;
      const kept = events.filter((event) => open || event.late);
      for (const event of kept) draft.append(session, event);
      if (session.parentId !== null) await passWarningsToRoot(draft, session, kept);
      drafted = { draft, session };
      return work(draft, session);
    };
    try {
      const seen = streamed ? () => this.#seen : undefined;
      const result = await this.#worker.commit(this.#turn.rootId, plan, seen);
      // The next chunk should not have to wait until the tree's feed has read this commit back.
      const { draft, session } = drafted;
      if (streamed || !draft.changed) this.observe({ tree: draft.storedTree, headers: [session] });
      return result;
    } catch (error) {
      if (!this.#failure) {
        this.#failure = { error };
        this.#onFailure(error);
      }
      throw error;
    }
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    while (this.#buffer.length > 0 && !this.#failure) {
      await (this.#nextDrain = this.#gather());
      this.#hurry = undefined;
      if (this.#buffer.length === 0) break;
      const streamed = this.#characters <= PAGE_BYTES && this.#buffer.every(isStreamed);
      await (this.#nextDrain = this.#commit(async () => {}, streamed).catch(() => {}));
    }
    this.#draining = false;
  }

  #gather(): Promise<void> {
    // The rest of a burst joins its first event, and an agent that never waits starves no socket.
    if (!this.#hold) return nextTask();
    const { promise: gathered, resolve } = deferred();
    void this.#hold.then(resolve);
    this.#hurry = () => {
      this.#hurry = undefined;
      void nextTask().then(resolve);
    };
    return gathered;
  }

  async #room(): Promise<void> {
    while (this.#draining && this.#full) await this.#nextDrain;
  }
}

/** Whether storing an event changes nothing but its own session's journal and header. */
function isStreamed(event: JournalEvent): boolean {
  return isDelta(event) || event.type === "memo_stored";
}

/** Repeats a child's warnings in its root, because the user may never open the child. */
async function passWarningsToRoot(
  draft: Draft,
  child: SessionHeader,
  events: JournalEvent[],
): Promise<void> {
  for (const event of events) {
    if (event.type !== "notice_raised" || event.severity === "info") continue;
    const { type, severity, body } = event;
    const title = `${child.name ?? child.agent}: ${event.title}`;
    draft.append(await draft.root(), { type, severity, title, body, targetId: child.id });
  }
}
