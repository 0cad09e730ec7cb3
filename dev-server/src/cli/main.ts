#!/usr/bin/env node
import { constants } from "node:os";
import { PACKAGE_VERSION } from "#protocol";
import { LOCAL_USER } from "../acp/users.js";
import { AGENT_NAME } from "../dev/backend.js";
import {
  startDevServer,
  startStoredBackend,
  type StoredBackendOptions,
} from "../dev/dev-server.js";
import { messageOf } from "../support/logger.js";
import { settlesWithin } from "../support/timing.js";
import { serveLines, withStdoutReserved } from "../transports/stdio.js";
import { agentOf } from "./agent.js";
import { faults } from "./faults/index.js";
import { HELP, parseCommandLine, portOf, type Invocation } from "./flags.js";
import { backup, exportSession, restore } from "./store-commands.js";

/** The address is printed once the agent's pickers are known, or after this long. */
const PREPARE_MS = 15_000;
const STILL_STOPPING = "Waiting for running work to finish. Press Ctrl+C to stop at once.";
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

async function backendOptions(invocation: Invocation): Promise<StoredBackendOptions> {
  const { flags } = invocation;
  return {
    store: flags.store,
    extensions: !flags["no-extensions"],
    scenario: await agentOf(invocation),
  };
}

/** Resolves at the first signal. A second one exits at once, which also kills any agent. */
function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    let stopping = false;
    for (const signal of STOP_SIGNALS) {
      process.on(signal, () => {
        if (stopping) process.exit(128 + constants.signals[signal]);
        stopping = true;
        setTimeout(() => console.error(STILL_STOPPING), 1000).unref();
        resolve();
      });
    }
  });
}

async function serve(invocation: Invocation): Promise<void> {
  const { flags } = invocation;
  const server = await startDevServer({
    port: portOf(flags.port),
    host: flags.host,
    token: flags.token,
    allowedOrigins: flags["allow-origin"],
    allowMissingOrigin: flags["allow-missing-origin"],
    ...(await backendOptions(invocation)),
  });
  const stopped = stopRequested();
  await Promise.race([settlesWithin(server.runtime.prepare(AGENT_NAME), PREPARE_MS), stopped]);
  console.log(
    `Playground: ${server.url}\nWebSocket:  ${server.webSocketUrl}\nuseChat:    ${server.chatUrl}`,
  );
  await stopped;
  await server.runtime.drain();
  await server.close();
}

/** Stdout is reserved from the start: a scenario can print while it loads, or is recovered. */
function stdio(invocation: Invocation): Promise<void> {
  return withStdoutReserved(async (write) => {
    const backend = await startStoredBackend(await backendOptions(invocation));
    void backend.runtime.prepare(AGENT_NAME);
    try {
      await Promise.race([serveLines(backend.server, LOCAL_USER, write), stopRequested()]);
    } finally {
      await backend.close();
    }
  });
}

async function run(invocation: Invocation): Promise<void> {
  const { command, flags, operand } = invocation;
  if (flags.help) console.log(HELP);
  else if (flags.version) console.log(PACKAGE_VERSION);
  else if (command === "export") await exportSession({ ...flags, sessionId: operand });
  else if (command === "backup") await backup(operand, flags.store);
  else if (command === "restore") await restore(operand, flags.store);
  else await (command === "stdio" ? stdio(invocation) : serve(invocation));
}

try {
  const line = process.argv.slice(2);
  if (line[0] === "faults") process.exitCode = (await faults(line.slice(1))) ? 0 : 1;
  else await run(parseCommandLine(line));
} catch (error) {
  console.error(`tantra-acp: ${messageOf(error).replaceAll(/\s*\n\s*/g, " ")}`);
  process.exitCode = 1;
}
// A pipe takes a long report slowly, and exiting would cut it off.
await new Promise((flushed) => process.stdout.write("", flushed));
// A scenario may have left timers or sockets of its own open.
process.exit();
