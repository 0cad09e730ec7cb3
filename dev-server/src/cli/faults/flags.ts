import { parseArgs } from "node:util";
import { OPT_IN_FAULTS, RUNNERS } from "../../testing/fault-run/protocol.js";
import type { OptInFault, Runner } from "../../testing/fault-run/protocol.js";

export const FAULTS_HELP = `Usage: tantra-acp faults [options] -- TEST_COMMAND ARG…

Runs a Playwright, Vitest or Jest command once, and then each of its tests again for
each point at which its connection could fail.

  --budget CASES     try at most this many, shared evenly among the tests
  --include FAULT    also try one of these; repeatable:
                     ${OPT_IN_FAULTS.join(", ")}
  --json FILE        also write the report as JSON
  --test TEXT        only the tests whose name holds this text
  --point ID         only this point, such as prompt-1-response
  --runner RUNNER    ${RUNNERS.join(", ")}; lets --test narrow the first run too
  -h, --help         show this text`;

export interface FaultsOptions {
  command: [program: string, ...args: string[]];
  budget: number;
  include: OptInFault[];
  json?: string;
  test?: string;
  point?: string;
  runner?: Runner;
}

const FLAGS = {
  budget: { type: "string" },
  include: { type: "string", multiple: true },
  json: { type: "string" },
  test: { type: "string" },
  point: { type: "string" },
  runner: { type: "string" },
  help: { type: "boolean", short: "h" },
} as const;

export function parseFaultsLine(line: string[]): FaultsOptions | "help" {
  const split = line.includes("--") ? line.indexOf("--") : line.length;
  const parsed = parseArgs({ args: line.slice(0, split), options: FLAGS, allowPositionals: true });
  const { help, budget, include = [], runner, ...rest } = parsed.values;
  if (help) return "help";
  const [program, ...args] = line.slice(split + 1);
  if (!program || parsed.positionals.length > 0) {
    throw new Error("The test command goes after --, as in: faults -- npx playwright test");
  }
  if (budget !== undefined && !/^[1-9]\d*$/.test(budget)) {
    throw new Error(`--budget takes a number of cases, 1 or more, not ${budget}`);
  }
  return {
    ...rest,
    command: [program, ...args],
    budget: Number(budget ?? Infinity),
    include: include
      .flatMap((list) => list.split(","))
      .map((name) => oneOf(OPT_IN_FAULTS, name, "--include")),
    runner: runner === undefined ? undefined : oneOf(RUNNERS, runner, "--runner"),
  };
}

function oneOf<Name extends string>(names: readonly Name[], given: string, flag: string): Name {
  const name = names.find((known) => known === given);
  if (!name) throw new Error(`${flag} takes ${names.join(", ")}, not ${given}`);
  return name;
}
