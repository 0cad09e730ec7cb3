// Has this checkout store chats that an AG-UI endpoint has interrupted. See ../README.md.
import { once } from "node:events";
import { copyFileSync, mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import Database from "libsql";
import { agUiAgent } from "tantra-acp/ag-ui";
import { startDevServer } from "tantra-acp/server/node";
import { createAcpStore } from "tantra-acp/store";
import { webSocketFactory } from "./replay.js";

const args = { sum: 50 };
const said = [
  { type: "TEXT_MESSAGE_CHUNK", messageId: "m1", delta: "Let me." },
  { type: "STATE_SNAPSHOT", snapshot: { step: 1 } },
];
const called = {
  type: "TOOL_CALL_CHUNK",
  toolCallId: "c1",
  toolCallName: "refund",
  parentMessageId: "m1",
  delta: JSON.stringify(args),
};
const approval = { toolCallId: "c1", responseSchema: { properties: { approved: {} } } };
const graph = (raw) => ({ reason: "langgraph:interrupt", metadata: { langgraph: { raw } } });
const question = { ...graph("Which folder?"), message: "Which folder?" };
const review = graph({
  action_requests: [{ name: "refund", args }],
  review_configs: [{ action_name: "refund", allowed_decisions: ["approve", "reject"] }],
});
const mastra = {
  reason: "mastra:tool_approval",
  metadata: { mastra: { toolName: "refund", args } },
};

/** By prompt, which is also the session's title: a run's events, and its interrupt. */
const RUNS = {
  approval: [[...said, called], { ...approval, reason: "tool_call" }],
  mastra: [said, { ...approval, ...mastra }],
  langchain: [[...said, called], review],
  question: [said, question],
  stopped: [said, question],
};

async function serve(request, response) {
  const { threadId, runId, messages } = await json(request);
  const [events, interrupt] = RUNS[messages[0].content];
  const outcome = { type: "interrupt", interrupts: [{ id: "i1", ...interrupt }] };
  const run = [
    { type: "RUN_STARTED", threadId, runId },
    ...events,
    { type: "RUN_FINISHED", threadId, runId, outcome },
  ];
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  response.end(run.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
}

const endpoint = createServer((request, response) => void serve(request, response));
await once(endpoint.listen(0, "127.0.0.1"), "listening");
const path = join(mkdtempSync(join(tmpdir(), "tantra-acp-fixture-")), "sessions.db");
const scenario = agUiAgent({ url: `http://127.0.0.1:${endpoint.address().port}` });
const server = await startDevServer({ port: 0, store: path, scenario });
const store = createAcpStore({ url: server.webSocketUrl, webSocketFactory, storage: false });

for (const prompt of Object.keys(RUNS)) {
  const id = await store.list.create();
  const until = (holds) =>
    new Promise((resolve) =>
      store.subscribe(() => holds(store.getState().sessions.get(id)) && resolve(id)),
    );
  store.retain(id);
  store.session(id).send(prompt);
  await until((session) => session?.ask);
  if (prompt !== "stopped") continue;
  store.session(id).cancel();
  await until((session) => !session.running);
}

store.close();
await server.close();
const database = new Database(path);
database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
database.close();
copyFileSync(path, join(process.argv[2]!, "ag-ui.db"));
process.exit();
