import { listOf, newCommandId, wholeAskId } from "#protocol";
import type { AskExtras, AskMessage, AskResult, SessionUpdate } from "#protocol";
import type { Timer } from "../connection/connection.js";
import type { TantraAcpError } from "../errors.js";
import { readAsk, type Ask, type AskAnswer } from "../transcript/ask.js";
import { entryKey, entryOf, rosterEntryOf } from "../transcript/entries.js";
import type { AgentRequest, SessionView, ToolEntry } from "../transcript/types.js";
import { applyToView } from "../transcript/view.js";
import { clickCommand, tooLate, wordsOf } from "./answer.js";
import type { Conversation, SessionPart, UserCommand } from "./conversation.js";
import type { PendingAsk } from "./types.js";

/** A click for a server without the extensions, as it waits in the outbox under the id of its ask. */
interface SavedAnswer {
  askId: string;
  /** The session that asks, and the ask's wording. The answer goes to nothing else. */
  askerId: string;
  wording: string;
  result: AskResult;
  /** The answer in the words that its user saw. */
  words: string;
}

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
  /** What the server's list says of it. */
  listing?: AskExtras;
  /** The server has taken this tab's answer, and its list is about to say so. */
  counted?: boolean;
  /** The server did not confirm its answer. It is hidden unless it is put again. */
  doubted?: boolean;
  /** The words of the last answer that was sent. */
  sent?: string;
}

function askIdOf(message: AskMessage): string | undefined {
  return message.params?._meta?.tantra?.askId;
}

/** The pending asks of one tree, oldest first. A subagent's part passes all that it hears to its root's. */
export class Asks implements SessionPart {
  readonly #root: Conversation;
  readonly #asks = new Map<string, KnownAsk>();
  /** The ids in the server's last list. There is none from a resume until its snapshot. */
  #listed: Set<string> | undefined;

  constructor(root: Conversation) {
    this.#root = root;
  }

  /** The root, and each child whose tool call is asked about. */
  get keepsOpen(): string[] {
    return [...this.#asks.values()].map(({ toolCallId, shown }) =>
      toolCallId ? shown.sessionId : this.#root.id,
    );
  }

