import type { Cursor, QueuedPrompt, SessionUpdate } from "#protocol";
import { notificationFrame } from "#rpc";
import { SessionNotFoundError, type LoggedEvent, type Runtime } from "../../runtime/index.js";
import { burstsOf } from "./bursts.js";
import { project } from "./project.js";
import type { SeenEvent, Sight } from "./sight.js";

const PAGE_EVENTS = 512;

/** What a client asked for in `initialize`. Each includes the one before. */
export type Dialect = "plain" | "profile" | "extended";

export interface PageUpdate extends Cursor {
  update: SessionUpdate;
  frame: string;
}

export type QueueChange = { queued: QueuedPrompt } | { dequeued: string };

export type PageItem = PageUpdate | QueueChange;

export interface Page {
  items: PageItem[];
  /** The frames of all its updates. Connections send these very arrays, so transports can share work. */
  bursts: string[][];
  hasLandmark: boolean;
  lastSeq: number;
}

/** Whether a connection may have to act on an item, beyond passing it on. */
export function isLandmark(item: PageItem): boolean {
  if (!("update" in item)) return true;
  const kind = item.update.sessionUpdate;
  return kind === "state_update" || kind === "subagent_update";
}

export function updateFrame(sessionId: string, update: SessionUpdate): string {
  return notificationFrame("session/update", { sessionId, update });
}

export function queuedPromptOf(seen: SeenEvent | undefined): QueuedPrompt | undefined {
  if (seen?.event.type !== "input_queued" || seen.input?.from !== "user") return undefined;
  const { content, submittedBy } = seen.input;
  return { commandId: seen.event.commandId, content, submittedBy };
}

/**
 * Reads stretches of journals as frames. Connections that keep up all want the same stretch
 * at the same moment, so it is read, projected and serialised once for all of them.
 */
export class Pages {
  readonly #runtime: Runtime;
  readonly #sight: Sight;
  readonly #building = new Map<string, Promise<Page>>();

  constructor(runtime: Runtime, sight: Sight) {
    this.#runtime = runtime;
    this.#sight = sight;
  }

  /** The next page after `afterSeq`, reaching `toSeq` at most. */
  read(sessionId: string, afterSeq: number, toSeq: number, dialect: Dialect): Promise<Page> {
    const count = Math.min(PAGE_EVENTS, toSeq - afterSeq);
    const key = `${sessionId} ${afterSeq} ${count} ${dialect}`;
    let page = this.#building.get(key);
    if (!page) {
      page = this.#build(sessionId, afterSeq, count, dialect).finally(() =>
        this.#building.delete(key),
      );
      this.#building.set(key, page);
    }
    return page;
  }

  async #build(
    sessionId: string,
    afterSeq: number,
    count: number,
    dialect: Dialect,
  ): Promise<Page> {
    const events = await this.#runtime.readEvents(sessionId, afterSeq, count);
    if (events.length < count) throw new SessionNotFoundError(sessionId);
    const items: PageItem[] = [];
    const frames: string[] = [];
    for (const logged of events) {
      const seen = this.#sight.passes(logged) ? logged : await this.#sight.see(logged);
      for (const update of seen ? updatesOf(seen, dialect) : []) {
        items.push(update);
        frames.push(update.frame);
      }
      const change = queueChangeOf(logged, seen);
      if (change) items.push(change);
    }
    const bursts = [...burstsOf(frames)];
    return { items, bursts, hasLandmark: items.some(isLandmark), lastSeq: afterSeq + count };
  }
}

function updatesOf(seen: SeenEvent, dialect: Dialect): PageUpdate[] {
  const { sessionId, seq, event } = seen;
  const updates: PageUpdate[] = [];
  project(seen).forEach((bare, index) => {
    if (!bare) return;
    let update = bare;
    if (dialect !== "plain") {
      const tantra = { ...bare._meta?.tantra, cursor: `${seq}.${index}` };
      const signed = dialect === "extended" && event.author !== undefined;
      const _meta = signed ? { tantra, "tantra-acp": { author: event.author } } : { tantra };
      update = Object.assign({}, bare, { _meta });
    }
    updates.push({ seq, index, update, frame: updateFrame(sessionId, update) });
  });
  return updates;
}

/** A prompt leaves the queue even when `view` hides the event that says so. */
function queueChangeOf(
  { event }: LoggedEvent,
  seen: SeenEvent | undefined,
): QueueChange | undefined {
  if (event.type === "turn_started") return { dequeued: event.turnId };
  if (event.type === "input_withdrawn") return { dequeued: event.commandId };
  const queued = queuedPromptOf(seen);
  return queued && { queued };
}
