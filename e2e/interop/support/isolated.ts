/** Runs somebody else's agent where it has no network, and none of its user's settings or keys. */
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { externalAgent, type ExternalAgentOptions } from "tantra-acp/server/node";
import { expect, test } from "vitest";
import { openChat, startServer, tempFolder } from "../../../dev-server/test/testing/support.js";
import { findPython } from "./python.js";

type Launch = Pick<ExternalAgentOptions, "mcpServers"> & { command: string[] };

/** Only root may make a network namespace, so anyone else is root in a user namespace. */
const NO_NETWORK = ["--net", ...(process.getuid?.() === 0 ? [] : ["--map-root-user"])];

const NO_TELEMETRY = {
  DO_NOT_TRACK: "1",
  FASTMCP_CHECK_FOR_UPDATES: "off",
  HF_HUB_DISABLE_TELEMETRY: "1",
  LANGCHAIN_TRACING_V2: "false",
  LANGSMITH_TRACING: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  OTEL_SDK_DISABLED: "true",
};

/** A Python agent takes seconds to import its modules, and far longer the first time. */
const START_MS = 120_000;

/** Where the agent cannot be isolated or installed, CI fails, and anyone else skips `test`. */
export function isolatedAgent(packages: string[], launch: (python: string) => Launch) {
  const obstacle = whyNoNamespace();
  const python = obstacle ? undefined : findPython(packages);
  return {
    test: (name: string, run: () => Promise<void>) =>
      test(name, { timeout: 3 * START_MS }, ({ skip }) => {
        if (obstacle) console.warn(`Skipping "${name}". ${obstacle}`);
        return python ? run() : skip(obstacle ?? "Its Python packages could not be installed");
      }),
    startChat: () => startChat(launch(python!)),
  };
}

/** Why nothing can be isolated here. In CI that is a failure. */
export function whyNoNamespace(): string | undefined {
  const { status, error, stderr } = spawnSync("unshare", [...NO_NETWORK, "true"]);
  if (status === 0) return undefined;
  const obstacle = `No network namespace can be made: ${error?.message ?? String(stderr).trim()}`;
  if (process.env.CI) throw new Error(obstacle);
  return obstacle;
}

/** The command line that runs `command` in isolation. */
export function isolated(command: string[], home: string): string[] {
  const variables = Object.entries({ HOME: home, PATH: "/usr/bin:/bin", ...NO_TELEMETRY });
  const cleanEnvironment = ["env", "-i", ...variables.map((pair) => pair.join("="))];
  return ["unshare", ...NO_NETWORK, ...cleanEnvironment, ...command];
}

async function startChat({ command, mcpServers }: Launch) {
  const folder = await tempFolder();
  const [home, cwd] = [join(folder, "home"), join(folder, "workspace")];
  for (const path of [home, cwd]) mkdirSync(path);
  const agent = externalAgent({
    command: isolated(command, home),
    cwd,
    mcpServers,
    permissions: "ask",
    timeoutMs: START_MS,
  });
  const acp = await startServer({ scenario: agent });
  await acp.runtime.prepare("assistant");
  const chat = await openChat(acp);

  /** Sends a prompt, does `meanwhile`, and gives the entries that followed once the turn is over. */
  async function turn(prompt: string, meanwhile?: () => Promise<unknown>) {
    const commandId = chat.send(prompt);
    const place = () => chat.now().entries.findIndex(({ id }) => id === commandId);
    const followed = () => (place() === -1 ? [] : chat.now().entries.slice(place() + 1));
    await expect.poll(() => followed().length, { timeout: START_MS }).toBeGreaterThan(0);
    await meanwhile?.();
    await chat.until({ running: false });
    return followed();
  }
  return { acp, chat, cwd, turn };
}
