import { parseArgs } from "node:util";
import { DEFAULT_HOST, DEFAULT_PORT } from "../dev/dev-server.js";
import { DEFAULT_STORE } from "../serve/stored-backend.js";

export const HELP = `Usage: tantra-acp [options] [-- AGENT_COMMAND ARG…]
                                   serve the playground at / and ACP at /acp
       tantra-acp stdio [options] [-- AGENT_COMMAND ARG…]
                                   serve one client on stdin and stdout; it must speak
                                   ACP v2, and an editor that speaks only v1 is refused
       tantra-acp export [SESSION_ID] [--store STORE] [--out FILE]
                                   write a session, by default the newest, as a recording
       tantra-acp backup FILE [--store STORE]
                                   copy a SQLite store, also while its server runs
       tantra-acp restore [FILE] [--store STORE]
                                   put that copy in the store's place, and end its unfinished
                                   work; without FILE, end the work of a store that you restored
       tantra-acp faults [options] -- TEST_COMMAND ARG…
                                   run tests with each connection fault (see faults --help)

What runs (one of these; default: the demo):
  --scenario FILE         a TypeScript or JavaScript file whose default export is a
                          scenario, or a .json recording
  --config FILE           such a file whose default export is a room or another agent
  -- AGENT_COMMAND ARG…   an agent that speaks ACP v1 on stdin and stdout

For AGENT_COMMAND:
  --permissions ask|deny|allow
                          how its permission requests are answered (default: ask)
  --auth-method ID        one of its ways to sign in, used at each start
  --cwd DIR               where it runs and works (default: this directory)

The server:
  --store STORE           where sessions are kept: a SQLite file, memory, or
                          postgres://… (default: ${DEFAULT_STORE})
  --no-extensions         offer none of the tantra-acp extensions

Who can connect (not for stdio):
  --port PORT             0 picks a free one (default: ${DEFAULT_PORT})
  --host HOST             one that is not loopback needs --token (default: ${DEFAULT_HOST})
  --token TOKEN           require ?token=TOKEN of every socket (default: none, or
                          with an external agent one that is kept beside the store)
  --allow-origin URL      allow pages from this origin too, besides loopback; repeatable
  --allow-missing-origin  allow clients that send no Origin, such as Node's

  -h, --help              show this text
  -v, --version           show the version`;

const NETWORK_FLAGS = {
  port: { type: "string" },
  host: { type: "string" },
  token: { type: "string" },
  "allow-origin": { type: "string", multiple: true },
  "allow-missing-origin": { type: "boolean" },
} as const;

const BACKEND_FLAGS = {
  scenario: { type: "string" },
  config: { type: "string" },
  permissions: { type: "string" },
  "auth-method": { type: "string" },
  cwd: { type: "string" },
  store: { type: "string" },
  "no-extensions": { type: "boolean" },
} as const;

const EXPORT_FLAGS = { store: BACKEND_FLAGS.store, out: { type: "string" } } as const;

const ABOUT_FLAGS = {
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "v" },
} as const;

const FLAGS = { ...NETWORK_FLAGS, ...BACKEND_FLAGS, ...EXPORT_FLAGS, ...ABOUT_FLAGS };

const COMMAND_FLAGS = {
  serve: { ...NETWORK_FLAGS, ...BACKEND_FLAGS },
  stdio: BACKEND_FLAGS,
  export: EXPORT_FLAGS,
  backup: { store: BACKEND_FLAGS.store },
  restore: { store: BACKEND_FLAGS.store },
};

const NAMED_COMMANDS = ["stdio", "export", "backup", "restore"] as const;

export type Flags = ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>["values"];

export interface Invocation {
  command: keyof typeof COMMAND_FLAGS;
  flags: Flags;
  /** The session to export, or the file of a backup. */
  operand?: string;
  /** What follows `--`. */
  agentCommand?: string[];
}

export function parseCommandLine(line: string[]): Invocation {
  const split = line.indexOf("--");
  const args = split === -1 ? line : line.slice(0, split);
  const agentCommand = split === -1 ? undefined : line.slice(split + 1);
  const { tokens } = parseArgs({ args, options: FLAGS, strict: false, tokens: true });
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    if (!Object.hasOwn(FLAGS, token.name))
      throw new Error(`Unknown flag ${token.rawName} (see --help)`);
    if (token.value === "") throw new Error(`${token.rawName} needs a value`);
  }
  const { values: flags, positionals } = parseArgs({
    args,
    options: FLAGS,
    allowPositionals: true,
  });
  // It may hold a password, so it is not repeated.
  if (positionals.some((word) => word.includes("://")))
    throw new Error("An address needs a flag before it, such as --store (see --help)");

  const [first] = positionals;
  const command = NAMED_COMMANDS.find((name) => name === first) ?? "serve";
  const runsAgent = command === "serve" || command === "stdio";
  const operands = positionals.slice(command === "serve" ? 0 : 1);
  const operand = runsAgent ? undefined : operands.shift();
  if (operands.length > 0)
    throw new Error(
      `Unknown command ${operands[0]}. An agent's command goes after -- (see --help)`,
    );

  const allowed = { ...COMMAND_FLAGS[command], ...ABOUT_FLAGS };
  const misplaced = Object.keys(flags).find((name) => !(name in allowed));
  if (misplaced) {
    const where = command === "serve" ? "applies only to export" : `does not apply to ${command}`;
    throw new Error(`--${misplaced} ${where}`);
  }
  if (agentCommand && !runsAgent) throw new Error(`${command} takes no agent command`);
  checkAgentFlags(flags, agentCommand);
  return { command, flags, operand, agentCommand };
}

function checkAgentFlags(flags: Flags, agentCommand: string[] | undefined): void {
  if (agentCommand && !agentCommand[0]) throw new Error("-- needs an agent's command after it");
  const [first, second] = [
    flags.scenario && "--scenario",
    flags.config && "--config",
    agentCommand && "an agent command",
  ].filter(Boolean);
  if (second) throw new Error(`Give either ${first} or ${second}, not both`);
  const stray = agentCommand
    ? undefined
    : ["permissions", "cwd", "auth-method"].find((name) => name in flags);
  if (stray) throw new Error(`--${stray} applies only to an agent command, after --`);
}

export function portOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new Error(`--port takes a number from 0 to 65535, not ${text}`);
}
