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
  answerableAsks,
  SessionNotFoundError,
  UnavailableError,
  WriterRequiredError,
} from "../../runtime/index.js";
import type { AskResponse, EventOf, SessionHeader, Writer } from "../../runtime/index.js";
import { mayAnswer, showAsk, withExtras, type ShownAsk } from "../asks/shown-asks.js";
import { retryUnavailable } from "../errors.js";
import type { RequestMeta } from "../hooks.js";
import type { Peer } from "../peer.js";
import { askMessage, responseOf } from "../projection/ask-messages.js";
import { fieldQuestions, type Questions } from "../projection/field-questions.js";
import type { WriterRole } from "./writer-role.js";

interface DeliveredAsk {
  sessionId: string;
  askId: string;
  revision: number;
  characters: number;
  /** What `view` lets clients see, if anything. */
  shown?: ShownAsk;
  /** The message in this client's list, which says whether its user may answer. */
  listed?: AskMessage;
  /** The root's metadata when `policy` was last asked. Without it, `policy` is to be asked again. */
  judgedBy?: string;
  /** A writer is asked once. After a reply that answers nothing, only a new claim asks again. */
  offeredTo?: Writer;
  requestId?: RequestId;
}

/** Keeps one connection's list equal to the tree's pending asks. A writer also gets a request for each. */
export class AskDelivery {
  /** For a client that may not have loaded the call that an ask is about. */
  bringCalls = false;
  readonly #peer: Peer;
  readonly #role: WriterRole;
  readonly #tree: ReadonlyMap<string, SessionHeader>;
  readonly #keep: (characters: number) => void;
  readonly #onUnstored: () => void;
  readonly #asks = new Map<string, DeliveredAsk>();

  constructor(
    peer: Peer,
    role: WriterRole,
    tree: ReadonlyMap<string, SessionHeader>,
    keep: (characters: number) => void,
    onUnstored: () => void,
  ) {
    this.#peer = peer;
    this.#role = role;
    this.#tree = tree;
    this.#keep = keep;
    this.#onUnstored = onUnstored;
  }

  /** Oldest first. */
  get messages(): AskMessage[] {
    return this.#oldestFirst().flatMap(({ listed }) => listed ?? []);
  }

  async update(sessions: SessionHeader[]): Promise<void> {
    for (const session of sessions) {
      const pending = answerableAsks(session);
      const pendingIds = new Set(pending.map(({ askId }) => askId));
      for (const [askId, ask] of this.#asks) {
        if (ask.sessionId !== session.id || pendingIds.has(askId)) continue;
        this.#recall(ask);
        this.#asks.delete(askId);
        this.#keep(-ask.characters);
      }
      for (const { askId, seq, revision } of pending) {
        if (this.#asks.has(askId)) continue;
        const shown = await showAsk(this.#peer, session, { askId, seq }, this.bringCalls);
        // An "Always allow" waits if its user was away when the ask was raised. They are here now.
        const isOwn = shown?.raised.request.kind === "approval" && shown.raised.request.remember;
        if (isOwn && (await this.#peer.host.runtime.allowances.apply(session.id, askId))) continue;
        const characters = JSON.stringify(shown?.raised.request ?? "").length;
        this.#keep(characters);
        this.#asks.set(askId, { sessionId: session.id, askId, revision, characters, shown });
      }
    }
    if (this.#peer.extended) await this.#judge();
  }

  /** Has the next `update` ask `policy` about each ask again. False if there is none. */
  doubtVerdicts(): boolean {
    for (const ask of this.#asks.values()) ask.judgedBy = undefined;
    return this.#asks.size > 0;
  }

  async #judge(): Promise<void> {
    let metadata: string | undefined;
    for (const delivered of this.#asks.values()) {
      const { sessionId, askId, shown, listed } = delivered;
      const actor = this.#tree.get(sessionId)!;
      const root = this.#tree.get(actor.rootId)!;
      metadata ??= JSON.stringify(root.metadata);
      if (!shown || delivered.judgedBy === metadata) continue;
      const ask = await this.#peer.host.runtime.storedAsks.read(actor, askId);
      const canAnswer = !!ask && (await mayAnswer(this.#peer, { ask, root, actor }));
      delivered.judgedBy = metadata;
      if (listed?.params._meta?.["tantra-acp"]?.canAnswer !== canAnswer)
        delivered.listed = withExtras(shown.message, { canAnswer, raisedAt: ask?.raisedAt });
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
      const allowed = fits && (await this.#allows(ask, {}));
      if (this.#role.writer !== writer) return;
      ask.offeredTo = writer;
      if (!allowed) continue;
      const { request } = shown.raised;
      if (request.kind === "form" && this.#peer.dialect === "profile") {
        this.#putByField(writer, ask, shown.raised, fieldQuestions(request.title, request.schema));
      } else {
        this.#put(ask, shown.message, (result) => {
          const response = responseOf(request, result, this.#peer);
          if (response) void this.#answer(writer, ask, response, result);
        });
      }
    }
  }

  #put(
    ask: DeliveredAsk,
    { method, params }: AskMessage,
    resolve: (result: unknown) => void,
  ): void {
    ask.requestId = this.#peer.calls.start(method, params, { resolve, reject: () => {} });
  }

  /** Only the whole form is stored, so the next writer starts again at the first question. */
  #putByField(
    writer: Writer,
    ask: DeliveredAsk,
    raised: EventOf<"ask_raised">,
    questions: Questions<AskResponse>,
  ): void {
    const proceed = (
      step: number,
      next: ReturnType<typeof questions.next>,
      last?: unknown,
    ): void => {
      if (next.done) return void this.#answer(writer, ask, next.value, last);
      const question = { ...raised, askId: stepAskId(raised.askId, step), request: next.value };
      this.#put(ask, askMessage(ask.sessionId, question, this.#peer), (result) => {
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

  #recall({ requestId }: DeliveredAsk): void {
    if (requestId !== undefined) this.#peer.cancelRequest(requestId);
  }

  #oldestFirst(): DeliveredAsk[] {
    return [...this.#asks.values()].toSorted((a, b) => a.revision - b.revision);
  }

  /** False also if the ask has ended. */
  async #allows(
    { askId }: DeliveredAsk,
    meta: RequestMeta,
    response?: AskResponse,
  ): Promise<boolean> {
    const found = await this.#peer.host.runtime.storedAsks.findById(askId);
    return found !== undefined && mayAnswer(this.#peer, found, meta, response);
  }

  async #answer(
    writer: Writer,
    ask: DeliveredAsk,
    response: AskResponse,
    result: unknown,
  ): Promise<void> {
    const { host, auth } = this.#peer;
    const meta = isRecord(result) && isRecord(result._meta) ? result._meta : {};
    const { sessionId, askId } = ask;
    const command = { commandId: v4(), sessionId, askId, response, submittedBy: auth.submittedBy };
    try {
      await this.#role.keptFor(async () => {
        if (!(await retryUnavailable(() => this.#allows(ask, meta, response)))) return;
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
