/** What a session runs next: the turn that a restart left open, or its oldest input. */
import { callKey, type Input, type TurnEnding } from "../../journal/events.js";
import { isDue, type SessionHeader } from "../../journal/header.js";
import type { Agent } from "../agent.js";
import type { Agents } from "../agents.js";
import { listBacklog } from "../commands/backlog.js";
import { clientCallIn } from "../commands/client-calls.js";
import type { Draft } from "../commits/draft.js";
import { childCallIn } from "../family/child-calls.js";
import { endTurn, OpenWork } from "../turn/open-work.js";

export interface StartedTurn {
  id: string;
  input: Input;
  session: SessionHeader;
  agent: Agent;
  durable: boolean;
  /** An earlier run of the same turn was cut off or suspended. */
  resumed: boolean;
}

/**
 * Finds the session something to run. The caller runs no turn in it, so one that is open was
 * suspended, or left by a dead worker: it goes on if it is durable, and is interrupted if not.
 */
export async function startNextTurn(
  draft: Draft,
  sessionId: string,
  agents: Agents,
): Promise<StartedTurn | undefined> {
  const session = await draft.session(sessionId);
  if (!isDue(session)) return undefined;
  const { lineage, root } = await ancestryOf(draft, session);
  const waitedMs = Date.parse(draft.now) - Date.parse(session.updatedAt);
  if (!agents.takes(root.agent, waitedMs)) return undefined;
  const agent = agents.resolve(lineage);
  const isDurable = (input: Input): boolean => isDurableFor(agent, input);

  const resumed = session.turn && (await recoverTurn(draft, session, isDurable));
  const input = resumed ?? (await takeInput(draft, session, isDurable));
  if (!input || !session.turn) return undefined;
  const { id, durable } = session.turn;
  // A turn keeps its model through a restart, whatever has been picked since.
  const model = durable && resumed ? durable.model : (session.model ?? root.model);
  if (durable) durable.model = model;
  return {
    id,
    input,
    agent,
    session: { ...session, model },
    durable: durable !== undefined,
    resumed: input === resumed,
  };
}

function isDurableFor({ durable }: Agent, input: Input): boolean {
  try {
    return (typeof durable === "function" ? durable(input) : durable) === true;
  } catch {
    // A throw would fail this commit each time, and the session would never run again.
    return false;
  }
}

async function takeInput(
  draft: Draft,
  session: SessionHeader,
  isDurable: (input: Input) => boolean,
): Promise<Input | undefined> {
  const [next] = session.inbox;
  if (!next) return undefined;
  await listBacklog(draft, session, 1);
  const queued = await draft.event(session.id, next.seq);
  if (queued?.type !== "input_queued") throw new Error(`Session ${session.id} has lost an input`);
  const { commandId: turnId, input } = queued;
  const durable = isDurable(input) || undefined;
  draft.append(session, { type: "turn_started", turnId, agent: session.agent, input, durable });
  return input;
}

/** The agents from the root down to the session's own, and that root. */
async function ancestryOf(
  draft: Draft,
  session: SessionHeader,
): Promise<{ lineage: string[]; root: SessionHeader }> {
  const lineage = [session.agent];
  let root = session;
  while (root.parentId !== null) {
    root = await draft.session(root.parentId);
    lineage.unshift(root.agent);
  }
  return { lineage, root };
}

/** A turn that is cut off this often with nothing stored in between may be what kills the server. */
const MAX_CUT_OFFS = 3;

const STOPPED = { type: "turn_interrupted", reason: "process_stopped" } as const;

/**
 * Ends the turn, or makes it ready to be run again and returns its input.
 * `isDurable` speaks for the agent as it is now, which a deploy may have changed.
 */
async function recoverTurn(
  draft: Draft,
  session: SessionHeader,
  isDurable: (input: Input) => boolean,
): Promise<Input | undefined> {
  const turn = session.turn!;
  const { durable } = turn;
  const open = await OpenWork.read(session, (seq) => draft.events(session.id, seq));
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

/** Closes what lived in the worker's memory: streaming text, running tools, and what those asked. */
async function closeLostWork(draft: Draft, session: SessionHeader, open: OpenWork): Promise<void> {
  const lost = new Set<string>();
  for (const event of open.closing("ended")) {
    if (event.type === "tool_call_completed") {
      const isElsewhere = clientCallIn(session, event) ?? childCallIn(session, event);
      if (event.outcome === "not_run" || isElsewhere) continue;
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
