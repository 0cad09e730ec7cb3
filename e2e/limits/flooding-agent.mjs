// An ACP v1 agent that answers a prompt with tool calls, as fast as they are read. It keeps the
// count of those that it has written in the file that its argument names, and stops once told to.
import { existsSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [, , progress] = process.argv;
const send = (message) =>
  new Promise((done) => {
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`, done);
  });

async function flood(sessionId) {
  const rawOutput = "x".repeat(20_000);
  for (let count = 1; !existsSync(`${progress}.stop`); count++) {
    const call = { toolCallId: `c${count}`, title: "read", status: "completed", rawOutput };
    const update = { sessionUpdate: "tool_call", ...call };
    await send({ method: "session/update", params: { sessionId, update } });
    writeFileSync(progress, String(count), { flag: count === 1 ? "w" : "r+" });
  }
  return { stopReason: "end_turn" };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") await send({ id, result: { protocolVersion: 1 } });
  if (method === "session/new") await send({ id, result: { sessionId: "flooded" } });
  if (method === "session/prompt") await send({ id, result: await flood(params.sessionId) });
}
