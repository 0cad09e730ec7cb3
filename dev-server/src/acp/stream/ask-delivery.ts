import { v4 } from "uuid";
import {
  stepAskId,
  type AskMessage,
  idOfAsk,
  type ListChange,
  type SessionUpdate,
} from "#protocol";
import { isRecord, type RequestId } from "#rpc";
import {
  SessionNotFoundError,
  UnavailableError,
  WriterRequiredError,
} from "../../runtime/index.js";
import type { AskResponse, EventOf, SessionHeader, Writer } from "../../runtime/index.js";
import { retryUnavailable } from "../errors.js";
import { EntryPages } from "../history/entry-pages.js";
import { AccessDeniedError, type LocatedAsk, type RequestMeta } from "../hooks.js";
import type { Peer } from "../peer.js";
import { askMessage, responseOf } from "../projection/ask-messages.js";
import { fieldQuestions, type Questions } from "../projection/field-questions.js";
import type { WriterRole } from "./writer-role.js";

interface PendingAsk {
  located: LocatedAsk;
  revision: number;
  characters: number;
  /** What `view` lets clients see, if anything. */
  shown?: { raised: EventOf<"ask_raised">; message: AskMessage };
  /** A writer is asked once. After a reply that answers nothing, only a new claim asks again. */
  offeredTo?: Writer;
  requestId?: RequestId;
}

/** Keeps one connection's open requests equal to the tree's pending asks, while it is the writer. */
export class AskDelivery {
  /** For a client that may not have loaded the call that an ask is about. */
  bringCalls = false;
  readonly #peer: Peer;
  readonly #role: WriterRole;
  readonly #keep: (characters: number) => void;
  readonly #onUnstored: () => void;
  readonly #asks = new Map<string, PendingAsk>();

  constructor(
    peer: Peer,
    role: WriterRole,
    keep: (characters: number) => void,
    onUnstored: () => void,
  ) {
    this.#peer = peer;
    this.#role = role;
    this.#keep = keep;
    this.#onUnstored = onUnstored;
  }

  /** Oldest first. */
  get messages(): AskMessage[] {
    return this.#oldestFirst().flatMap(({ shown }) => shown?.message ?? []);
  }

