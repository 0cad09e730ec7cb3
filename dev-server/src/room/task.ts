import type { SlashCommand } from "#protocol";
import { isFromSubagent, lastReplyIn } from "../agents/shared/utterances.js";
import { PublicError, agentMessageOf, type Agent, type Turn } from "../runtime/index.js";
import type { Seat } from "./seat.js";

export const TASK: SlashCommand = {
  name: "task",
  description: "Runs a member in the background",
  hint: "@member what to do",
};

/** By a child's stop reason or else its outcome, as the Runtime reports them to its parent. */
const BAD_ENDS = new Map([
  ["failed", "The task failed"],
  ["interrupted", "The task was interrupted, because the server stopped"],
  ["cancelled", "The agent gave the task up"],
  ["max_tokens", "The task was cut off at the model's token limit"],
  ["max_steps", "The task was cut off at its limit of steps"],
  ["refusal", "The agent refused the task"],
]);

/**
 * A member at work in the background, in a child session whose last message is the result.
 * It takes one turn, and more only to hear from children of its own.
 */
export function asTask(agent: Agent): Agent {
  return {
    ...("runsCommands" in agent && { runsCommands: agent.runsCommands }),
    cancelGraceMs: agent.cancelGraceMs,
    subagents: agent.subagents,
    async run(turn) {
      let goesOn = false;
      try {
        const stopReason = await agent.run(turn);
        if (stopReason && stopReason !== "completed") return stopReason;
        goesOn = await hasMoreToHear(turn);
        if (goesOn) return stopReason;
      } finally {
        if (!goesOn) {
          // The agent is told even if the session has been deleted under it.
          const session = await turn.flush().catch(() => turn.session);
          await agent.closeSession?.({ ...turn, session });
        }
      }
      await turn.emit({ type: "sample_completed" });
      const result = lastReplyIn(await turn.messages());
      if (result === "") throw new PublicError("The agent ended the task without a word");
      const { unfinishedChildren, parentId } = await turn.flush();
      // A child that never finished keeps its parent from finishing too, but not from reporting.
      await (unfinishedChildren === 0 ? turn.finish(result) : turn.send(parentId!, result));
    },
  };
}

/** A task with no result sends the room no message, so a card says what became of it. */
export async function showBadEnd(turn: Turn, { id: author, member }: Seat): Promise<void> {
  const { senderId: targetId, text } = agentMessageOf(turn.input)!;
  const report = JSON.parse(text) as {
    outcome: string;
    stop_reason: string | null;
    error?: string;
  };
  const how = BAD_ENDS.get(report.stop_reason ?? report.outcome);
  if (!how) return;
  const call = { callId: "task", author, targetId };
  await turn.emit({
    type: "tool_call_requested",
    ...call,
    name: "task",
    title: `${member.name}'s task`,
  });
  const result = report.error ? `${how}: ${report.error}` : `${how}.`;
  await turn.emit({ type: "tool_call_completed", ...call, outcome: "failed", result });
}

async function hasMoreToHear(turn: Turn): Promise<boolean> {
  const { unfinishedChildren, inbox } = await turn.flush();
  if (inbox.length > 0) return true;
  return unfinishedChildren > 0 && unfinishedChildren > (await endedSubagents(turn)).size;
}

/** An external agent's subagent that has failed or been stopped will never finish. */
async function endedSubagents(turn: Turn): Promise<Set<string | undefined>> {
  const ids = new Set<string | undefined>();
  for await (const { event } of turn.history(0, { chunks: false })) {
    if (event.type !== "turn_started") continue;
    const { input } = event;
    if (input.origin === "turn_ended" && isFromSubagent(input)) ids.add(input.senderId);
  }
  return ids;
}
