import type { Agent } from "../runtime/index.js";
import { Reply } from "./reply.js";

/** A member at work in the background: one turn in a child session, whose last message is the result. */
export function asTask(agent: Agent): Agent {
  return {
    cancelGraceMs: agent.cancelGraceMs,
    closeSession: async (session) => agent.closeSession?.(session),
    async run(turn) {
      const reply = new Reply();
      try {
        await agent.run({
          ...turn,
          emit(output) {
            reply.note(output);
            return turn.emit(output);
          },
        });
      } finally {
        await agent.closeSession?.({ ...turn, session: await turn.flush() });
      }
      await turn.finish(reply.last);
    },
  };
}
