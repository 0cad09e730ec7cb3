import { PublicError } from "../../runtime/index.js";

export const MEMBER_ID = /^[a-z\d][a-z\d_-]*$/;

// A name followed by a slash is a scoped package, such as @types/node, and addresses nobody.
const NAME = String.raw`@([a-z\d][a-z\d_-]*)(?![\w/-])`;
const LEADING = new RegExp(String.raw`\s*${NAME}[,:]?`, "giy");
const ANYWHERE = new RegExp(String.raw`(?<!\S)${NAME}`, "gi");
const CODE = /```[^]*?(```|$)|`[^`\n]*`/g;

/** The names that a text opens with, and what follows them. */
export function leadingNames(text: string): { names: string[]; rest: string } {
  const matches = [...text.matchAll(LEADING)];
  const length = matches.reduce((sum, [whole]) => sum + whole.length, 0);
  return { names: namesIn(matches), rest: length > 0 ? text.slice(length).trimStart() : text };
}

/** Whom a person's text is for: those that it opens with, or else any member that it mentions. */
export function addressedByPerson(text: string, members: string[]): { to: string[]; text: string } {
  const { names, rest } = leadingNames(text);
  const unknown = names.find((name) => !members.includes(name));
  if (unknown !== undefined) {
    throw new PublicError(
      `Nobody here is called @${unknown}. The members are @${members.join(", @")}.`,
    );
  }
  if (names.length > 0) return { to: names, text: rest || text };
  const mentioned = namesIn([...text.replaceAll(CODE, " ").matchAll(ANYWHERE)]);
  return { to: mentioned.filter((name) => members.includes(name)), text };
}

/** Agents talk about each other a lot, so only a name at the start of a line hands over. */
export function addressedByAgent(text: string, members: string[]): string[] {
  const lines = text.replaceAll(CODE, "code").split("\n");
  const names = new Set(lines.flatMap((line) => leadingNames(line).names));
  return [...names].filter((name) => members.includes(name));
}

function namesIn(matches: RegExpMatchArray[]): string[] {
  return [...new Set(matches.map(([, name = ""]) => name.toLowerCase()))];
}
