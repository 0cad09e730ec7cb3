import { pathToFileURL } from "node:url";
import { demo, type Agent } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { observed } from "./observed.js";
import type { WorkerOptions, WorkerReport } from "./workers.js";

const { scenario: file, drainMs, ...options }: WorkerOptions = JSON.parse(process.argv[2] ?? "");
const agent: Agent = file ? (await import(pathToFileURL(file).href)).default : demo;
const report = (message: WorkerReport) => process.send?.(message);

const released = new Set<unknown>();
process.on("message", (gate) => released.add(gate));

const server = await startDevServer({
  port: 0,
  ...options,
  allowMissingOrigin: true,
  scenario: observed(agent, {
    onTurn: (turn) => report({ ran: { turnId: turn.id, text: turn.input.text } }),
    onEffect: (effect) => report({ effect }),
  }),
  pacing: {
    wordMs: 0,
    async gate(name) {
      report({ reached: name });
      while (!released.has(name)) await new Promise((resolve) => process.once("message", resolve));
    },
  },
});

async function stop() {
  await server.runtime.drain({ drainMs });
  await server.close();
}
process
  .on("SIGTERM", () => void stop().finally(() => process.exit()))
  .on("disconnect", () => process.exit());
report({ url: server.webSocketUrl });
