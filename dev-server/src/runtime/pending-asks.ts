/** Reads and answers the asks that are pending anywhere in a store, with no writer. */
import { v4 } from "uuid";
import type { FormValue } from "#protocol";
import { answerableAsks } from "../journal/ask-index.js";
import type { AskIndexQuery, IndexedAsk } from "../journal/ask-index.js";
import type { AskRequest, CallRef } from "../journal/events.js";
import type { SessionHeader } from "../journal/header.js";
import { callTopic, pagedOutline } from "../journal/outline.js";
import { StoreDamagedError, UnavailableError, type Store } from "../journal/store.js";
import type { Logger } from "../support/logger.js";
import { answer } from "./commands/answers.js";
import type { AnswerCommand } from "./commands/commands.js";
import { responseTo } from "./commands/responses.js";
import { PAGE_BYTES, PAGE_SIZE } from "./commits/draft.js";
import type { Journal } from "./commits/journal.js";
import { SessionNotFoundError } from "./errors.js";
import { describeCall } from "./reports/reports.js";
import type { DescribedCall } from "./reports/types.js";

/** This many asks are read at once, and each may hold a large request and a large input. */
const ASKS_PER_READ = 20;

/** An ask that waits for its answer, as it is stored: `view` has not been applied. */
export interface PendingAsk {
  askId: string;
  /** The session that asks: the root, or one of its descendants. */
  sessionId: string;
  rootId: string;
  request: AskRequest;
  /** The tool call that it is about. For an approval, that is what will run. */
  call?: DescribedCall;
  /** The turn's `user`. */
  requestedBy?: string;
  /** In ISO 8601, as is the deadline. */
  raisedAt: string;
  expiresAt?: string;
}

export interface AskQuery {
  /** Every pair must be in the root's metadata. */
  metadata?: Record<string, string>;
  agent?: string;
  rootId?: string;
  askId?: string;
  /** By default, all of them. */
  limit?: number;
}

/** What an ask's `respond` takes in the browser. `false` also declines a question. */
export type AskAnswer =
  | boolean
  | string
  | { allow: boolean; optionId?: string; reason?: string; input?: unknown; remember?: boolean }
  | Record<string, FormValue | undefined>;

/** An ask, with the headers that `policy` is shown beside it. */
export interface FoundAsk {
  ask: PendingAsk;
  place: IndexedAsk;
  root: SessionHeader;
  actor: SessionHeader;
}

/** What this uses of the Runtime's core. */
interface CoreReads {
  readonly journal: Journal;
  readonly logger: Logger;
  read<T>(work: (store: Store) => Promise<T>): Promise<T>;
}

export class StoredAsks {
  readonly #core: CoreReads;

  constructor(core: CoreReads) {
    this.#core = core;
  }

  async list(query: AskQuery): Promise<PendingAsk[]> {
    const { metadata = {}, agent, rootId, askId, limit = Infinity } = query;
    if (!(limit >= 1)) throw new TypeError(`limit must be 1 or more, not ${limit}`);
    if (Object.values(metadata).some((value) => typeof value !== "string"))
      throw new TypeError("metadata must be an object whose values are strings");
    const asks: PendingAsk[] = [];
    for await (const page of this.places({ filters: [metadata], agent, rootId, askId })) {
      for (const { ask } of await this.find(page)) if (asks.push(ask) >= limit) return asks;
    }
    return asks;
  }

  /** All that the index has for a query, a few at a time. */
  async *places(query: Omit<AskIndexQuery, "limit">): AsyncGenerator<IndexedAsk[]> {
    for (let { after } = query; ;) {
      const next = { ...query, after, limit: PAGE_SIZE };
      const page = await this.#core.read((store) => store.asks.query(next));
      for (let start = 0; start < page.length; start += ASKS_PER_READ)
        yield page.slice(start, start + ASKS_PER_READ);
      after = page[PAGE_SIZE - 1];
      if (!after) return;
    }
  }

