/** A turn's way to what its session has stored: the journal and the files. */
import type { LoggedEvent } from "../../journal/events.js";
import { isDelta, pagedOutline, type OutlineQuery } from "../../journal/outline.js";
import type { Store } from "../../journal/store.js";
import type { Turn } from "../agent.js";
import { storedFileIds } from "../attachments.js";
import { PAGE_BYTES, PAGE_SIZE, pagedEvents } from "../commits/draft.js";
import type { Files } from "../files.js";
import type { Worker } from "../workers/worker.js";
import type { TurnParts } from "./turn-parts.js";

/**
 * One session's journal as its turn reads it. A read outwaits an unavailable store, and ends
 * where the journal did at its start, so that an agent can emit as it reads.
 */
export class TurnReads {
  readonly #store: Store;
  readonly #worker: Worker;
  readonly #sessionId: string;

  constructor(store: Store, worker: Worker, sessionId: string) {
    this.#store = store;
    this.#worker = worker;
    this.#sessionId = sessionId;
  }

  async *events(afterSeq: number): AsyncGenerator<LoggedEvent> {
    yield* pagedEvents(
      (...range) =>
        this.#worker.persistently(() => this.#store.readEvents(this.#sessionId, ...range)),
      afterSeq,
      await this.#lastSeq(),
    );
  }

  /** Without the chunks, and with `topic` only the events of one call or ask. */
  async *outline(afterSeq: number, topic?: string): AsyncGenerator<LoggedEvent> {
    const range = { afterSeq, limit: PAGE_SIZE };
    const events = this.#query(
      topic === undefined
        ? { ...range, toSeq: await this.#lastSeq(), maxBytes: PAGE_BYTES }
        : { ...range, toSeq: Number.MAX_SAFE_INTEGER, topics: [topic] },
    );
    for await (const logged of events) if (!isDelta(logged.event)) yield logged;
  }

  /** Where `author` last compacted with a memo, or else 1. */
  async lastCompaction(author: string | undefined): Promise<number> {
    const range = { afterSeq: 0, toSeq: await this.#lastSeq(), newestFirst: true, limit: 1 };
    for await (const { seq, event } of this.#query({ ...range, topics: ["compaction_applied"] }))
      if ("memo" in event && event.author === author) return seq;
    return 1;
  }

  #query(whole: OutlineQuery): AsyncGenerator<LoggedEvent> {
    return pagedOutline(
      (query) => this.#worker.persistently(() => this.#store.readOutline(this.#sessionId, query)),
      whole,
    );
  }

  async #lastSeq(): Promise<number> {
    const header = await this.#worker.persistently(() => this.#store.readHeader(this.#sessionId));
    return header?.lastSeq ?? 0;
  }
}

/** A turn's way to its session's files. Both wait out a store that is unavailable. */
export function fileMethods(
  { started: { session }, recorder, signal }: TurnParts,
  files: Files,
  worker: Worker,
): Pick<Turn, "readFile" | "saveFile"> {
  return {
    readFile: (block) => worker.persistently(() => files.read(session, block)),
    async saveFile(file) {
      signal.throwIfAborted();
      const link = await worker.persistently(() => files.write(session.id, file));
      await recorder.commit(async (draft) => draft.holdFiles(session.id, storedFileIds([link])));
      return link;
    },
  };
}
