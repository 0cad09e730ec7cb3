import {
  PublicError,
  agentMessageOf,
  attachmentsOf,
  type Agent,
  type Turn,
} from "../runtime/index.js";
import { addressedByPerson, leadingNames } from "../agents/shared/addressing.js";
import { warnOfUnsent } from "./attachments.js";
import { converse, seatsNamed, type Rules } from "./conversation.js";
import type { Seat } from "./seat.js";
import { showBadEnd } from "./task.js";
import { nameSession, shortened } from "../agents/shared/title.js";

const TASK_COMMAND = /^\/task\s/;

/** Works out who answers a room's input, and lets them. */
export async function runRoom(
  turn: Turn,
  everyone: Seat[],
  rules: Rules,
): ReturnType<Agent["run"]> {
  const { input, session } = turn;
  const seats = everyone.filter(({ id }) => input.visibleTo?.includes(id) ?? true);
  const seq = session.turn?.seq ?? 0;
  const answer = (first: Seat[], text: string): ReturnType<Agent["run"]> =>
    converse(turn, seats, rules, first, { input: { ...input, text }, fromSeq: seq, toSeq: seq });

  await nameSession(turn, (key) => everyone.map((seat) => seat.qualify(key)));
  const tasked = everyone.find(({ id }) => id === input.senderName);
  if (tasked && input.origin === "turn_ended") return showBadEnd(turn, tasked);
  if (agentMessageOf(input) && input.origin !== "spawn") {
    // A member's own child reports to that member. A task's result only joins the conversation.
    return answer(
      seats.filter((seat) => seat.own(input.senderName ?? "") !== undefined),
      input.text,
    );
  }
  const ids = seats.map(({ id }) => id);
  if (input.origin === "user" && TASK_COMMAND.test(input.text)) return startTasks(turn, ids);

  const { to, text } = input.to
    ? { to: input.to, text: input.text }
    : addressedByPerson(input.text, ids);
  const named = seatsNamed(seats, to);
  if (input.origin === "user" && named[0]) await turn.patch({ memory: { addressed: named[0].id } });
  if (rules.discussion && named.length === 0 && !input.to) return answer(seats, text);

  // What is addressed to nobody goes to the member that was addressed last.
  const usual = seats.find(({ id }) => id === session.memory.addressed) ?? seats[0];
  const first = named.length > 0 || input.to ? named : seats.filter((seat) => seat === usual);
  for (const { id } of first.filter((seat) => seat.isHeld(session))) {
    await turn.emit({
      type: "notice_raised",
      severity: "info",
      title: `@${id} is only listening.`,
    });
  }
  return answer(first, text);
}

/** `/task @member what to do` */
async function startTasks(turn: Turn, members: string[]): Promise<void> {
  const { names, rest } = leadingNames(turn.input.text.replace(TASK_COMMAND, ""));
  if (names.length === 0 || rest === "" || !names.every((name) => members.includes(name))) {
    throw new PublicError(`Name a member and its task, as in: /task @${members[0]} check the logs`);
  }
  await warnOfUnsent(
    turn,
    "A task is given only text, and goes without",
    attachmentsOf(turn.input),
  );
  const { shown = turn.input.text } = turn.input;
  const request = shortened(
    leadingNames(shown.replace(TASK_COMMAND, "")).rest.replaceAll(/\s+/g, " "),
  );
  for (const name of names) await turn.spawn(name, rest, `${name}: ${request}`);
}
