import { listOf, newCommandId, wholeAskId } from "#protocol";
import type { AskMessage, AskResult, SessionUpdate } from "#protocol";
import type { Timer } from "../connection/connection.js";
import type { TantraAcpError } from "../errors.js";
import { askOf, type Ask, type AskAnswer } from "../transcript/ask.js";
import { entryKey, entryOf, rosterEntryOf } from "../transcript/entries.js";
import type { AgentRequest, SessionView, ToolEntry } from "../transcript/types.js";
import { applyToView } from "../transcript/view.js";
import type { Conversation } from "./conversation.js";
import type { PendingAsk } from "./types.js";

/** The timer runs from the click until the server confirms. */
type Answer =
  | { name: "none"; timer?: undefined }
  /** A click that waits for the writer and its request. It does not survive the connection. */
  | { name: "chosen"; result: AskResult; timer: Timer }
  | { name: "sent"; result: AskResult; timer: Timer }
  /** The server said that it could not store it. It goes again when the server asks again. */
  | { name: "deferred"; result: AskResult; timer?: undefined }
  /** Unconfirmed by a server that lists no asks. The ask is hidden unless it is put again. */
  | { name: "doubted"; timer?: undefined };

/** An ask outlives its requests: the server makes a new one for each writer. */
interface KnownAsk {
  readonly shown: Ask & Pick<PendingAsk, "sessionId" | "permissionOptions">;
  /** What it asks and about which call, as JSON. */
  readonly wording: string;
  readonly authorId: string | undefined;
  readonly toolCallId: string | undefined;
  /** Holds the call as the ask brought it, for when its page is not loaded. */
  ownCall: SessionView | undefined;
  request: AgentRequest | undefined;
  answer: Answer;
  /** The last answer that was clicked, and the last that was sent. */
  clicked?: AskResult;
  sent?: AskResult;
}

const NO_ANSWER: Answer = { name: "none" };

function askIdOf(message: AskMessage): string | undefined {
  return message.params?._meta?.tantra?.askId;
}

/** An answer in the words that its user saw. */
function wordsOf({ shown }: KnownAsk, result: AskResult): string {
  if ("content" in result) return Object.values(result.content ?? {}).join(", ");
  if ("action" in result || !("optionId" in result.outcome)) return "Decline";
  const chosen = result.outcome.optionId;
  return shown.permissionOptions.find(({ optionId }) => optionId === chosen)?.name ?? chosen;
}

/** The pending asks of one tree, oldest first. An answer is sent once, and only after a click. */
export class Asks {
  readonly #root: Conversation;
  readonly #asks = new Map<string, KnownAsk>();
  /** The ids in the server's last list. There is none from a resume until its snapshot. */
  #listed: Set<string> | undefined;

  constructor(root: Conversation) {
    this.#root = root;
  }

  /** The sessions to keep open: the root, and each child whose tool call is asked about. */
  get sessionIds(): string[] {
    return [...this.#asks.values()].map(({ toolCallId, shown }) =>
      toolCallId ? shown.sessionId : this.#root.id,
    );
  }

  /** The oldest ask of the tree, or of the given sessions if they are only a branch of it. */
  oldest(branch?: string[]): PendingAsk | undefined {
    const pending = [...this.#asks.values()].filter(
      ({ shown, answer }) =>
        answer.name !== "doubted" && (branch?.includes(shown.sessionId) ?? true),
    );
    // One that this writer was not asked again must not hide one that it was.
    const ask = pending.find(({ request, answer }) => request ?? answer.timer) ?? pending[0];
    if (!ask) return undefined;
    const view = this.#root.host.engine.sessions.get(ask.shown.sessionId)?.feed.view;
    const key = entryKey({ kind: "tool", id: ask.toolCallId ?? "" });
    const toolCall = (view && entryOf(view, key)) ?? (ask.ownCall && entryOf(ask.ownCall, key));
    return {
      ...ask.shown,
      author: this.#root.feed.members.find(({ id }) => id === ask.authorId) ?? null,
      toolCall: toolCall as ToolEntry | undefined,
      status: this.#statusOf(ask),
    };
  }

