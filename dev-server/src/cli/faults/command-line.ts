import { basename } from "node:path";
import { RUNNERS } from "../../testing/fault-run/protocol.js";
import type { FaultsOptions } from "./flags.js";

type Command = FaultsOptions["command"];

/** What follows the first of these words is the runner's, and not that of npx or the like. */
const RUNNER_WORDS: readonly string[] = [...RUNNERS, "test", "--"];

/** Puts `extra` in place of the command's own flags of those names: Vitest refuses a flag twice. */
export function withArguments(command: Command, extra: string[]): Command {
  const replaced = new Set(extra.map(flagNameOf));
  const start = command.findIndex((word) => RUNNER_WORDS.includes(basename(word)));
  const isReplaced = (at: number): boolean =>
    start !== -1 && at > start && replaced.has(flagNameOf(command[at]!));
  const isItsValue = (at: number): boolean =>
    isReplaced(at - 1) && !command[at - 1]!.includes("=") && !command[at]!.startsWith("-");
  const [program, ...args] = command;
  const kept = args.filter((_word, index) => !isReplaced(index + 1) && !isItsValue(index + 1));

  // npm would take the arguments for its own, unless they follow a `--`.
  const needsSeparator = /^npm(\.cmd)?$/.test(basename(program)) && !args.includes("--");
  return [program, ...kept, ...(needsSeparator ? ["--"] : []), ...extra];
}

function flagNameOf(word: string): string {
  const name = word.replace(/[.=].*/s, "");
  return name === "-t" ? "--testNamePattern" : name;
}
