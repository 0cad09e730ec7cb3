import type { Input } from "../../journal/events.js";
import { isDue, type SessionHeader } from "../../journal/header.js";
import type { Agent } from "../agent.js";
import type { Agents } from "../agents.js";
import type { Draft } from "../commits/draft.js";
import { recoverTurn } from "./recovery.js";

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
