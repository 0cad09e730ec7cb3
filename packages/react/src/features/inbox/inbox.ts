import { askOf, type AskAnswer, type TantraAcpError } from "tantra-acp/client";
import { applyToView, clickCommand, keep, keepEach, Notices, wordsOf } from "#engine";
import type { Conversation, Peer, SessionPart } from "#engine";
import { INBOX_CHANGED, listOf, newCommandId, UNWATCH_INBOX, WATCH_INBOX } from "#protocol";
import type { AskResult, InboxChanged, InboxEntry, WatchInbox } from "#protocol";
import type { Core, Plugin } from "../../store/feature.js";
import { draftName } from "../../store/storage.js";
import type { InboxAsk, InboxState } from "./api.js";

/** Marks the notices about answers that were given in the inbox. */
const NOTICE = "inbox:";

export const UNLOADED_INBOX: InboxState = {
  asks: [],
  count: 0,
  capped: false,
  loading: true,
  available: true,
  notices: [],
};

export interface InboxPlugin extends Plugin {
  /** Keeps that many of the oldest asks up to date, until the result is called. */
  retain(limit: number): () => void;
  dismissNotice(this: void, noticeId: string): void;
}

interface InboxRow {
  ask: InboxAsk;
  /** The session whose outbox takes the answer. Its chat, if that is open, then shows the click too. */
  sessionId: string;
  /** The server has taken this tab's answer, and will remove the row. */
  counted?: boolean;
}

/** The asks that this user may answer, in any chat. The server pushes them while one is retained. */
export function inbox(core: Core): InboxPlugin {
  const notices = new Notices("inbox", core.notes);
  const retainers = new Set<{ limit: number }>();
  let rows = new Map<string, InboxRow>();
  let totals = { count: 0, capped: false };
  /** What the server was last asked for. */
  let watch: { peer: Peer; limit: number; loaded?: boolean } | undefined;

  function update(): void {
    const { openPeer: peer, dialect } = core.engine;
    if (retainers.size === 0) {
      if (peer && watch?.peer === peer) peer.call(UNWATCH_INBOX, {}).catch(() => {});
      watch = undefined;
      return rows.clear();
    }
    const limit = Math.max(...Array.from(retainers, (each) => each.limit));
    if (!peer || !dialect.extensions || (watch?.peer === peer && watch.limit === limit)) return;
    void load((watch = { peer, limit }));
  }

  async function load(asked: NonNullable<typeof watch>): Promise<void> {
    try {
      await asked.peer.call(WATCH_INBOX, { limit: asked.limit } satisfies WatchInbox);
      asked.loaded = true;
      notices.retract(WATCH_INBOX);
    } catch (cause) {
      const error = cause as TantraAcpError;
      if (error.code === "closed") return;
      showFailure(error, WATCH_INBOX);
      // An inbox that stayed empty would say that nothing waits.
      await new Promise((resolve) => setTimeout(resolve, core.timing.settleMs));
      if (watch === asked) watch = undefined;
    }
    core.changed();
  }

  function showFailure(error: TantraAcpError, noticeId: string): void {
    const { code, message, reason = message } = error;
    notices.add({ level: "error", code, message: reason }, noticeId);
    core.changed();
    core.report(error);
  }

  function rowOf({ askId, message, requestedBy, raisedAt, chat }: InboxEntry): InboxRow {
    const { sessionId, _meta } = message.params;
    const call = listOf(_meta?.["tantra-acp"]?.call).reduce(applyToView, undefined);
    const noticeId = NOTICE + askId;
    const options = message.method === "session/request_permission" ? message.params.options : [];
    const { respond, decline, ...asked } = askOf({ ...message, respond: submit });

    function submit(result: AskResult): void {
      const session = core.conversation(row.sessionId);
      const answer = { sessionId, askId, raisedAt, result, commandId: newCommandId() };
      const words = [wordsOf(row.ask.permissionOptions, result), asked.title].filter(Boolean);
      const click = { answer, words: words.join(": "), noticeId };
      notices.retract(noticeId);
      session.submit(clickCommand(session, click, counted));
    }

    function counted(): void {
      row.counted = true;
      core.notes.set(draftName(askId), "");
    }

    /** `answer` throws at a value that does not fit the ask. */
    function click(answer: () => void): void {
      if (isAnswering(row)) return;
      try {
        answer();
      } catch (error) {
        showFailure(error as TantraAcpError, noticeId);
      }
    }

    const row: InboxRow = {
      sessionId: chat?.sessionId ?? sessionId,
      ask: {
        ...asked,
        askId,
        sessionId,
        author: null,
        permissionOptions: listOf(options),
        toolCall: call?.entries.find((entry) => entry.kind === "tool"),
        canAnswer: true,
        status: "answerable",
        requestedBy: requestedBy ?? null,
        raisedAt,
        chat: chat ? { sessionId: chat.sessionId, title: chat.title ?? null } : null,
        respond: (value: AskAnswer) => click(() => respond(value as never)),
        decline: () => click(decline),
      },
    };
    return row;
  }

  function isAnswering({ counted, sessionId, ask }: InboxRow): boolean {
    return counted ?? core.engine.sessions.get(sessionId)?.outbox.get(ask.askId) !== undefined;
  }

  function stateOf(old: InboxState): InboxState {
    const { openPeer: peer, dialect } = core.engine;
    const available = peer ? dialect.extensions : old.available;
    const idle = peer ? "answerable" : "offline";
    const asks = Array.from(rows.values(), (row): InboxAsk => ({
      ...row.ask,
      status: isAnswering(row) ? "answering" : idle,
    }));
    const isCurrent = watch?.loaded && watch.peer === peer;
    return keep(old, {
      ...totals,
      asks: keepEach(old.asks, asks),
      available,
      loading: available && !isCurrent,
      notices: keep(old.notices, notices.list()),
    });
  }

  /** An answer's command tells its session how it went, and nobody may be looking at that session. */
  class NoticeCollector implements SessionPart {
    constructor(readonly session: Conversation) {}

    advance(): void {
      for (const notice of this.session.notices.list()) {
        if (!notice.id.startsWith(NOTICE)) continue;
        this.session.notices.retract(notice.id);
        notices.add(notice, notice.id);
      }
      if (!this.session.unanswered.some(({ kind }) => kind === "answer"))
        notices.remove(({ id, code }) => id.startsWith(NOTICE) && code === "unavailable");
    }
  }

  return {
    Part: NoticeCollector,
    update,
    state: (old) => ({ inbox: stateOf(old.inbox ?? UNLOADED_INBOX) }),
    notified(method, params) {
      if (method !== INBOX_CHANGED) return;
      const { askIds, entries, count = 0, capped = false } = params as Partial<InboxChanged>;
      for (const entry of listOf(entries)) rows.set(entry.askId, rowOf(entry));
      const known = listOf(askIds).filter((askId) => rows.has(askId));
      rows = new Map(known.map((askId) => [askId, rows.get(askId)!]));
      totals = { count, capped };
      core.changed();
    },
    retain(limit) {
      const retainer = { limit };
      retainers.add(retainer);
      core.changed();
      return () => {
        retainers.delete(retainer);
        core.changed();
      };
    },
    dismissNotice(noticeId) {
      notices.retract(noticeId);
      core.changed();
    },
  };
}
