#!/usr/bin/env node
import { PACKAGE_VERSION } from "#protocol";
import { LOCAL_USER } from "../dev/backend.js";
import {
  startDevServer,
  startStoredBackend,
  type StoredBackendOptions,
} from "../dev/dev-server.js";
import { messageOf } from "../support/logger.js";
import { serveLines, withStdoutReserved } from "../transports/stdio.js";
import { exportSession } from "./export.js";
import { HELP, parseCommandLine, portOf, type Flags } from "./flags.js";
import { loadScenario } from "./load-module.js";

async function backendOptions(flags: Flags): Promise<StoredBackendOptions> {
  return {
    store: flags.store,
    extensions: !flags["no-extensions"],
    scenario: flags.scenario === undefined ? undefined : await loadScenario(flags.scenario),
  };
}

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process as usual. */
function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

async function serve(flags: Flags): Promise<void> {
  const server = await startDevServer({
    port: portOf(flags.port),
    host: flags.host,
    token: flags.token,
    allowedOrigins: flags["allow-origin"],
    allowMissingOrigin: flags["allow-missing-origin"],
    ...(await backendOptions(flags)),
  });
  const stopped = stopRequested();
  console.log(`Playground: ${server.url}\nWebSocket:  ${server.webSocketUrl}`);
  await stopped;
  await server.close();
}

/** Stdout is reserved from the start: a scenario can print while it loads, or is recovered. */
function stdio(flags: Flags): Promise<void> {
  return withStdoutReserved(async (write) => {
    const backend = await startStoredBackend(await backendOptions(flags));
    try {
      await Promise.race([serveLines(backend.server, LOCAL_USER, write), stopRequested()]);
    } finally {
      await backend.close();
    }
  });
}

try {
  const { command, flags, sessionId } = parseCommandLine(process.argv.slice(2));
  if (flags.help) console.log(HELP);
  else if (flags.version) console.log(PACKAGE_VERSION);
  else if (command === "export") await exportSession({ ...flags, sessionId });
  else await (command === "stdio" ? stdio(flags) : serve(flags));
} catch (error) {
  console.error(`tantra-acp: ${messageOf(error).replaceAll(/\s*\n\s*/g, " ")}`);
  process.exitCode = 1;
}
// A scenario may have left timers or sockets of its own open.
process.exit();
