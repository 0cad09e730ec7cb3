import type { Agent, Turn } from "tantra-acp/server";

interface Observers {
  /** Not for the later runs of a durable turn. */
  onTurn(turn: Turn): unknown;
  /** Each time that a tool is really run, with a name that is the same for the same call. */
  onEffect(effect: string): unknown;
}

/** The same agent, telling of what it does. */
export function observed(agent: Agent, observers: Observers): Agent {
  return {
    ...agent,
    run(turn) {
      if (!turn.resumed) observers.onTurn(turn);
      return agent.run({
        ...turn,
        runTool: (callId, effect) =>
          turn.runTool(callId, () => (observers.onEffect(`${turn.id} ${callId}`), effect())),
      });
    },
  };
}