  receive(request: AgentRequest): void {
    const ask = this.#learn(askIdOf(request) ?? newCommandId(), request);
    // Without the extensions a form comes as a series of questions, and each ends the one before.
    for (const [askId, other] of this.#asks)
      if (other !== ask && wholeAskId(askId) === wholeAskId(ask.shown.askId)) this.#forget(other);
    // The server asks again, so it did not take the answer that was sent.
    const { answer } = ask;
    if (answer.name === "sent" || answer.name === "doubted") this.#setAnswer(ask, NO_ANSWER);
    if (answer.name === "deferred") {
      this.#root.notices.retract("unavailable");
      this.#choose(ask, answer.result);
    }
    ask.request = request;
    request.signal.addEventListener("abort", () => this.#root.changed());
    this.#root.changed();
  }

  hear(sessionId: string, update: SessionUpdate): void {
    if (update.sessionUpdate === "_tantra_acp_asks") {
      this.#listed = new Set();
      for (const message of listOf(update.asks)) {
        const askId = askIdOf(message);
        if (askId) this.#listed.add(this.#learn(askId, message).shown.askId);
      }
    } else if (update.sessionUpdate === "_tantra_notice" && update.code === "unavailable") {
      for (const ask of this.#asks.values()) {
        const { answer } = ask;
        if (answer.name === "sent")
          this.#setAnswer(ask, { name: "deferred", result: answer.result });
      }
    } else if (update.sessionUpdate === "state_update" && !this.#root.dialect.listsAsks) {
      // In a replay, the state may be back at `requires_action` before `advance` looks at it.
      const movedOn = update.state !== "requires_action";
      const mark = update._meta?.tantra?.ask;
      for (const [askId, ask] of this.#asks) {
        const answered = mark?.state === "answered" && mark.askId === wholeAskId(askId);
        const asked = ask.request?.signal.aborted === false;
        if (answered || (movedOn && !asked && ask.shown.sessionId === sessionId)) this.#close(ask);
      }
    }
  }

  /** Hears an update to an entry that is not loaded. */
  reviseCalls(update: SessionUpdate): void {
    if (update.sessionUpdate !== "tool_call_update") return;
    for (const ask of this.#asks.values()) {
      if (ask.toolCallId !== update.toolCallId) continue;
      ask.ownCall = applyToView(ask.ownCall, update);
      this.#root.changed();
    }
  }

  resumed(): void {
    this.#listed = undefined;
  }

  clear(): void {
    for (const ask of this.#asks.values()) this.#forget(ask);
  }

  advance(): void {
    const { isLive, isReader, feed } = this.#root;
    for (const ask of this.#asks.values()) {
      if (ask.request?.signal.aborted) ask.request = undefined;
      const outage = ask.answer.name === "deferred" && feed.view?.writerReason !== "replaced";
      // Whether an answer arrived is unknown now. If it did not, only a new click may send it.
      if (!isLive || (isReader && !outage)) this.#setAnswer(ask, NO_ANSWER);
      else this.#deliver(ask);
      if (isLive && !ask.request && this.#isOver(ask)) this.#close(ask);
    }
  }

  #learn(askId: string, message: AskMessage): KnownAsk {
    const root = this.#root;
    const { sessionId } = message.params;
    const approval = message.method === "session/request_permission";
    const { respond, decline, ...asked } = askOf({
      ...message,
      respond: (result) => this.#choose(ask, result),
    });
    const toolCallId = approval
      ? message.params.subject?.toolCall?.toolCallId
      : message.params.toolCallId;
    const wording = JSON.stringify([asked, toolCallId]);
    const known = this.#asks.get(askId);
    if (known?.wording === wording) return known;
    // After a restored backup, a turn that runs again can ask something else under the same id.
    if (known) this.#close(known);
    const extras = message.params._meta?.["tantra-acp"];
    const ask: KnownAsk = {
      wording,
      authorId: extras?.author,
      ownCall: listOf(extras?.call).reduce(applyToView, undefined),
      request: undefined,
      answer: NO_ANSWER,
      toolCallId,
      shown: {
        ...asked,
        askId,
        sessionId,
        permissionOptions: approval ? listOf(message.params.options) : [],
        respond: (value: AskAnswer) => this.#click(ask, () => respond(value as never)),
        decline: () => this.#click(ask, decline),
      },
    };
    // A list can name a child before the roster does.
    root.host.engine.sessions.link(sessionId, root.id);
    this.#asks.set(askId, ask);
    return ask;
  }

  /** `answer` throws at a value that does not fit the ask. */
  #click(ask: KnownAsk, answer: () => void): void {
    const open = this.#asks.get(ask.shown.askId) === ask && ask.answer.name === "none";
    if (!open || !this.#root.isLive) return;
    try {
      answer();
    } catch (error) {
      this.#root.showFailure(error as TantraAcpError);
    }
  }

  #choose(ask: KnownAsk, result: AskResult): void {
    const timer = setTimeout(() => this.#offerAgain(ask), this.#root.host.timing.answerMs);
    this.#setAnswer(ask, { name: "chosen", result, timer });
    ask.clicked = result;
    this.#root.moveWriter("want");
  }

  #deliver(ask: KnownAsk): void {
    const { answer, request } = ask;
    if (answer.name !== "chosen" || !request) return;
    try {
      request.respond(answer.result);
    } catch (error) {
      this.#setAnswer(ask, NO_ANSWER);
      ask.clicked = undefined;
      return this.#root.showFailure(error as TantraAcpError);
    }
    ask.request = undefined;
    ask.sent = answer.result;
    this.#setAnswer(ask, { ...answer, name: "sent" });
    // The profile alone confirms no answer but a root's, by its ask id.
    const confirmable = this.#root.dialect.listsAsks || request.sessionId === this.#root.id;
    if (!confirmable || !askIdOf(request)) this.#forget(ask);
  }

  /** A server that drops an answer says nothing, and asks again only after a resume as writer. */
  #offerAgain(ask: KnownAsk): void {
    const root = this.#root;
    this.#setAnswer(ask, root.dialect.listsAsks ? NO_ANSWER : { name: "doubted" });
    if (root.isWriter) {
      const message = "The server did not confirm the answer";
      root.notices.add({ level: "warning", code: "unconfirmed", message }, ask.shown.askId);
      root.load("write");
    }
    root.changed();
  }

  /** Judges an ask that has no request: it is answered, withdrawn, or with another writer. */
  #isOver({ shown: { askId, sessionId } }: KnownAsk): boolean {
    const { id, dialect, feed } = this.#root;
    if (dialect.listsAsks) return this.#listed?.has(askId) === false;
    const asker = sessionId === id ? feed.view : rosterEntryOf(feed.transcript, sessionId);
    return asker?.state?.state !== "requires_action";
  }

  #statusOf(ask: KnownAsk): PendingAsk["status"] {
    if (ask.answer.name !== "none") return "answering";
    if (this.#root.isWriter) return "answerable";
    return this.#root.isReader ? "read_only" : "offline";
  }

  #setAnswer(ask: KnownAsk, answer: Answer): void {
    if (answer.timer !== ask.answer.timer) clearTimeout(ask.answer.timer);
    ask.answer = answer;
  }

  /** An ask can end while a click on it is still here, and its user must hear that it did not count. */
  #close(ask: KnownAsk): void {
    const [late, earlier] = [ask.clicked, ask.sent].map((result) => result && wordsOf(ask, result));
    this.#forget(ask);
    if (late === undefined || late === earlier) return;
    const description =
      earlier === undefined
        ? "The question had ended."
        : `Your earlier answer, “${earlier}”, stands.`;
    const message = `“${late}” came too late.`;
    this.#root.notices.add({ level: "warning", code: "too_late", message, description });
  }

  #forget(ask: KnownAsk): void {
    this.#root.notices.retract(ask.shown.askId);
    this.#setAnswer(ask, NO_ANSWER);
    this.#asks.delete(ask.shown.askId);
  }
}