  /** The asks of the tree, or of the given sessions if they are only a branch of it. */
  pending(branch?: string[]): PendingAsk[] {
    const pending = [...this.#asks.values()].filter(
      ({ shown, doubted }) => !doubted && (branch?.includes(shown.sessionId) ?? true),
    );
    // One that this tab cannot answer must not hide one that it can.
    const rank = (ask: KnownAsk): number =>
      (ask.listing?.canAnswer ?? ask.request ?? this.#isAnswering(ask)) ? 0 : 1;
    return pending
      .toSorted((a, b) => rank(a) - rank(b))
      .map((ask) => {
        const view = this.#root.host.engine.sessions.get(ask.shown.sessionId)?.feed.view;
        const key = entryKey({ kind: "tool", id: ask.toolCallId ?? "" });
        const toolCall = (view && entryOf(view, key)) ?? (ask.ownCall && entryOf(ask.ownCall, key));
        return {
          ...ask.shown,
          author: this.#root.feed.members.find(({ id }) => id === ask.authorId) ?? null,
          toolCall: toolCall as ToolEntry | undefined,
          canAnswer: ask.listing?.canAnswer !== false,
          status: this.#statusOf(ask),
        };
      });
  }

  receive(request: AgentRequest): void {
    const ask = this.#learn(askIdOf(request) ?? newCommandId(), request);
    // Without the extensions a form comes as a series of questions, and each ends the one before.
    for (const [askId, other] of this.#asks)
      if (other !== ask && wholeAskId(askId) === wholeAskId(ask.shown.askId)) this.#forget(other);
    ask.doubted = false;
    ask.request = request;
    request.signal.addEventListener("abort", () => this.#root.changed());
    this.#root.changed();
  }

  hear(update: SessionUpdate, sessionId: string): void {
    const { root } = this.#root;
    if (root !== this.#root) return root.part(Asks).hear(update, sessionId);
    if (update.sessionUpdate === "_tantra_acp_asks") {
      // A list from before an answer can arrive after its receipt, but not after a resume.
      if (!this.#listed) for (const ask of this.#asks.values()) ask.counted = false;
      this.#listed = new Set();
      for (const message of listOf(update.asks)) {
        const askId = askIdOf(message);
        if (!askId) continue;
        this.#listed.add(askId);
        this.#learn(askId, message).listing = message.params._meta?.["tantra-acp"];
      }
    } else if (update.sessionUpdate === "tool_call_update") {
      for (const ask of this.#asks.values()) {
        if (!ask.ownCall || ask.toolCallId !== update.toolCallId) continue;
        ask.ownCall = applyToView(ask.ownCall, update);
        root.changed();
      }
    } else if (update.sessionUpdate === "state_update" && !this.#root.dialect.listsAsks) {
      // In a replay, the state may be back at `requires_action` before `advance` looks at it.
      const movedOn = update.state !== "requires_action";
      const mark = update._meta?.tantra?.ask;
      const answered = mark?.state === "answered" ? mark.askId : "";
      if (root.outbox.get(answered)?.sent) root.outbox.move(answered, "gone");
      for (const [askId, ask] of this.#asks) {
        const asked = ask.request?.signal.aborted === false;
        const isLeft = movedOn && !asked && ask.shown.sessionId === sessionId;
        if (wholeAskId(askId) === answered || isLeft) this.#forget(ask);
      }
    }
  }

  resumed(): void {
    this.#listed = undefined;
  }

  reset(): void {
    if (this.#root.subscription) return;
    for (const ask of this.#asks.values()) this.#forget(ask);
  }

  advance(): void {
    for (const ask of this.#asks.values()) {
      const { askId, sessionId } = ask.shown;
      if (ask.request?.signal.aborted) ask.request = undefined;
      if (!ask.request && this.#isOver(askId, sessionId)) this.#forget(ask);
    }
  }

  /**
   * Over the profile, an answer is the writer's reply to a request. It stays in the outbox until its ask
   * is over, and is sent each time that the server puts that ask to this tab. Only the first counts.
   */
  answerCommand(saved: SavedAnswer): UserCommand {
    const { askId, askerId, wording, result, words } = saved;
    const root = this.#root;
    /** After a reload, there is none until the server has named the ask. */
    let ask = this.#asks.get(askId);
    /** One claim for the click, and one for each socket that is lost. Two tabs then cannot fight. */
    let mayClaim = true;
    let timer: Timer | undefined;
    function disarm(): void {
      clearTimeout(timer);
      timer = undefined;
    }
    const unconfirmed = (message: string): "gone" => root.warn("unconfirmed", message, askId);

    /** A server that drops an answer says nothing, and asks again only after a resume as writer. */
    function offerAgain(): void {
      if (ask) ask.doubted = !root.dialect.listsAsks;
      root.outbox.move(askId, unconfirmed("The server did not confirm the answer"));
      root.load("write");
    }

    function ended(): "gone" {
      const earlier = ask?.sent;
      if (root.outbox.get(askId)!.sent || earlier === words) return "gone";
      return tooLate(
        root,
        words,
        undefined,
        earlier && `Your earlier answer, “${earlier}”, stands.`,
      );
    }

    return {
      id: askId,
      kind: "answer",
      waitsFor: [],
      needsWriter: true,
      action: { kind: "answer", askId },
      saved,
      entered: disarm,
      isReady: () => ask?.request !== undefined,
      send: async () => {
        const request = ask!.request!;
        request.respond(result);
        Object.assign(ask!, { request: undefined, sent: words });
        root.notices.retract("unavailable");
        // The profile alone confirms no answer but a root's, by its ask id.
        const confirmable = root.dialect.listsAsks || askerId === root.id;
        if (!confirmable || !askIdOf(request)) this.#forget(ask!);
        return "sending";
      },
      refused(error) {
        root.showFailure(error);
        return "gone";
      },
      review: () => {
        const current = this.#asks.get(askId);
        if (root.phase === "missing") return "gone";
        // A session that has closed forgets its asks, and they are not over for that.
        if (!root.subscription) ask = undefined;
        if (current ? current.wording !== wording : ask || this.#isOver(askId, askerId))
          return ended();
        ask = current;
        if (!root.isLive) mayClaim = true;
        if (!root.isLive || ask?.request) {
          disarm();
          return "waiting";
        }
        if (root.isWriter)
          return void (timer ??= setTimeout(offerAgain, root.host.timing.answerMs));
        disarm();
        const known = root.isCaughtUp && (this.#listed || !root.dialect.listsAsks);
        if (!known || !root.isReader) return undefined;
        if (!mayClaim) return unconfirmed("This tab lost control, and its answer may not count");
        root.moveWriter("want");
        mayClaim = false;
        return undefined;
      },
    };
  }

  #learn(askId: string, message: AskMessage): KnownAsk {
    const root = this.#root;
    const { sessionId } = message.params;
    const approval = message.method === "session/request_permission";
    const { respond, decline, ...asked } = readAsk(
      { ...message, respond: (result) => this.#choose(ask, result) },
      root.dialect.fillForm,
    );
    const toolCallId = approval
      ? message.params.subject?.toolCall?.toolCallId
      : message.params.toolCallId;
    const wording = JSON.stringify([asked, toolCallId]);
    const known = this.#asks.get(askId);
    if (known?.wording === wording) return known;
    // After a restored backup, a turn that runs again can ask something else under the same id.
    if (known) this.#forget(known);
    const extras = message.params._meta?.["tantra-acp"];
    const ask: KnownAsk = {
      wording,
      authorId: extras?.author,
      ownCall: listOf(extras?.call).reduce(applyToView, undefined),
      request: undefined,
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
    if (this.#isAnswering(ask) || ask.listing?.canAnswer === false) return;
    const current = this.#asks.get(ask.shown.askId);
    // A dialog shows for a moment after its ask has ended. Our server then says that the click came too late.
    if (current ? current.wording !== ask.wording : !this.#root.dialect.extensions) return;
    try {
      answer();
    } catch (error) {
      this.#root.showFailure(error as TantraAcpError);
    }
  }

  #choose(ask: KnownAsk, result: AskResult): void {
    const { askId, sessionId: askerId } = ask.shown;
    const words = wordsOf(ask.shown.permissionOptions, result);
    const { raisedAt } = ask.listing ?? {};
    const answer = { sessionId: askerId, askId, raisedAt, result, commandId: newCommandId() };
    this.#root.submit(
      this.#root.dialect.extensions
        ? clickCommand(
            this.#root,
            { answer, words, noticeId: `answer:${askId}` },
            () => (ask.counted = true),
          )
        : this.answerCommand({ askId, askerId, wording: ask.wording, result, words }),
    );
  }

  #isAnswering({ shown, counted }: KnownAsk): boolean {
    return counted === true || this.#root.outbox.get(shown.askId) !== undefined;
  }

  /** Judges an ask that has no request: it is answered, withdrawn, or with another writer. */
  #isOver(askId: string, askerId: string): boolean {
    const { id, dialect, feed, isLive } = this.#root;
    if (!isLive) return false;
    if (dialect.listsAsks) return this.#listed?.has(askId) === false;
    const asker = askerId === id ? feed.view : rosterEntryOf(feed.transcript, askerId);
    return asker?.state?.state !== "requires_action";
  }

  #statusOf(ask: KnownAsk): PendingAsk["status"] {
    if (this.#isAnswering(ask)) return "answering";
    const { dialect, isLive, isReader, isWriter } = this.#root;
    if (ask.listing?.canAnswer === false) return "read_only";
    if (dialect.extensions ? isLive : isWriter) return "answerable";
    return isReader ? "read_only" : "offline";
  }

  #forget(ask: KnownAsk): void {
    this.#root.notices.retract(ask.shown.askId);
    this.#asks.delete(ask.shown.askId);
  }
}
