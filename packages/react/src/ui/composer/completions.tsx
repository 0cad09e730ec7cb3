import type { ReactNode } from "react";
import type { RoomMember } from "tantra-acp/client";
import type { Labels } from "../labels.js";
import { Avatar } from "../shared/avatar.js";

export interface Completion {
  /** What goes into the field, with its `@` or `/`. */
  word: string;
  row: ReactNode;
}

/** The ways to finish the word before the caret. */
export interface Offer {
  label: string;
  /** Where that word starts. */
  start: number;
  completions: Completion[];
}

/** Chinese, Japanese and Thai put no space before a word, and their keyboards type a wide `＠`. */
const MENTION =
  /(?<=^|[\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}、。，])[@＠]([^\s@＠]*)$/u;

export function offerMembers(
  members: readonly RoomMember[],
  beforeCaret: string,
  labels: Labels,
): Offer | undefined {
  const match = members.length > 0 ? MENTION.exec(beforeCaret) : null;
  if (!match) return undefined;
  const query = folded(match[1] ?? "");
  const completions = members
    .filter(({ id, name }) => [id, ...name.split(" ")].some((one) => folded(one).startsWith(query)))
    .map((member) => ({
      word: `@${member.id}`,
      row: (
        <>
          <Avatar member={member} />
          <strong>{member.name}</strong> <bdi>@{member.id}</bdi> <bdi>{member.description}</bdi>
        </>
      ),
    }));
  return { label: labels.members, start: match.index, completions };
}

/** Without case, accents or wide letters. */
function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
