import type { Agent, SessionHeader } from "../runtime/index.js";
import { Reply } from "./reply.js";

/**
 * A member at work in the background, in a child session whose last message is the result.
 * It takes one turn, and more only to hear from children of its own.
 */
export function asTask(agent: Agent): Agent {
  return {
    cancelGraceMs: agent.cancelGraceMs,
    subagents: agent.subagents,
    async run(turn) {
      const reply = new Reply();
      let goesOn = false;
      try {
        const stopReason = await agent.run({
          ...turn,
          emit(output) {
            reply.note(output);
            return turn.emit(output);
          },
        });
        if (stopReason === "cancelled") return stopReason;
        goesOn = hasMoreToHear(await turn.flush());
        if (goesOn) return stopReason;
      } finally {
        if (!goesOn) {
          // The agent is told even if the session has been deleted under it.
          const session = await turn.flush().catch(() => turn.session);
          await agent.closeSession?.({ ...turn, session });
        }
      }
      await turn.finish(reply.last);
    },
  };
}

function hasMoreToHear({ unfinishedChildren, inbox }: SessionHeader): boolean {
  return unfinishedChildren > 0 || inbox.length > 0;
}
