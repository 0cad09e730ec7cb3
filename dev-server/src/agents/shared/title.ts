import { fileOf } from "#protocol";
import type { Turn } from "../../runtime/index.js";
import type { Seat } from "../../room/seat.js";

const TITLE_LENGTH = 40;

/** An agent may change a title of its own, but not one that a person or another member gave. */
export async function retitle(turn: Turn, title: string): Promise<void> {
  const header = await turn.flush();
  if (header.title !== null && header.title !== header.memory.externalTitle) return;
  await turn.patch({ title, memory: { externalTitle: title } });
}

/** Names a session after its first prompt, until its agent, or one of `members`, has a better title. */
export async function nameSession(turn: Turn, members: Seat[] = []): Promise<void> {
  const { text, content, origin } = turn.input;
  if (origin !== "user" || turn.session.title !== null) return;
  const title = shortened(text.trim() || (content?.map(fileOf).find(Boolean)?.name ?? ""));
  if (title === "") return;
  const own = { externalTitle: title };
  const memory: Record<string, unknown> = Object.assign(
    {},
    own,
    ...members.map((seat) => seat.qualifyKeys(own)),
  );
  await turn.patch({ title, memory });
}

export function shortened(text: string): string {
  return text.slice(0, TITLE_LENGTH).toWellFormed();
}
