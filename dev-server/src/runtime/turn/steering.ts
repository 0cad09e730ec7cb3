/** How a running turn takes the prompts that steer it. */
import type { AskRequest, AskResponse, Input } from "../../journal/events.js";
import type { QueuedInput, SessionHeader } from "../../journal/header.js";
import type { Turn } from "../agent.js";
import { declining } from "../commands/responses.js";
import type { Draft } from "../commits/draft.js";
import { callAwaiting } from "../family/child-calls.js";
import type { TurnParts } from "./turn-parts.js";

/**
 * The oldest prompt that may join the turn which `input` started. Only its own user's may, since the
 * turn's tools act with that user's rights.
 */
function nextSteer({ turn, inbox }: SessionHeader, input: Input): QueuedInput | undefined {
  if (!turn || turn.cancelled || input.visibleTo || input.standalone) return undefined;
  return inbox.find(({ steers }) => steers && !steers.ownTurn && steers.user === input.submittedBy);
}

/** The no that a steering prompt gives to an ask. */
export function steeredAway(request: AskRequest): AskResponse {
  return { ...declining(request), steered: true } as AskResponse;
}

/** Whether a new ask of this session would keep a steering prompt from being heard. */
export async function holdsUpSteer(draft: Draft, session: SessionHeader): Promise<boolean> {
  const { id, parentId, turn, inbox } = session;
  if (parentId !== null) {
    const parent = await draft.session(parentId);
    return callAwaiting(parent, id) !== undefined && holdsUpSteer(draft, parent);
  }
  const started = turn && inbox.some(({ steers }) => steers) && (await draft.event(id, turn.seq));
  return !!started && started.type === "turn_started" && !!nextSteer(session, started.input);
}

export function steeringMethods(parts: TurnParts): Pick<Turn, "takeSteer" | "untilSteered"> {
  const { started, signal, recorder, samples, waits } = parts;
  const waiting = (session: SessionHeader): QueuedInput | undefined =>
    session.turn?.id === started.id ? nextSteer(session, started.input) : undefined;

  async function look(): Promise<QueuedInput | undefined> {
    const session = await recorder.commit(async (_draft, header) => header);
    waits.observe(session);
    return waiting(session);
  }

  return {
    async untilSteered(options) {
      await look();
      await waits.until((session) => waiting(session) !== undefined, options?.signal);
    },
    async takeSteer(lookNumber) {
      signal.throwIfAborted();
      if (!(await look()) || signal.aborted) return undefined;
      // What the agent says next shows below the prompt.
      void recorder.write(samples.eventsFor({ type: "sample_completed" }));
      const { session, input } = await recorder.commit(async (draft, header) => {
        const next = signal.aborted ? undefined : waiting(header);
        const queued = next && (await draft.event(header.id, next.seq));
        if (queued?.type !== "input_queued") return { session: header };
        draft.append(header, { ...queued, type: "input_taken", look: lookNumber });
        return { session: header, input: queued.input };
      });
      waits.observe(session);
      return input;
    },
  };
}
