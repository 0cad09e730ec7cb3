import { AcpServer } from "../acp/index.js";
import { Runtime, type Agent, type RuntimeOptions } from "../runtime/index.js";
import { demo } from "./demo.js";

/** Every development server uses this one name, so that sessions outlive a change of scenario. */
export const AGENT_NAME = "assistant";

export const LOCAL_USER = { principal: "local" } as const;

export interface BackendOptions extends Omit<RuntimeOptions, "agents"> {
  /** A scenario, or any other agent. By default the demo. */
  scenario?: Agent;
  /** In place of the scenario's own. */
  models?: readonly string[];
  /** Whether to offer the extensions, which the Python server lacks. */
  extensions?: boolean;
}

export interface Backend {
  runtime: Runtime;
  server: AcpServer;
}

/** A started Runtime and a server for one trusted user, who may do anything. */
export async function startBackend(options: BackendOptions): Promise<Backend> {
  const { scenario = demo, models, extensions, ...runtimeOptions } = options;
  const runtime = new Runtime({ ...runtimeOptions, agents: { [AGENT_NAME]: scenario } });
  const server = new AcpServer(runtime, {
    agent: AGENT_NAME,
    // The playground offers its one-click prompts only to the demo: a real agent would act on them.
    name: scenario === demo ? "tantra-acp demo" : "tantra-acp",
    scope: () => ({}),
    policy: () => true,
    models,
    extensions,
  });
  await runtime.start();
  return { runtime, server };
}
