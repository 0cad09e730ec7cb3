/** `serveAcp` as two companies would share it: Max manages Ada and Ben, and Zoe is of the other. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { DefaultChatTransport } from "ai";
import { scenario } from "tantra-acp/server";
import { serveAcp } from "tantra-acp/server/node";
import { expect, onTestFinished, test } from "vitest";
import { dial } from "../acp/support/dial.js";
import { CAPABILITIES, select } from "../acp/support/wire-client.js";
import { chatOn } from "../chat/page.js";

const WATCH = "_tantra_acp/session/watch_list";
const orgOf = (user) => (user === "zoe" ? "globex" : "acme");

/** Colleagues may write in each other's chats. Only a manager approves above 100, and reads none. */
function policy({ operation, ask, root, auth: { principal } }) {
  const manages = principal === "max" || principal === "zoe";
  if (operation === "answer" && ask.call.input.sum > 100) return manages;
  return root.metadata.owner === principal || !(manages || operation === "answer");
}

async function companies() {
  const http = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => http.close().closeAllConnections());
  await once(http, "listening");
  const [paid, heard] = [[], []];
  async function script(t) {
    const input = { sum: Number(t.text) };
    const run = () => void paid.push(`${t.user} ${t.text}`);
    if (input.sum) await t.tool({ name: "refund", input, approval: { remember: true }, run });
    await t.say(["Done."]);
  }
  const acp = await serveAcp(http, {
    agent: scenario(script, { durable: true }),
    user: ({ headers }) => headers.cookie,
    scope: ({ principal }) => ({ org: orgOf(principal) }),
    shared: ({ principal }) => [{ org: orgOf(principal) }],
    policy,
    onEvent: (event) => heard.push(event),
    store: "memory",
    chatPath: "/api/chat",
    closeOnSignal: false,
    drainMs: 0,
  });
  onTestFinished(() => acp.close());
  const { runtime } = acp;
  const origin = `http://127.0.0.1:${http.address().port}`;

  async function as(cookie) {
    const client = await dial(`${origin.replace("http", "ws")}/acp`, {
      headers: { origin, cookie },
    });
    await client.initialize(CAPABILITIES.extended);
    return client;
  }
  async function chatOf(owner, title?) {
    const metadata = { owner, org: orgOf(owner) };
    return (await runtime.create({ agent: "assistant", title, metadata })).id;
  }
  async function request(rootId, text, submittedBy = "ada") {
    await runtime.post(rootId, { text, submittedBy });
    await expect.poll(() => runtime.asks({ rootId })).toHaveLength(1);
    return (await runtime.asks({ rootId }))[0];
  }
  const rested = (id) => expect.poll(async () => (await runtime.header(id)).status).toBe("idle");
  const useChatAs = (cookie) =>
    chatOn(new DefaultChatTransport({ api: `${origin}/api/chat`, headers: { origin, cookie } }));
  return { runtime, paid, heard, as, chatOf, request, rested, useChatAs };
}

async function answer(client, { sessionId, askId }, optionId) {
  const params = { sessionId, askId, commandId: randomUUID(), result: select(optionId) };
  return (await client.request("_tantra_acp/ask/answer", params)).counted;
}

test("Always allow goes on while its user is away, and only as far as their own click would", async () => {
  const { runtime, paid, heard, as, chatOf, request, rested } = await companies();
  const [id, ada] = [await chatOf("ada"), await as("ada")];
  expect(await answer(ada, await request(id, "10"), "_tantra_acp_always")).toBe(true);
  await rested(id);
  ada.close();
  await runtime.post(id, { text: "20", submittedBy: "ada" });
  await rested(id);

  const large = await request(id, "500");
  for (const user of ["ada", "ben", "zoe"])
    expect(await answer(await as(user), large, "allow")).toBe(false);
  expect(await answer(await as("max"), large, "allow")).toBe(true);
  await rested(id);
  await request(id, "30", "ben");
  expect(paid).toEqual(["ada 10", "ada 20", "ada 500"]);
  await expect
    .poll(() => heard.flatMap(({ answeredBy }) => answeredBy ?? []))
    .toEqual(["ada", "ada", "max"]);
});

test("a chat waits for a user only while they may answer one of its asks", async () => {
  const { as, chatOf, request } = await companies();
  await request(await chatOf("ada", "small"), "10");
  await request(await chatOf("ada", "large"), "500");
  const rowsOf = async (user, filter = {}) =>
    (await (await as(user)).request(WATCH, filter)).sessions.map((row) => [row.title, row.status]);
  expect(await rowsOf("ada")).toEqual([
    ["large", "running"],
    ["small", "requires_action"],
  ]);
  const waiting = { status: "requires_action" };
  expect(await rowsOf("ada", waiting)).toEqual([["small", "requires_action"]]);
  expect(await rowsOf("ben", waiting)).toEqual([]);
  expect(await rowsOf("zoe")).toEqual([]);
});

test("a search tells nothing of the chats that policy closes, not even by having a next page", async () => {
  const { as, chatOf, request } = await companies();
  for (let n = 0; n < 60; n++) await chatOf("ada", "Resignation");
  for (const sum of ["10", "20"]) await request(await chatOf("ada"), sum);
  const max = await as("max");
  for (const search of [{ query: "resign" }, { status: "requires_action" }])
    expect(await max.request(WATCH, { ...search, limit: 1 })).toEqual({ sessions: [] });

  const older = await chatOf("max", "Resign?");
  for (let n = 0; n < 60; n++) await chatOf("ada", "Resignation");
  const newer = await chatOf("max", "Resign!");
  const first = await max.request(WATCH, { query: "resign", limit: 1 });
  const last = await max.request(WATCH, { query: "resign", limit: 1, cursor: first.nextCursor });
  expect(first.sessions).toMatchObject([{ sessionId: newer }]);
  expect(last).toEqual({ sessions: [expect.objectContaining({ sessionId: older })] });
});

test("a colleague's version of a chat gets none of its owner's messages, and is erased with it", async () => {
  const { runtime, chatOf, rested, useChatAs } = await companies();
  const chat = useChatAs("ada");
  await chat.sendMessage({ text: "first" });
  const [{ id }] = await runtime.listRoots({ limit: 1 });
  const prompts = async (sessionId) =>
    (await runtime.readEvents(sessionId)).filter(({ event }) => event.type === "turn_started");
  const version = await runtime.fork(id, {
    commandId: randomUUID(),
    submittedBy: "ben",
    beforeSeq: (await prompts(id))[0].seq,
    prompt: "same",
    metadata: { owner: "ben" },
  });
  await rested(version.id);
  await chat.sendMessage({ text: "second" });
  expect(await prompts(id)).toHaveLength(2);
  expect(await prompts(version.id)).toHaveLength(1);

  const bens = await chatOf("ben");
  expect(await runtime.erase({ metadata: { owner: "ada" } })).toBe(2);
  expect(await runtime.listRoots({ limit: 5 })).toMatchObject([{ id: bens }]);
});
