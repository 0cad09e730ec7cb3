/** `serveAcp`'s `chatPath`, over real HTTP. */
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { DefaultChatTransport } from "ai";
import { demo } from "tantra-acp/server";
import { serveAcp } from "tantra-acp/server/node";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempDirectory } from "../journal/fixtures.js";
import { approve, chatOn, textOf } from "./page.js";

async function app(options = {}) {
  const http = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => http.close().closeAllConnections());
  await once(http, "listening");
  const acp = await serveAcp(http, {
    agent: demo,
    user: ({ headers }) => headers.cookie,
    store: "memory",
    chatPath: "/api/chat",
    closeOnSignal: false,
    drainMs: 0,
    logger: { warn: vi.fn(), error: vi.fn() },
    ...options,
  });
  onTestFinished(() => acp.close());
  http.on("request", (_request, response) => response.end("the app"));
  const origin = `http://127.0.0.1:${http.address().port}`;
  const api = `${origin}/api/chat`;
  const transport = (cookie = "ann") =>
    new DefaultChatTransport({ api, headers: { origin, cookie } });
  return { acp, origin, api, transport };
}

const body = JSON.stringify({
  id: "x",
  message: { id: "a", role: "user", parts: [{ type: "text", text: "hello" }] },
});
const post = (api, headers, sent = body) =>
  fetch(api, {
    method: "POST",
    body: sent,
    headers: { "content-type": "application/json", ...headers },
  });

test("an approval outlives a deploy, and is its user's alone", async () => {
  const store = join(tempDirectory(), "chats.db");
  const before = await app({ store });
  const first = chatOn(before.transport());
  await first.sendMessage({ text: "refund" });
  await before.acp.close();

  const { acp, transport } = await app({ store });
  const stranger = chatOn(transport("bob"), { messages: first.messages });
  await approve(stranger);
  await expect.poll(() => stranger.error?.message).toBe("This chat has no reply to go on with.");
  expect(await acp.runtime.asks()).toHaveLength(1);

  const chat = chatOn(transport(), { messages: first.messages });
  await approve(chat);
  await expect
    .poll(() => [chat.status, textOf(chat.lastMessage)])
    .toEqual(["ready", expect.stringMatching(/wait\.Refunded 50\.$/)]);
});

test("it takes only its own paths, and only from the site's own pages and users", async () => {
  const { acp, origin, api } = await app();
  const statusOf = async (response) => (await response).status;
  expect(await (await fetch(`${api}s`)).text()).toBe("the app");
  expect(await statusOf(post(api, { cookie: "ann", origin: "https://other.example" }))).toBe(403);
  expect(await statusOf(post(api, { cookie: "ann" }))).toBe(403);
  expect(await statusOf(post(api, { origin }))).toBe(401);
  expect(await statusOf(fetch(`${api}/x/stream`))).toBe(401);
  expect(await statusOf(fetch(`${api}/x/stream`, { headers: { cookie: "ann" } }))).toBe(204);
  expect(await statusOf(fetch(`${api}/%E0/stream`, { headers: { cookie: "ann" } }))).toBe(400);
  expect(await statusOf(post(api, { cookie: "ann", origin }, " ".repeat(33 * 2 ** 20)))).toBe(413);
  expect(await acp.runtime.listRoots({ limit: 1 })).toEqual([]);
});

test("a listed origin passes its preflight, and another does not", async () => {
  const origin = "https://app.example";
  const { api } = await app({ allowedOrigins: [origin] });
  const preflight = (from) =>
    fetch(api, {
      method: "OPTIONS",
      headers: { origin: from, "access-control-request-headers": "content-type" },
    });
  const allowed = {
    "access-control-allow-origin": origin,
    "access-control-allow-credentials": "true",
  };
  expect(Object.fromEntries((await preflight(origin)).headers)).toMatchObject({
    ...allowed,
    "access-control-allow-headers": "content-type",
  });
  expect(
    (await preflight("https://other.example")).headers.has("access-control-allow-origin"),
  ).toBe(false);
  const response = await post(api, { origin, cookie: "ann" });
  expect(Object.fromEntries(response.headers)).toMatchObject({
    ...allowed,
    "x-vercel-ai-ui-message-stream": "v1",
  });
  expect(await response.text()).toMatch(/"finish".*\n\ndata: \[DONE\]\n\n$/);
});

test.each([
  ["its user signs out", "Sign in first.", (_acp, users) => users.clear()],
  ["its user is disconnected", "Sign in first.", (acp) => acp.server.disconnect("ann")],
  ["the server closes", /interrupted|lost/, (acp) => acp.close()],
])("a reply ends with an error when %s", async (_name, cause, end) => {
  const users = new Set(["ann"]);
  const user = ({ headers: { cookie } }) => users.has(cookie) && cookie;
  const { acp, transport } = await app({ user, recheckMs: 20 });
  const chat = chatOn(transport());
  void chat.sendMessage({ text: "slow" });
  await expect.poll(() => chat.status).toBe("streaming");
  await end(acp, users);
  await expect.poll(() => chat.error?.message).toMatch(cause);
});

test("a user's open replies are limited, and one that is left frees its place", async () => {
  const { api, transport } = await app({ maxSocketsPerUser: 1 });
  const resume = async () =>
    (await fetch(`${api}/x/stream`, { headers: { cookie: "ann" } })).status;
  const chat = chatOn(transport());
  void chat.sendMessage({ text: "slow" });
  await expect.poll(() => chat.status).toBe("streaming");
  expect(await resume()).toBe(429);
  await chat.stop();
  await expect.poll(resume).toBe(204);
});

test("a chatPath that could never match is refused", async () => {
  await expect(app({ chatPath: "api/chat/" })).rejects.toThrow(/chatPath must be a path/);
});
