import { statSync } from "node:fs";
import { resolve } from "node:path";
import { externalAgent } from "../agents/external/external-agent.js";
import type { Agent } from "../runtime/index.js";
import type { Invocation } from "./flags.js";
import { loadConfig, loadScenario } from "./load-module.js";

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
