/** How a turn ends: what it has left open, and the commit that closes that. */
import { mergeSources } from "#protocol";
import {
  callKey,
  stampsOf,
  type AskResponse,
  type CallRef,
  type EventOf,
  type JournalEvent,
  type LoggedEvent,
  type Stamps,
  type TurnEnding,
} from "../../journal/events.js";
import { isOpenCall, type SessionHeader } from "../../journal/header.js";
import { deriveId } from "../../support/ids.js";
import { clientCallIn } from "../commands/client-calls.js";
import type { Draft } from "../commits/draft.js";
import { canonicalJson } from "../family/agent-input.js";
import { callAwaiting, childCallIn, stopAwaited, wakeCaller } from "../family/child-calls.js";
import { deliver } from "../family/family.js";

export const UNFINISHED = "no result: this call was still open when its turn ended";

type FinalPart = EventOf<"reasoning_part" | "text_part">;

/**
 * Why a turn left work open: the user `stopped` it, it `ended` in another way, or its worker `crashed`.
 * After a crash a call may have run although its start was never stored.
 */
export type CutShort = "stopped" | "ended" | "crashed";

/** The result of a call whose approval got no yes, by its outcome. */
export const REFUSALS = {
  denied: "denied by user",
  expired: "not run: nobody answered its approval in time",
};

type RefusedOutcome = keyof typeof REFUSALS;

interface OpenCall {
  ref: CallRef & Stamps & { targetId?: string };
  name: string;
  unannounced: boolean;
  started: boolean;
  /** The approval that it waits for. */
  askId?: string;
  refusal?: RefusedOutcome;
}

/**
 * Tracks a turn's unfinished text and tool calls, and gives the events that close them.
 * A running turn and crash recovery both use it, so that every turn ends in the same way.
 */
export class OpenWork {
  readonly #parts = new Map<string, FinalPart>();
  readonly #calls = new Map<string, OpenCall>();

  /** What a session's journal leaves open. It reads only from the first event that is unfinished. */
  static async read(
    { turn, lastSeq }: SessionHeader,
    eventsAfter: (seq: number) => AsyncIterable<LoggedEvent>,
  ): Promise<OpenWork> {
    const open = new OpenWork();
    const openSeqs = Object.values(turn?.open ?? {});
    const afterSeq = openSeqs.reduce((first, seq) => Math.min(first, seq - 1), lastSeq);
    for await (const { event } of eventsAfter(afterSeq)) {
      if (!event.late) open.note(event);
    }
    return open;
  }