  /** Leaves out the asks that have ended since, and those of a damaged session, which it logs. */
  async find(places: IndexedAsk[]): Promise<FoundAsk[]> {
    const headers = new Map<string, Promise<SessionHeader | undefined>>();
    const header = (id: string): Promise<SessionHeader | undefined> => {
      if (!headers.has(id))
        headers.set(
          id,
          this.#core.read((store) => store.readHeader(id)),
        );
      return headers.get(id)!;
    };
    const findOne = async (place: IndexedAsk): Promise<FoundAsk[]> => {
      const [root, actor] = await Promise.all([header(place.rootId), header(place.sessionId)]);
      const ask = actor && (await this.read(actor, place.askId));
      return root && ask ? [{ ask, place, root, actor }] : [];
    };
    const skipDamaged = (error: unknown): FoundAsk[] => {
      if (!(error instanceof StoreDamagedError)) throw error;
      this.#core.logger.error("A pending ask cannot be read:", error);
      return [];
    };
    return (await Promise.all(places.map((place) => findOne(place).catch(skipDamaged)))).flat();
  }

  async findById(askId: string): Promise<FoundAsk | undefined> {
    const places = await this.#core.read((store) => store.asks.query({ askId, limit: 1 }));
    return (await this.find(places))[0];
  }

  /** One of the asks in a header. Nothing, if its session has been deleted since. */
  async read(session: SessionHeader, askId: string): Promise<PendingAsk | undefined> {
    const { id: sessionId, rootId, turn } = session;
    const pending = answerableAsks(session).find((ask) => ask.askId === askId);
    if (!pending || !turn) return undefined;
    return this.#core.read(async (store) => {
      const [[raised], [started]] = await Promise.all([
        store.readEvents(sessionId, pending.seq - 1, 1),
        store.readEvents(sessionId, turn.seq - 1, 1),
      ]);
      if (raised?.event.type !== "ask_raised" || started?.event.type !== "turn_started")
        return undefined;
      const { request, call, expiresAt } = raised.event;
      return {
        askId,
        sessionId,
        rootId,
        request,
        call: call && (await readCall(store, session, call)),
        requestedBy: started.event.input.submittedBy,
        raisedAt: raised.at ?? session.updatedAt,
        expiresAt,
      };
    });
  }

  /** Throws a `TypeError` at an answer that does not fit the ask. */
  async answer(askId: string, given: AskAnswer, by: string | undefined): Promise<boolean> {
    if (typeof askId !== "string") throw new TypeError("answerAsk takes an ask's id, a string");
    if (by !== undefined && (typeof by !== "string" || by.length < 1 || by.length > 256))
      throw new TypeError("`by` must be a user's id, a string of 1 to 256 characters");
    const { ask } = (await this.findById(askId)) ?? {};
    if (!ask) return false;
    const response = responseTo(ask.request, given);
    if ("remember" in response && by !== ask.requestedBy)
      throw new TypeError("Only the user whose turn asks can always allow: pass their id as `by`");
    const { rootId, sessionId } = ask;
    return this.commit(rootId, { commandId: v4(), sessionId, askId, response, submittedBy: by });
  }

  /** True if this command's answer is the one that counts, also when the reply to its commit was lost. */
  async commit(rootId: string, command: AnswerCommand): Promise<boolean> {
    try {
      return await this.#core.journal.commit(
        rootId,
        async (draft) => (await answer(draft, command)) || draft.hasCommand(command.commandId),
      );
    } catch (error) {
      if (error instanceof SessionNotFoundError) return false;
      if (error instanceof UnavailableError && (await this.wasAnsweredBy(command))) return true;
      throw error;
    }
  }

  async wasAnsweredBy(command: Omit<AnswerCommand, "response">): Promise<boolean> {
    const { sessionId, askId, commandId } = command;
    const query = { afterSeq: 0, toSeq: Number.MAX_SAFE_INTEGER, newestFirst: true, limit: 1 };
    const [last] = await this.#core.read((store) =>
      store.readOutline(sessionId, { ...query, topics: [`ask ${askId}`] }),
    );
    return last?.event.type === "ask_answered" && last.event.commandId === commandId;
  }
}

export function readCall(
  store: Store,
  { id, lastSeq }: SessionHeader,
  ref: CallRef,
): Promise<PendingAsk["call"]> {
  const page = { limit: PAGE_SIZE, maxBytes: PAGE_BYTES };
  const query = { afterSeq: 0, toSeq: lastSeq, topics: [callTopic(ref)], ...page };
  return describeCall(pagedOutline((next) => store.readOutline(id, next), query));
}
