import { existsSync, statSync } from "node:fs";
import { createJiti } from "jiti";
import { resolve } from "node:path";
import { externalAgent } from "../agents/external/external-agent.js";
import type { Agent } from "../runtime/index.js";
import type { Invocation } from "./flags.js";
import * as server from "../index.js";
import * as node from "../node.js";
import { messageOf } from "../support/logger.js";
import { isRecordingFile, loadRecording } from "../testing/recording/load.js";

/** The agent that the command line names. Nothing means the demo. */
export async function agentOf({ flags, agentCommand }: Invocation): Promise<Agent | undefined> {
  if (flags.scenario !== undefined) return loadScenario(flags.scenario);
  if (flags.config !== undefined) return loadConfig(flags.config);
  if (!agentCommand) return undefined;

  const { permissions = "ask", cwd = "." } = flags;
  if (permissions !== "ask" && permissions !== "deny" && permissions !== "allow") {
    throw new Error(`--permissions takes ask, deny or allow, not ${permissions}`);
  }
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`--cwd takes a directory, and ${cwd} is not one`);
  }
  return externalAgent({
    command: agentCommand,
    cwd: resolve(cwd),
    permissions,
    authMethod: flags["auth-method"],
  });
}

/** The default export of a TypeScript or JavaScript file. */
async function loadDefault(file: string): Promise<unknown> {
  const path = resolve(file);
  if (!existsSync(path)) throw new Error(`Cannot load ${file}: there is no such file`);
  const jiti = createJiti(import.meta.url, {
    fsCache: false,
    // Under npx the package is not among the project's own, and the file must still find it.
    virtualModules: { "tantra-acp/server": server, "tantra-acp/server/node": node },
  });
  try {
    return await jiti.import(path, { default: true });
  } catch (cause) {
    throw new Error(`Cannot load ${file}: ${messageOf(cause)}`, { cause });
  }
}

async function loadScenario(file: string): Promise<Agent> {
  if (isRecordingFile(file)) return loadRecording(file);
  return loadAgent(file, "scenario", "scenario(async (t) => { … })");
}

function loadConfig(file: string): Promise<Agent> {
  return loadAgent(file, "agent", "room({ members: { … } })");
}

async function loadAgent(file: string, wanted: string, example: string): Promise<Agent> {
  const loaded = (await loadDefault(file)) as Partial<Agent> | null | undefined;
  if (typeof loaded?.run === "function") return loaded as Agent;
  throw new Error(`${file} has no ${wanted}: write \`export default ${example}\``);
}
