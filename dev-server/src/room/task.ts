import type { Agent } from "../runtime/index.js";
import { Reply } from "./reply.js";

/** A member at work in the background: one turn in a child session, whose last message is the result. */
export function asTask(agent: Agent): Agent {
  return {
    cancelGraceMs: agent.cancelGraceMs,
    async run(turn) {
      const reply = new Reply();
      try {
        const stopReason = await agent.run({
          ...turn,
          emit(output) {
            reply.note(output);
            return turn.emit(output);
          },
        });
        if (stopReason === "cancelled") return stopReason;
      } finally {
        // The agent is told even if the session has been deleted under it.
        const session = await turn.flush().catch(() => turn.session);
        await agent.closeSession?.({ ...turn, session });
      }
      await turn.finish(reply.last);
    },
  };
}
