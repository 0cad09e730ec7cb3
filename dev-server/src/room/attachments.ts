import { fileOf, isAccepted, type ContentBlock } from "#protocol";
import { acceptsOf, attachmentsOf, contentOf } from "../runtime/index.js";
import type { Agent, Input, Turn } from "../runtime/index.js";
import { namesOf } from "../agents/shared/utterances.js";
import type { Seat } from "./seat.js";

/** A room takes whatever one of its members does. */
export function acceptedByAny(agents: Agent[]): Agent["accepts"] {
  const union = (lists: (readonly string[])[]): string[] => [...new Set(lists.flat())];
  const declared = agents.map(({ accepts = [] }) => accepts);
  if (declared.every((accepts) => typeof accepts !== "function")) return union(declared);
  return async (logger) => {
    const answers = await Promise.allSettled(agents.map((agent) => acceptsOf(agent, logger)));
    // A member that cannot be started must not keep files from the others.
    return union(answers.map((answer) => (answer.status === "fulfilled" ? answer.value : [])));
  };
}

/** The input with only the files that a member takes. The user is told of the others. */
export async function inputFor(turn: Turn, seat: Seat, input: Input): Promise<Input> {
  if (!input.content) return input;
  const accepts = await acceptsOf(seat.agent, turn.logger);
  const takes = (block: ContentBlock): boolean => isAccepted(accepts, fileOf(block)!.mimeType);
  const files = attachmentsOf(input);
  await warnOfUnsent(
    turn,
    `@${seat.id} cannot read`,
    files.filter((block) => !takes(block)),
  );
  const taken = files.filter(takes);
  return { ...input, content: taken.length > 0 ? contentOf(input.text, taken) : undefined };
}

export async function warnOfUnsent(turn: Turn, lead: string, files: ContentBlock[]): Promise<void> {
  if (files.length === 0) return;
  await turn.emit({
    type: "notice_raised",
    severity: "warning",
    title: `${lead} ${namesOf(files)}.`,
  });
}
