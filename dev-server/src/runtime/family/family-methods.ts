import type { SessionHeader } from "../../journal/header.js";
import type { Turn } from "../agent.js";
import { canonicalJson } from "./agent-input.js";
import { FamilyCallError, TurnEndedError } from "../errors.js";
import * as family from "./family.js";
import { storable } from "../limits.js";
import { endTurn } from "../turn/open-work.js";
import type { TurnParts } from "../turn/turn-parts.js";

interface CallShown {
  name: string;
  args: unknown;
  targetId?: string;
}

/** The methods by which a turn reaches its parent and its children. */
export function familyMethods(
  { started, signal, recorder, samples, emit }: TurnParts,
  maxDepth: number,
  onFinished: () => void,
): Pick<Turn, "spawn" | "send" | "status" | "finish"> {
  const { id: turnId, agent } = started;
  const { visibleTo, submittedBy: user } = started.input;

  /** Commits a call, or its refusal. A turn that was cancelled meanwhile reaches nobody. */
  async function attempt<T>(
    shown: CallShown,
    work: (call: family.FamilyCall) => Promise<T>,
  ): Promise<T> {
    signal.throwIfAborted();
    // A refusal is stored with the arguments, so those must fit whatever the outcome.
    storable(shown, `A call of ${shown.name}`);
    const { call, events } = samples.openCall();
    void recorder.write(events);
    const outcome = await recorder.commit(async (draft, caller) => {
      if (caller.turn?.id !== turnId || caller.turn.cancelled) return new TurnEndedError();
      try {
        return { value: await work({ ...call, draft, caller, turnId, user }) };
      } catch (error) {
        if (!(error instanceof FamilyCallError)) throw error;
        draft.append(caller, {
          type: "family_call_failed",
          ...call,
          ...shown,
          error: error.message,
        });
        return error;
      }
    });
    if (outcome instanceof Error) throw outcome;
    return outcome.value;
  }

  return {
    async spawn(type, input, name) {
      requireText({ "A subagent's type": type, "An agent's input": input, "A name": name ?? "" });
      const declared = Object.keys(agent.subagents ?? {});
      return attempt({ name: "spawn", args: { agent_name: type, input, name } }, (call) =>
        family.spawn(call, { agent: type, input, name, declared, maxDepth, visibleTo }),
      );
    },

    async send(targetId, input) {
      requireText({ "A session id": targetId, "An agent's input": input });
      const shown = { name: "send", args: { agent_id: targetId, input }, targetId };
      await attempt(shown, (call) => family.send(call, targetId, input));
    },

    async finish(result) {
      const text = canonicalJson(result);
      await attempt({ name: "finish", args: { result: JSON.parse(text) } }, async (call) => {
        await family.finish(call, text);
        // In the same commit, so that no crash leaves a finished child with an open turn.
        const ending = { type: "turn_completed", stopReason: "finished" } as const;
        await endTurn(call.draft, call.caller, samples.closing("ended"), ending);
      });
      onFinished();
    },

    async status(targetId) {
      requireText({ "A session id": targetId });
      const { call, events } = samples.openCall();
      void recorder.write(events);
      const ref = { callId: call.callId, targetId };
      await emit({
        type: "tool_call_requested",
        ...ref,
        name: "status",
        args: { agent_id: targetId },
      });
      await emit({ type: "tool_call_started", ...ref });
      const child = await recorder.commit(async (draft, caller) => {
        const found = await draft.find(targetId);
        return found?.parentId === caller.id ? found : undefined;
      });
      if (!child) {
        const result = `${targetId} is not one of this agent's children`;
        await emit({ type: "tool_call_completed", ...ref, outcome: "failed", result });
        throw new FamilyCallError(result);
      }
      await emit({
        type: "tool_call_completed",
        ...ref,
        outcome: "succeeded",
        result: summary(child),
        // A script that is run again must be given the same header.
        memo: started.durable ? child : undefined,
      });
      return child;
    },
  };
}

function summary({ id, agent, name, status, finished }: SessionHeader): object {
  return { agent_id: id, agent, name, state: finished ? "finished" : status };
}

function requireText(values: Record<string, unknown>): void {
  for (const [what, value] of Object.entries(values)) {
    if (typeof value !== "string") throw new TypeError(`${what} must be a string`);
  }
}
