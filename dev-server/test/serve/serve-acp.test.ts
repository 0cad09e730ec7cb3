import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { MemoryStore, scenario } from "tantra-acp/server";
import { serveAcp } from "tantra-acp/server/node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { dial } from "../acp/support/dial.js";
import { CAPABILITIES, START } from "../acp/support/wire-client.js";
import { tempDirectory } from "../journal/fixtures.js";
import { lineTo } from "../runtime/harness.js";

const NOT_FOUND = { code: -32002 };

async function connectTo(port: number, headers = {}) {
  const origin = `http://127.0.0.1:${port}`;
  const client = await dial(`ws://127.0.0.1:${port}/acp`, { headers: { origin, ...headers } });
  await client.initialize(CAPABILITIES.extended);
  return client;
}

async function app(options = {}) {
  const http = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void http.close());
  await once(http, "listening");
  const logger = { warn: vi.fn(), error: vi.fn() };
  const acp = await serveAcp(http, {
    agent: scenario((t) => t.say([`Hello, ${t.user}.`])),
    user: ({ headers }) => headers.cookie,
    store: "memory",
    logger,
    ...options,
  });
  onTestFinished(() => acp.close());
  const as = (cookie: string, headers = {}) =>
    connectTo(http.address().port, { cookie, ...headers });
  return { acp, as, logger };
}

describe.each([
  ["no hooks", {}],
  ["a policy about something else", { policy: ({ operation }) => operation !== "rename" }],
  ["a scope that both users have", { scope: () => ({ org: "acme" }) }],
  ["both", { scope: () => ({}), policy: () => true }],
])("with %s", (_name, hooks) => {
  test("a chat is its owner's alone", async () => {
    const { as } = await app(hooks);
    const [ada, ben] = [await as("ada"), await as("ben")];
    const sessionId = await ada.newSession();
    await ada.turn(sessionId, "hi");
    expect(JSON.stringify(ada.frames)).toContain("Hello, ada.");
    expect((await ada.request("session/list")).sessions).toHaveLength(1);

    expect((await ben.request("session/list")).sessions).toEqual([]);
    for (const method of ["session/resume", "session/fork", "session/delete"])
      await expect(ben.request(method, { sessionId, cwd: "/" })).rejects.toMatchObject(NOT_FOUND);
  });
});

test("a policy still limits the owner, and a scope cannot name another", async () => {
  const { as, logger } = await app({
    policy: ({ operation }) => operation !== "delete",
    scope: ({ principal }) => (principal === "ben" ? { owner: "ada" } : {}),
  });
  const ada = await as("ada");
  const sessionId = await ada.newSession();
  await expect(ada.request("session/delete", { sessionId })).rejects.toMatchObject(NOT_FOUND);
  await expect((await as("ben")).request("session/list")).rejects.toMatchObject({ code: -32603 });
  expect(String(logger.error.mock.calls[0][1])).toContain("cannot change `owner`");
});

test("whoever `user` does not name is turned away, and what is no id is logged", async () => {
  const { as, logger } = await app({ user: ({ headers }) => JSON.parse(headers.cookie) });
  for (const nobody of ["null", '""']) await expect(as(nobody)).rejects.toThrow("403");
  expect(logger.error).not.toHaveBeenCalled();
  for (const mistake of ["17", '{"name":"ada"}']) await expect(as(mistake)).rejects.toThrow("403");
  expect(String(logger.error.mock.calls[1][1])).toContain("must return an id");
});

test("a socket closes when its ticket expires", async () => {
  const { as } = await app({ user: () => ({ id: "ada", expiresAt: new Date(Date.now() + 1000) }) });
  expect(await (await as("")).closed()).toBe(1008);
});

