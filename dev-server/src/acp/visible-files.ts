import { blocksIn, PAGE_BYTES, PAGE_SIZE, pagedOutline, storedFileIds } from "../runtime/index.js";
import type { LoggedEvent, Runtime, SessionHeader } from "../runtime/index.js";
import { KeyedQueue } from "../support/keyed-queue.js";
import type { EventRedactor } from "./projection/event-redactor.js";

/** A download asks once for each piece, so what was found in the latest sessions is kept. */
const REMEMBERED_SESSIONS = 200;

/** Which of a session's files `view` leaves in its transcript or its queue. */
export class VisibleFiles {
  readonly #runtime: Runtime;
  readonly #redactor: EventRedactor;
  readonly #found = new Map<string, { toSeq: number; fileIds: Set<string> }>();
  readonly #scans = new KeyedQueue();

  constructor(runtime: Runtime, redactor: EventRedactor) {
    this.#runtime = runtime;
    this.#redactor = redactor;
  }

  async has(session: SessionHeader, fileId: string): Promise<boolean> {
    if (!this.#redactor.redacts) return true;
    const inTranscript = await this.#scans.run(session.id, () => this.#inTranscript(session));
    if (inTranscript.has(fileId)) return true;
    for (const { seq } of session.inbox) {
      const [queued] = await this.#runtime.readEvents(session.id, seq - 1, 1);
      if (queued && (await this.#shownIn(queued)).includes(fileId)) return true;
    }
    return false;
  }

  async #inTranscript({ id, lastSeq: toSeq }: SessionHeader): Promise<Set<string>> {
    const { toSeq: afterSeq = 0, fileIds = new Set<string>() } = this.#found.get(id) ?? {};
    const range = { afterSeq, toSeq, limit: PAGE_SIZE, maxBytes: PAGE_BYTES };
    for await (const logged of pagedOutline((page) => this.#runtime.readOutline(id, page), range)) {
      // A queued prompt shows only while it waits. After that, the start of its turn counts.
      if (logged.event.type === "input_queued") continue;
      for (const fileId of await this.#shownIn(logged)) fileIds.add(fileId);
    }
    this.#found.delete(id);
    this.#found.set(id, { toSeq: Math.max(afterSeq, toSeq), fileIds });
    if (this.#found.size > REMEMBERED_SESSIONS)
      this.#found.delete(this.#found.keys().next().value!);
    return fileIds;
  }

  async #shownIn(logged: LoggedEvent): Promise<string[]> {
    if (storedFileIds(blocksIn(logged.event)).length === 0) return [];
    const seen = await this.#redactor.see(logged);
    return seen ? storedFileIds(blocksIn(seen.event)) : [];
  }
}
