import { fileOf } from "#protocol";
import type { Turn } from "../../runtime/index.js";

const TITLE_LENGTH = 40;

/** Names a session that has no title after the start of its first prompt, or else its first file. */
export async function nameSession(turn: Turn): Promise<void> {
  const { text, content, origin } = turn.input;
  if (origin !== "user" || turn.session.title !== null) return;
  const title = text.trim() || content?.map(fileOf).find(Boolean)?.name;
  if (title) await turn.patch({ title: title.slice(0, TITLE_LENGTH).toWellFormed() });
}
