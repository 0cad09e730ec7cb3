/** What becomes of a turn that is open in the journal, and that no worker runs. */
import { callKey, type Input, type TurnEnding } from "../../journal/events.js";
import type { SessionHeader } from "../../journal/header.js";
import { clientCallIn } from "../commands/client-calls.js";
import type { Draft } from "../commits/draft.js";
import { endTurn } from "../turn/lifecycle.js";
import { OpenWork } from "../turn/open-work.js";

/** A turn that is cut off this often with nothing stored in between may be what kills the server. */
const MAX_CUT_OFFS = 3;

const STOPPED = { type: "turn_interrupted", reason: "process_stopped" } as const;

/**
 * Ends the turn, or makes it ready to be run again and returns its input.
 * `isDurable` speaks for the agent as it is now, which a deploy may have changed.
 */
export async function recoverTurn(
  draft: Draft,
  session: SessionHeader,
  isDurable: (input: Input) => boolean,
): Promise<Input | undefined> {
  const turn = session.turn!;
  const { durable } = turn;
  const open = await openWorkOf(draft, session);
  const end = async (ending: TurnEnding): Promise<undefined> => {
    // A durable turn stores the start of a call before the call runs, so its journal tells all.
    await endTurn(draft, session, open.closing(durable ? "ended" : "crashed"), ending);
  };
  if (!durable || turn.cancelled) return end(STOPPED);

  const started = await draft.event(session.id, turn.seq);
  if (started?.type !== "turn_started") throw new Error(`Session ${session.id} has lost a turn`);
  if (!isDurable(started.input)) return end(STOPPED);
  const cutOffs = durable.state === "running" ? durable.cutOffs + 1 : 0;
  if (cutOffs >= MAX_CUT_OFFS) {
    const detail = `The turn was cut off ${MAX_CUT_OFFS} times without progress`;
    return end({ ...STOPPED, detail });
  }

  await closeLostWork(draft, session, open);
  draft.update(session, { turn: { ...turn, durable: { ...durable, state: "running", cutOffs } } });
  return started.input;
}

async function openWorkOf(draft: Draft, session: SessionHeader): Promise<OpenWork> {
  const open = new OpenWork();
  const openSeqs = Object.values(session.turn!.open);
  const afterSeq = openSeqs.reduce((first, seq) => Math.min(first, seq - 1), session.lastSeq);
  for await (const { event } of draft.events(session.id, afterSeq)) {
    if (!event.late) open.note(event);
  }
  return open;
}

/** Closes what lived in the worker's memory: streaming text, running tools, and what those asked. */
async function closeLostWork(draft: Draft, session: SessionHeader, open: OpenWork): Promise<void> {
  const lost = new Set<string>();
  for (const event of open.closing("ended")) {
    if (event.type === "tool_call_completed") {
      if (event.cause === "not_run" || clientCallIn(session, event)) continue;
      lost.add(callKey(event));
    }
    draft.append(session, event);
  }
  for (const { askId, seq } of lost.size > 0 ? session.pendingAsks : []) {
    const raised = await draft.event(session.id, seq);
    if (raised?.type !== "ask_raised" || !raised.call || !lost.has(callKey(raised.call))) continue;
    const othersPending = session.pendingAsks.length > 1;
    draft.append(session, { type: "ask_withdrawn", askId, othersPending });
  }
}
