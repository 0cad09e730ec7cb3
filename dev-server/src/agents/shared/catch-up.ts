import type { Utterance, Speaker } from "./utterances.js";

const MAX_QUOTE_LENGTH = 4000;
const MAX_NAME_LENGTH = 64;

/** What a person without a name is called. No member may have this id. */
export const UNNAMED = "user";

/** A person's name is stripped of `@` and most punctuation, or it could pass for an agent's. */
export function labelOf(speaker: Speaker, reader: string | undefined): string {
  if (speaker.kind === "agent") {
    return speaker.seat === reader
      ? "yourself, in another session"
      : `@${speaker.seat ?? "assistant"}`;
  }
  const name = (speaker.name ?? "").replaceAll(/[^\p{L}\p{M}\p{N}'._-]+/gu, " ").trim();
  return bounded(name, MAX_NAME_LENGTH) || `@${UNNAMED}`;
}

/** The block that tells an agent what it missed: `shown` are the most recent of `total` messages. */
export function catchUpBlock(
  shown: Utterance[],
  total: number,
  reader: string | undefined,
): string {
  const count = `${total} ${total === 1 ? "message" : "messages"}`;
  const extent = shown.length < total ? `the last ${shown.length} of ${count}` : count;
  return [
    `[Said while you were away: ${extent}. This is background, and your request is below it.]`,
    ...shown.map(
      ({ speaker, text }, index) => `[${index + 1}] ${labelOf(speaker, reader)}: ${quoted(text)}`,
    ),
    "[End of what you missed]",
  ].join("\n");
}

/** Strips line breaks and quote marks, with which a message could forge a marker or a speaker. */
function quoted(text: string): string {
  const line = bounded(text, MAX_QUOTE_LENGTH)
    .replaceAll(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ")
    .replaceAll(/["“”„‟«»″〝〞〟＂❝❞]/g, "'");
  return `“${line.trim()}”`;
}

function bounded(text: string, limit: number): string {
  return text.length <= limit
    ? text
    : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
