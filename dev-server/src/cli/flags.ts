import { parseArgs } from "node:util";
import { DEFAULT_HOST, DEFAULT_PORT, DEFAULT_STORE } from "../dev/dev-server.js";

export const HELP = `Usage: tantra-acp [options]        serve the playground at / and ACP at /acp
       tantra-acp stdio [options]  serve one client on stdin and stdout

What runs:
  --scenario FILE         a TypeScript or JavaScript file whose default export is a
                          scenario (default: the demo)
  --store FILE|memory     where sessions are kept (default: ${DEFAULT_STORE})
  --no-extensions         speak only what the Python tantra server does

Who can connect (not for stdio):
  --port PORT             0 picks a free one (default: ${DEFAULT_PORT})
  --host HOST             one that is not loopback needs --token (default: ${DEFAULT_HOST})
  --token TOKEN           require ?token=TOKEN of every socket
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

const FLAGS = {
  ...NETWORK_FLAGS,
  scenario: { type: "string" },
  store: { type: "string" },
  "no-extensions": { type: "boolean" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "v" },
} as const;

export type Flags = ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>["values"];

export interface Invocation {
  command: "serve" | "stdio";
  flags: Flags;
}

export function parseCommandLine(args: string[]): Invocation {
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
  const command = positionals[0] === "stdio" ? "stdio" : "serve";
  const stray = positionals[command === "stdio" ? 1 : 0];
  if (stray !== undefined) throw new Error(`Unknown command ${stray} (see --help)`);
  const misplaced = command === "stdio" && Object.keys(NETWORK_FLAGS).find((name) => name in flags);
  if (misplaced) throw new Error(`--${misplaced} does not apply to stdio`);
  return { command, flags };
}

export function portOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new Error(`--port takes a number from 0 to 65535, not ${text}`);
}