describe("a page", () => {
  const https = { "x-forwarded-proto": "https" };
  const page = { origin: "https://app.example" };

  test.each([
    ["behind a proxy that passes on Host", { ...page, ...https, host: "app.example" }],
    ["behind one that names the default port", { ...page, host: "APP.example:443" }],
    ["behind two that rewrite Host", { ...page, "x-forwarded-host": "app.example, inner:80" }],
    ["that is listed", { origin: "https://admin.example" }],
  ])("%s gets in", async (_name, headers) => {
    const { as } = await app({ allowedOrigins: ["https://Admin.example/"] });
    expect((await (await as("ada", headers)).request("session/list")).sessions).toEqual([]);
  });

  test.each([
    ["of another site", { origin: "https://other.example", host: "app.example" }],
    ["on another port", { origin: "https://app.example:8443", host: "app.example" }],
    ["that came without TLS", { origin: "http://app.example", host: "app.example", ...https }],
    ["in a sandbox", { origin: "null" }],
  ])("%s is refused, and the log says so once", async (_name, headers) => {
    const { as, logger } = await app();
    await expect(as("ada", headers)).rejects.toThrow("403");
    await expect(as("ada", headers)).rejects.toThrow("403");
    expect(logger.warn.mock.calls).toEqual([[expect.stringContaining(headers.origin)]]);
  });
});

test("health follows the store, and a close, which leaves a store of the app's open", async () => {
  const line = lineTo(new MemoryStore());
  const { acp, as } = await app({ store: line.store });
  const ada = await as("ada");
  const sessionId = await ada.newSession();
  expect(await acp.health()).toEqual({ ok: true, status: "serving" });
  line.down = true;
  expect(await acp.health()).toEqual({ ok: false, status: "store_unavailable" });
  line.down = false;

  const listeners = process.listenerCount("SIGTERM");
  await Promise.all([acp.close(), acp.close()]);
  expect(await acp.health()).toEqual({ ok: false, status: "closing" });
  expect(await ada.closed()).toBe(1012);
  expect(process.listenerCount("SIGTERM")).toBe(listeners - 1);
  expect(await line.store.readHeader(sessionId)).toMatchObject({ metadata: { owner: "ada" } });
});

test.each([
  [{ user: undefined }, "needs `user`"],
  [{ agent: "assistant" }, "needs an agent"],
  [{ path: "acp" }, "must start with a slash"],
  [{ store: "" }, "empty string"],
  [{ allowedOrigins: ["*"] }, "is not an origin"],
])("the mistake %j is named at the start", async (options, cause) => {
  await expect(app(options)).rejects.toThrow(cause);
});

describe("in a process of its own", () => {
  async function start(cwd: string, ...args: string[]) {
    const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;
    const env = { ...process.env, TSX_TSCONFIG_PATH: resolve("tsconfig.json") };
    const line = ["--import", tsx, join(import.meta.dirname, "app.ts"), ...args];
    const child = spawn(process.execPath, line, { cwd, env });
    onTestFinished(() => void child.kill("SIGKILL"));
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (data) => (output += data));
    const printed = (text: string) =>
      expect.poll(() => output, { timeout: 25_000 }).toContain(text);
    await printed("port ");
    const client = await connectTo(Number(/port (\d+)/.exec(output)![1]));
    return { child, client, printed, exited: once(child, "exit") };
  }

  test("SIGTERM lets a running tool finish, and the next process goes on from the file", async () => {
    const cwd = tempDirectory();
    const first = await start(cwd);
    const sessionId = await first.client.newSession();
    await first.client.prompt(sessionId, "pay");
    await first.printed("paying");
    first.child.kill("SIGTERM");
    expect(await first.exited).toEqual([0, null]);

    const second = await start(cwd, "own-exit");
    await second.client.resume(sessionId, { replayFrom: START });
    await expect.poll(() => JSON.stringify(second.client.frames)).toContain("Done.");
    expect(JSON.stringify(second.client.frames)).toContain('"status":"completed"');
    expect(readFileSync(join(cwd, "payments"), "utf8")).toBe("paid\n");

    second.child.kill("SIGTERM");
    expect(await second.exited).toEqual([7, null]);
  }, 60_000);
});
