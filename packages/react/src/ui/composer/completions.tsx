import type { ReactNode } from "react";
import type { SlashCommand, RoomMember } from "tantra-acp/client";
import type { Labels } from "../labels.js";
import { Avatar } from "../shared/avatar.js";

export interface Completion {
  /** What goes into the field, with its `@` or `/`. */
  word: string;
  /** It has been typed out and needs nothing after it, so Enter sends. */
  isWhole?: boolean;
  row: ReactNode;
}

/** The ways to finish the word before the caret. */
export interface Offer {
  label: string;
  /** Where that word starts. */
  start: number;
  completions: Completion[];
  /** Whether a text names a member or a command, offered or not. It has no `@` or `/`. */
  isWord: (text: string) => boolean;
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
  const names = members.flatMap(({ id, name }) => [id, name]).map(folded);
  const isWord = (text: string): boolean => names.includes(folded(text));
  return { label: labels.members, start: match.index, completions, isWord };
}

/** Only the first word can be a command. */
const COMMAND = /^[/／]([^\s/]*)$/;

export function offerCommands(
  commands: readonly SlashCommand[],
  beforeCaret: string,
  labels: Labels,
): Offer | undefined {
  const typed = COMMAND.exec(beforeCaret)?.[1];
  if (typed === undefined) return undefined;
  const query = folded(typed);
  const rank = ({ name }: SlashCommand): number =>
    name === typed ? -1 : folded(name).indexOf(query);
  const completions = commands
    .filter(({ name }) => folded(name).includes(query))
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ name, hint, description }) => ({
      word: `/${name}`,
      isWhole: beforeCaret === `/${name}` && !hint,
      row: (
        <>
          <strong dir="ltr">/{name}</strong> {hint && <bdi className="acp-tag">{hint}</bdi>}{" "}
          <bdi>{description}</bdi>
        </>
      ),
    }));
  const isWord = (text: string): boolean => commands.some(({ name }) => name === text);
  return { label: labels.commands, start: 0, completions, isWord };
}

/** Without case, accents or wide letters. */
function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
