import type { Turn } from "../../runtime/index.js";

const TITLE_LENGTH = 40;

/** Names a session that has no title after the start of its first prompt. */
export async function nameSession(turn: Turn): Promise<void> {
  const { text, origin } = turn.input;
  if (origin !== "user" || turn.session.title !== null) return;
  const title = text.trim().slice(0, TITLE_LENGTH).toWellFormed();
  if (title) await turn.patch({ title });
}