  async update(sessions: SessionHeader[]): Promise<void> {
    for (const session of sessions) {
      const pending = session.turn?.cancelled ? [] : session.pendingAsks;
      for (const [askId, ask] of this.#asks) {
        if (ask.located.sessionId !== session.id || pending.some((p) => p.askId === askId))
          continue;
        this.#recall(ask);
        this.#asks.delete(askId);
        this.#keep(-ask.characters);
      }
      for (const { askId, seq, revision } of pending) {
        if (this.#asks.has(askId)) continue;
        const ask = await this.#read(session, seq);
        const characters = JSON.stringify(ask.located).length;
        this.#keep(characters);
        this.#asks.set(askId, { ...ask, revision, characters });
      }
    }
  }

  /** Sends the writer the asks that it has not had. */
  async issue(): Promise<void> {
    const writer = this.#role.announcedWriter;
    if (!writer) return;
    for (const ask of this.#oldestFirst()) {
      const { shown, offeredTo } = ask;
      if (!shown || offeredTo === writer) continue;
      const fits = !("requestedSchema" in shown.message.params) || this.#peer.fillsForms;
      const allowed = fits && (await this.#allows(writer, ask.located, {}));
      if (this.#role.writer !== writer) return;
      ask.offeredTo = writer;
      if (!allowed) continue;
      const { request } = shown.raised;
      if (request.kind === "form" && this.#peer.dialect === "profile") {
        this.#putByField(writer, ask, shown.raised, fieldQuestions(request.title, request.schema));
      } else {
        this.#put(ask, shown.message, (result) => {
          const response = responseOf(request, result, this.#peer);
          if (response) void this.#answer(writer, ask.located, response, result);
        });
      }
    }
  }

  #put(ask: PendingAsk, { method, params }: AskMessage, resolve: (result: unknown) => void): void {
    ask.requestId = this.#peer.calls.start(method, params, { resolve, reject: () => {} });
  }

  /** Only the whole form is stored, so the next writer starts again at the first question. */
  #putByField(
    writer: Writer,
    ask: PendingAsk,
    raised: EventOf<"ask_raised">,
    questions: Questions<AskResponse>,
  ): void {
    const proceed = (
      step: number,
      next: ReturnType<typeof questions.next>,
      last?: unknown,
    ): void => {
      if (next.done) return void this.#answer(writer, ask.located, next.value, last);
      const question = { ...raised, askId: stepAskId(raised.askId, step), request: next.value };
      this.#put(ask, askMessage(ask.located.sessionId, question, this.#peer), (result) => {
        const response = responseOf(question.request, result, this.#peer);
        if (response) proceed(step + 1, questions.next(response), result);
      });
    };
    proceed(0, questions.next());
  }

  /** Takes back the open requests. The asks stay pending. */
  recallAll(): void {
    for (const ask of this.#asks.values()) this.#recall(ask);
  }

  #recall({ requestId }: PendingAsk): void {
    if (requestId !== undefined) this.#peer.cancelRequest(requestId);
  }

  #oldestFirst(): PendingAsk[] {
    return [...this.#asks.values()].toSorted((a, b) => a.revision - b.revision);
  }

  async #read(session: SessionHeader, seq: number): Promise<Pick<PendingAsk, "located" | "shown">> {
    const { runtime, redactor } = this.#peer.host;
    const [logged] = await runtime.readEvents(session.id, seq - 1, 1);
    if (logged?.event.type !== "ask_raised") throw new SessionNotFoundError(session.id);
    const { askId, request } = logged.event;
    const located = { sessionId: session.id, askId, request };
    const hidden = (await redactor.childTitle(session)) === undefined;
    const seen = hidden ? undefined : (await redactor.see(logged))?.event;
    if (seen?.type !== "ask_raised") return { located };
    const raised = { ...seen, askId };
    const message = askMessage(session.id, raised, this.#peer);
    if (this.bringCalls && seen.call) {
      const call = await new EntryPages(this.#peer, session.id).call(seen.call, session.lastSeq);
      const { _meta } = message.params;
      message.params._meta = { ..._meta, "tantra-acp": { ..._meta?.["tantra-acp"], call } };
    }
    return { located, shown: { raised, message } };
  }

  /** A policy that throws denies. */
  async #allows(
    writer: Writer,
    ask: LocatedAsk,
    meta: RequestMeta,
    response?: AskResponse,
  ): Promise<boolean> {
    const root = await this.#peer.load(writer.rootId);
    const actor = await this.#peer.load(ask.sessionId);
    try {
      await this.#peer.require({ operation: "answer", root, actor, meta, ask, response });
      return true;
    } catch (error) {
      if (!(error instanceof AccessDeniedError))
        this.#peer.host.runtime.logger.error("policy failed:", error);
      return false;
    }
  }

  async #answer(
    writer: Writer,
    ask: LocatedAsk,
    response: AskResponse,
    result: unknown,
  ): Promise<void> {
    const { host, auth } = this.#peer;
    const meta = isRecord(result) && isRecord(result._meta) ? result._meta : {};
    const { sessionId, askId } = ask;
    const command = { commandId: v4(), sessionId, askId, response, submittedBy: auth.submittedBy };
    try {
      await this.#role.keptFor(async () => {
        if (!(await retryUnavailable(() => this.#allows(writer, ask, meta, response)))) return;
        await retryUnavailable(() => host.runtime.answer(writer, command));
      });
    } catch (error) {
      if (error instanceof UnavailableError && this.#peer.extended) this.#onUnstored();
      // Either way the ask is still pending, and whoever claims next is asked again.
      if (error instanceof WriterRequiredError) this.#role.lose(writer, "replaced");
      else if (error instanceof UnavailableError) this.#role.lose(writer, "lost");
      else if (!(error instanceof SessionNotFoundError)) this.#peer.fail(error);
    }
  }
}

/** A tree's pending asks, as one connection was last told. */
export class AskList {
  #told: Set<AskMessage> | undefined;

  /** The update that brings the client to `asks`, unless it is there. The first is a whole list. */
  updateTo(asks: AskMessage[]): SessionUpdate | ListChange | undefined {
    const [before, now] = [this.#told, new Set(asks)];
    this.#told = now;
    if (!before) return { sessionUpdate: "_tantra_acp_asks", asks };
    const added = asks.filter((ask) => !before.has(ask));
    const removed = [...before].filter((ask) => !now.has(ask)).map(idOfAsk);
    if (added.length + removed.length === 0) return undefined;
    return { sessionUpdate: "_tantra_acp_asks_change", added, removed };
  }
}
