import { pathToFileURL } from "node:url";
import { demo, type Agent } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { observed } from "./observed.js";
import type { WorkerOptions, WorkerReport } from "./workers.js";

const { scenario: file, ...options }: WorkerOptions = JSON.parse(process.argv[2] ?? "");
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

const stop = () => void server.close().finally(() => process.exit());
process.on("SIGTERM", stop).on("disconnect", () => process.exit());
report({ url: server.webSocketUrl });
