import { AcpServer, type AcpServerOptions } from "../acp/index.js";
import { Runtime, type Agent, type RuntimeOptions } from "../runtime/index.js";
import { playsRecording } from "../testing/recording/replay.js";
import { demoPolicy } from "./demo-scenes.js";
import { demo } from "./demo.js";

/** Every development server uses this one name, so that sessions outlive a change of scenario. */
export const AGENT_NAME = "assistant";

export interface BackendOptions extends Omit<RuntimeOptions, "agents"> {
  /** A scenario, or any other agent. By default the demo. */
  scenario?: Agent;
  /** In place of the scenario's own. */
  models?: readonly string[];
  /** Whether to offer the extensions, which the Python server lacks. */
  extensions?: boolean;
  /** The entries in each page of history. */
  pageEntries?: number;
  /** By default, anybody may do anything, but for one approval in the demo. */
  hooks?: Partial<
    Pick<AcpServerOptions, "scope" | "shared" | "policy" | "encodePrompt" | "decodeInput" | "view">
  >;
}

export interface Backend {
  runtime: Runtime;
  server: AcpServer;
}

/** A started Runtime, and a server in front of it. */
export async function startBackend(options: BackendOptions): Promise<Backend> {
  const { scenario = demo, models, extensions, pageEntries, hooks, ...runtimeOptions } = options;
  const runtime = new Runtime({ ...runtimeOptions, agents: { [AGENT_NAME]: scenario } });
  const server = new AcpServer(runtime, {
    agent: AGENT_NAME,
    name: serverNameFor(scenario),
    ...hooks,
    scope: hooks?.scope ?? (() => ({})),
    policy: hooks?.policy ?? (scenario.run === demo.run ? demoPolicy : () => true),
    models,
    extensions,
    pageEntries,
  });
  await runtime.start();
  return { runtime, server };
}

/** Tells the playground what to offer on its empty page. A real agent would act on a demo prompt. */
function serverNameFor(agent: Agent): string {
  if (agent === demo) return "tantra-acp demo";
  return playsRecording(agent) ? "tantra-acp recording" : "tantra-acp";
}
