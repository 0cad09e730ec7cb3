import { fileOf } from "#protocol";
import { PROMPT_TITLE_CHARACTERS, type Turn } from "../../runtime/index.js";

/** The key in a session's memory of the title that its agent may replace. */
const OWN_TITLE = "externalTitle";

/**
 * An agent may change a title of its own, but not one that a person or another member gave.
 * Where clients see prompts redacted it may not either, because it has read them whole.
 */
export async function retitle(turn: Turn, title: string): Promise<void> {
  if (turn.input.shown !== undefined) return;
  const header = await turn.flush();
  if (header.title !== null && header.title !== header.memory[OWN_TITLE]) return;
  await turn.patch({ title, memory: { [OWN_TITLE]: title } });
}

/**
 * Names a session after what clients see of its first prompt, until its agent has a better title.
 * In a room, `keysOfMembers` gives the keys under which each member finds one key of its memory.
 */
export async function nameSession(
  turn: Turn,
  keysOfMembers: (key: string) => string[] = () => [],
): Promise<void> {
  const { text, content, origin, shown } = turn.input;
  if (origin !== "user" || turn.session.title !== null) return;
  const title = shortened(
    shown ?? (text.trim() || (content?.map(fileOf).find(Boolean)?.name ?? "")),
  );
  if (title === "") return;
  const owners = shown === undefined ? [OWN_TITLE, ...keysOfMembers(OWN_TITLE)] : [];
  await turn.patch({ title, memory: Object.fromEntries(owners.map((key) => [key, title])) });
}

export function shortened(text: string): string {
  return text.slice(0, PROMPT_TITLE_CHARACTERS).toWellFormed();
}
