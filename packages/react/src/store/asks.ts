import { askOf, type AgentRequest, type TantraAcpError, type ToolEntry } from "tantra-acp/client";
import { entryKey, entryOf, rosterEntryOf } from "#entries";
import {
  listOf,
  newCommandId,
  type AskMessage,
  type AskResult,
  type SessionUpdate,
} from "#protocol";
import { addNotice, isLive, isWriter, rootIdOf, showFailure, viewIn, type Core } from "./core.js";
import type { Slot, Timer } from "./slot.js";
import type { PendingAsk } from "./types.js";
import { isReader } from "./writer.js";

/** An ask outlives its requests: the server makes a new one for each writer. */
interface KnownAsk {
  shown: Omit<PendingAsk, "toolCall" | "status">;
  toolCallId: string | undefined;
  /** Set if the extensions listed it, which can be before the roster names its session. */
  rootId?: string;
  request?: AgentRequest;
  /** A click that waits for its request. It does not survive the connection. */
  answer?: AskResult;
  /** Runs from the click until the server confirms. */
  answering?: Timer;
}

export interface Asks {
  receive(request: AgentRequest): void;
  /** Without the extensions, only a session's states say that its asks are over. */
  noteUpdate(sessionId: string, update: SessionUpdate): void;
  reconcile(): void;
  /** The sessions to keep open: each ask's root, and a child whose tool call is asked about. */
  busySessions(): string[];
  /** The oldest ask of a root, or of the given sessions if they are only a branch of its tree. */
  pendingIn(root: Slot, branch?: string[]): PendingAsk | undefined;
}

function askIdOf(message: AskMessage): string | undefined {
  return message.params?._meta?.tantra?.askId;
}