  note(event: JournalEvent): void {
    switch (event.type) {
      case "reasoning_delta":
      case "text_delta": {
        const { sampleId, text } = event;
        const type = event.type === "text_delta" ? "text_part" : "reasoning_part";
        const part: FinalPart = this.#parts.get(type + sampleId) ?? {
          type,
          sampleId,
          text: "",
          ...stampsOf(event),
        };
        this.#parts.set(type + sampleId, part);
        part.text += text;
        if (event.type !== "text_delta" || part.type !== "text_part") break;
        if (event.sources) part.sources = mergeSources(part.sources, event.sources);
        if (event.memo !== undefined) part.memo = event.memo;
        break;
      }
      case "reasoning_part":
      case "text_part":
        this.#parts.delete(event.type + event.sampleId);
        break;
      case "tool_call_requested": {
        const { sampleId, callId, targetId, unannounced = false } = event;
        const ref = { sampleId, callId, targetId, ...stampsOf(event) };
        this.#calls.set(callKey(event), { ref, name: event.name, unannounced, started: false });
        break;
      }
      case "tool_call_revised":
        if (event.unannounced === false) this.#change(event, { unannounced: false });
        break;
      case "tool_call_started":
      case "tool_progress":
        this.#change(event, { started: true });
        break;
      case "ask_raised":
        if (event.call && event.request.kind === "approval")
          this.#change(event.call, { askId: event.askId });
        break;
      case "ask_answered":
        this.settleAsk(event.askId, event.response);
        break;
      case "ask_withdrawn":
        this.settleAsk(event.askId);
        break;
      case "tool_call_completed":
        this.#calls.delete(callKey(event));
        break;
      default:
    }
  }

  settleAsk(askId: string, response?: AskResponse): void {
    for (const call of this.#calls.values()) {
      if (call.askId !== askId) continue;
      delete call.askId;
      if (response?.kind !== "approval") continue;
      call.refusal = response.allow ? undefined : response.expired ? "expired" : "denied";
    }
  }

  /** Why an open call must not run, if the last approval that was asked for it got no yes. */
  refusalOf(ref: CallRef): RefusedOutcome | undefined {
    return this.#calls.get(callKey(ref))?.refusal;
  }

  /** The tool of an open call. */
  nameOf(ref: CallRef): string | undefined {
    return this.#calls.get(callKey(ref))?.name;
  }

  stateOf(ref: CallRef): "requested" | "started" | "closed" {
    const call = this.#calls.get(callKey(ref));
    return !call ? "closed" : call.started ? "started" : "requested";
  }

  stampsOf(ref: CallRef): Stamps {
    return stampsOf(this.#calls.get(callKey(ref))?.ref ?? {});
  }

  /** Whether the agent has a tool running, which would be lost with its memory. */
  get runsTool(): boolean {
    return [...this.#calls.values()].some((call) => mayHaveRun(call, "ended"));
  }

  /** Whether a call is open, and cannot have run. */
  isUnrun(ref: CallRef): boolean {
    const call = this.#calls.get(callKey(ref));
    return call !== undefined && !mayHaveRun(call, "ended");
  }

  /** The events that make the streamed text final. */
  finalText(): JournalEvent[] {
    return [...this.#parts.values()].map((part) => ({ ...part }));
  }

  /** The events that leave nothing open. */
  closing(why: CutShort): JournalEvent[] {
    return [...this.finalText(), ...[...this.#calls.values()].map((call) => closed(call, why))];
  }

  #change(ref: CallRef, changes: Partial<OpenCall>): void {
    Object.assign(this.#calls.get(callKey(ref)) ?? {}, changes);
  }
}

function mayHaveRun({ started, unannounced, askId }: OpenCall, why: CutShort): boolean {
  if (unannounced) return askId === undefined;
  return started || (askId === undefined && why === "crashed");
}

function closed(call: OpenCall, why: CutShort): JournalEvent {
  const outcome = !mayHaveRun(call, why) ? "not_run" : why === "stopped" ? "stopped" : "unknown";
  return { type: "tool_call_completed", ...call.ref, outcome, result: UNFINISHED };
}

/** Ends the open turn. A cancel that was committed first wins over any other ending. */
export async function endTurn(
  draft: Draft,
  session: SessionHeader,
  closing: JournalEvent[],
  intended: TurnEnding,
): Promise<void> {
  const { turn, parentId } = session;
  if (!turn) return;
  let ending: TurnEnding = turn.cancelled ? { type: "turn_cancelled" } : intended;
  await stopAwaited(draft, session);
  const parent = parentId === null ? undefined : await draft.session(parentId);
  const isAwaited = parent && !session.finished && callAwaiting(parent, session.id);
  if (isAwaited) ending = await wakeCaller(draft, session, parent, ending);
  for (const event of closing) close(draft, session, event);
  const withdrawnAsks = session.pendingAsks.map(({ askId }) => askId);
  draft.append(session, { ...ending, turnId: turn.id, withdrawnAsks });

  // A cancel starts no turn, and a finished child has already told its parent.
  if (!parent || isAwaited || turn.cancelled || session.finished) return;
  const report = canonicalJson({
    child_id: session.id,
    turn_id: turn.id,
    outcome: ending.type.slice("turn_".length),
    stop_reason: ending.type === "turn_completed" ? ending.stopReason : null,
    error: ending.type === "turn_failed" ? ending.error : undefined,
  });
  const message = {
    origin: "turn_ended",
    senderId: session.id,
    senderName: session.agent,
    text: report,
  } as const;
  const started = await draft.event(session.id, turn.seq);
  const user = started?.type === "turn_started" ? started.input.submittedBy : undefined;
  await deliver(draft, parent, deriveId(session.id, turn.id), message, user);
}

/** Appends a closing event. A browser can start or finish a call unseen by this worker, so the header decides. */
function close(draft: Draft, session: SessionHeader, event: JournalEvent): void {
  if (event.type !== "tool_call_completed") return void draft.append(session, event);
  if (!isOpenCall(session, event)) return;
  const inClient = clientCallIn(session, event);
  const ran = session.turn?.cancelled ? "stopped" : "unknown";
  const runsElsewhere = inClient?.run ?? childCallIn(session, event);
  const outcome = runsElsewhere ? ran : inClient ? "not_run" : event.outcome;
  draft.append(session, { ...event, outcome });
}