export function createAsks(core: Core): Asks {
  const asks = new Map<string, KnownAsk>();

  const rootOf = (ask: KnownAsk): Slot | undefined =>
    core.slots.get(ask.rootId ?? rootIdOf(core, ask.shown.sessionId));

  function learn(askId: string, message: AskMessage): KnownAsk {
    const known = asks.get(askId);
    if (known) return known;
    const approval = message.method === "session/request_permission";
    const { respond, ...form } = askOf({ ...message, respond: (result) => submit(ask, result) });
    const ask: KnownAsk = {
      toolCallId: approval
        ? message.params.subject?.toolCall?.toolCallId
        : message.params.toolCallId,
      shown: {
        ...form,
        askId,
        sessionId: message.params.sessionId,
        permissionOptions: approval ? listOf(message.params.options) : [],
        respond(value) {
          const root = rootOf(ask);
          if (!root || asks.get(askId) !== ask || ask.answering || !isLive(core, root)) return;
          try {
            respond(value);
          } catch (error) {
            showFailure(core, root, error as TantraAcpError);
          }
        },
      },
    };
    asks.set(askId, ask);
    return ask;
  }

  function submit(ask: KnownAsk, result: AskResult): void {
    ask.answer = result;
    ask.answering = setTimeout(offerAgain, core.timing.answerMs, ask);
    rootOf(ask)!.wantsWriter = true;
    core.changed();
  }

  function stopAnswering(ask: KnownAsk): void {
    clearTimeout(ask.answering);
    ask.answering = ask.answer = undefined;
  }

  function forget(ask: KnownAsk): void {
    stopAnswering(ask);
    asks.delete(ask.shown.askId);
  }

  /** A server that drops an answer says nothing, and asks again only after a resume as writer. */
  function offerAgain(ask: KnownAsk): void {
    const root = rootOf(ask);
    if (core.state.extensions) stopAnswering(ask);
    else forget(ask);
    if (root && isWriter(core, root)) {
      const message = "The server did not confirm the answer";
      addNotice(root, { level: "warning", code: "unconfirmed", message });
      core.client.resume(root.id, { mode: "write" }).catch(core.report);
    }
    core.changed();
  }

  /** Judges an ask that has no request: it is answered, withdrawn, or with another writer. */
  function isOver({ shown: { askId, sessionId } }: KnownAsk, root: Slot): boolean {
    if (core.state.extensions) {
      return root.vacancy !== "unknown" && !root.feed.asks.some((ask) => askIdOf(ask) === askId);
    }
    const asker =
      sessionId === root.id ? viewIn(root) : rosterEntryOf(root.feed.transcript, sessionId);
    return asker?.state?.state !== "requires_action";
  }

  function reconcileOne(ask: KnownAsk): void {
    const root = rootOf(ask);
    if (ask.request?.signal.aborted) ask.request = undefined;
    if (!root || root.link === "missing") {
      if (!ask.request) forget(ask);
    } else if (!isLive(core, root) || isReader(core, root)) {
      // Whether an answer arrived is unknown now. If it did not, only a new click may send it.
      stopAnswering(ask);
    } else if (ask.answer && ask.request) {
      deliver(ask, root, ask.request, ask.answer);
    }
    if (root && isLive(core, root) && !ask.request && isOver(ask, root)) forget(ask);
  }

  function deliver(ask: KnownAsk, root: Slot, request: AgentRequest, answer: AskResult): void {
    try {
      request.respond(answer);
    } catch (error) {
      stopAnswering(ask);
      return showFailure(core, root, error as TantraAcpError);
    }
    ask.request = ask.answer = undefined;
    // The profile alone confirms no answer but a root's, by its ask id.
    const confirmable = core.state.extensions || request.sessionId === root.id;
    if (!confirmable || !askIdOf(request)) forget(ask);
  }

  function statusOf(ask: KnownAsk, root: Slot): PendingAsk["status"] {
    if (ask.answering) return "answering";
    if (isWriter(core, root)) return "answerable";
    return isReader(core, root) ? "read_only" : "offline";
  }

  return {
    receive(request) {
      const ask = learn(askIdOf(request) ?? newCommandId(), request);
      if (!ask.answer) stopAnswering(ask);
      ask.request = request;
      request.signal.addEventListener("abort", core.changed);
      core.changed();
    },
    noteUpdate(sessionId, update) {
      if (core.state.extensions || update.sessionUpdate !== "state_update") return;
      // In a replay, the state may be back at `requires_action` before anyone looks at it.
      const movedOn = update.state !== "requires_action";
      const mark = update._meta?.tantra?.ask;
      for (const [askId, ask] of asks) {
        const answered = mark?.state === "answered" && mark.askId === askId;
        const asked = ask.request?.signal.aborted === false;
        if (answered || (movedOn && !asked && ask.shown.sessionId === sessionId)) forget(ask);
      }
    },
    reconcile() {
      for (const { id, feed } of core.slots.values()) {
        for (const message of feed.asks) {
          const askId = askIdOf(message);
          if (askId) learn(askId, message).rootId = id;
        }
      }
      asks.forEach(reconcileOne);
    },
    busySessions: () =>
      [...asks.values()].flatMap((ask) => {
        const { sessionId } = ask.shown;
        return ask.toolCallId && core.roots.has(sessionId) ? sessionId : (rootOf(ask)?.id ?? []);
      }),
    pendingIn(root, branch) {
      const pending = [...asks.values()].filter(
        (ask) => rootOf(ask) === root && (branch?.includes(ask.shown.sessionId) ?? true),
      );
      // One that this writer was not asked again must not hide one that it was.
      const ask = pending.find(({ request, answering }) => request ?? answering) ?? pending[0];
      if (!ask) return undefined;
      const view = viewIn(core.slots.get(ask.shown.sessionId));
      const toolCall = view && entryOf(view, entryKey({ kind: "tool", id: ask.toolCallId ?? "" }));
      return {
        ...ask.shown,
        toolCall: toolCall as ToolEntry | undefined,
        status: statusOf(ask, root),
      };
    },
  };
}
