import { once } from "node:events";
import { get } from "node:http";
import { DefaultChatTransport } from "ai";
import { setupServer } from "msw/node";
import { chatHandlers } from "tantra-acp/msw";
import { startDevServer } from "tantra-acp/server/node";
import { acpDevServer } from "tantra-acp/vite";
import { createServer } from "vite";
import { describe, expect, onTestFinished, test } from "vitest";
import { approve, chatOn, endsWith, textOf } from "../chat/page.js";
import { release, silent, startServer, tempFolder } from "./support.js";

const chatAt = (api) =>
  chatOn(new DefaultChatTransport({ api, headers: { origin: "http://localhost" } }));

async function ships(chat) {
  await chat.sendMessage({ text: "ship it" });
  await approve(chat);
  await endsWith(chat, "Building. Deployed.");
}

describe("a test's server", () => {
  async function start() {
    const acp = await startServer({ scenario: release, user: "ada", logger: silent });
    return { acp, chat: chatOn(new DefaultChatTransport({ fetch: acp.fetch })) };
  }

  async function atGate() {
    const { acp, chat } = await start();
    const sent = chat.sendMessage({ text: "ship it" });
    await acp.reached("built");
    await expect.poll(() => textOf(chat.lastMessage)).toBe("Building. ");
    return { acp, chat, sent };
  }

  test("holds a reply at a gate, notes what it is sent, and logs HTTP alone", async () => {
    const { acp, chat, sent } = await atGate();
    await acp.release("built");
    await sent;
    await approve(chat, false);
    await endsWith(chat, "Building. Skipped.");
    expect(await acp.prompts()).toMatchObject([{ text: "ship it" }]);
    expect(await acp.answers()).toMatchObject([{ response: { allow: false } }]);
    expect(await acp.wireLog()).toMatch(/^HTTP 1 --> POST \/api\/chat \{.*\nHTTP 1 <-- data: /);
    expect(await acp.frames()).toEqual([]);
  });

  test.each([
    [undefined, "network error"],
    [1000, undefined],
  ])("dropSockets(%s) cuts a reply, and a resume has all of it", async (code, error) => {
    const { acp, chat, sent } = await atGate();
    await acp.dropSockets(code);
    await sent;
    expect([chat.error?.message, textOf(chat.lastMessage)]).toEqual([error, "Building. "]);
    await acp.release("built");
    await chat.resumeStream();
    await approve(chat);
    await endsWith(chat, "Building. Deployed.");
  });

  test("a restart breaks a reply", async () => {
    const { acp, chat, sent } = await atGate();
    await Promise.all([acp.restart(), sent]);
    expect(chat.error.message).toBe("network error");
  });

  test.each([
    ["refuseConnections", undefined, "Failed to fetch", 0],
    ["loseResponse", "session/prompt", "Failed to fetch", 1],
    ["signOut", undefined, "Sign in first.", 0],
  ])("%s fails a request", async (fault, argument, error, prompts) => {
    const { acp, chat } = await start();
    await acp[fault](argument);
    await chat.sendMessage({ text: "ship it" });
    expect(chat.error.message).toBe(error);
    expect(await acp.prompts()).toHaveLength(prompts);
  });

  test("a chat that was seeded opens by its session's id", async () => {
    const { acp } = await start();
    const id = await acp.seed({ prompts: ["ship it"] });
    const chat = chatOn(new DefaultChatTransport({ fetch: acp.fetch }), { id });
    await chat.resumeStream();
    await approve(chat);
    await endsWith(chat, "Building. Deployed.");
  });
});

describe("msw", () => {
  const api = "https://app.test/api/chat";
  function listen(server) {
    const msw = setupServer(...chatHandlers(api, server));
    msw.listen({ onUnhandledRequest: "error" });
    onTestFinished(() => msw.close());
    return chatAt(api);
  }

  test("runs a scenario from options", () => ships(listen({ scenario: release, pace: 0 })));

  test("streams, breaks and resumes under a test's control", async () => {
    const acp = await startServer({ scenario: release });
    const chat = listen(acp);
    const sent = chat.sendMessage({ text: "ship it" });
    await expect.poll(() => textOf(chat.lastMessage)).toBe("Building. ");
    await acp.refuseConnections();
    await Promise.all([acp.dropSockets(), sent]);
    expect(chat.error.message).toBe("network error");
    await chat.resumeStream();
    expect(chat.error.message).toBe("Failed to fetch");
    await acp.acceptConnections();
    await acp.release("built");
    await chat.resumeStream();
    await approve(chat);
    await endsWith(chat, "Building. Deployed.");
  });
});

describe("the dev server", () => {
  async function start(options = {}) {
    const server = await startDevServer({
      port: 0,
      store: "memory",
      scenario: release,
      ...options,
    });
    onTestFinished(() => server.close());
    return server;
  }

  test("wants its token", async () => {
    const { url, chatUrl } = await start({ token: "secret" });
    await ships(chatAt(chatUrl));
    expect((await fetch(new URL("/api/chat/chat-1/stream", url))).status).toBe(401);
  });

  test("gives no reply to a site that has pointed its own name at this machine", async () => {
    const { chatUrl } = await start({ allowedOrigins: ["https://app.test"] });
    await ships(chatAt(chatUrl));
    async function statusFor(host) {
      const request = get(`${chatUrl}/chat-1/stream`, { headers: { host } });
      return (await once(request, "response"))[0].resume().statusCode;
    }
    const hosts = ["localhost:1", "app.test", "elsewhere.test"];
    expect(await Promise.all(hosts.map(statusFor))).toEqual([200, 200, 401]);
  });
});

describe("Vite", () => {
  const ownRoute = {
    name: "a framework",
    configureServer: (vite) => () =>
      vite.middlewares.use("/api/chat", (_request, response) => response.end("the app's own")),
  };

  async function start(options, ...plugins) {
    const vite = await createServer({
      root: await tempFolder(),
      configFile: false,
      logLevel: "silent",
      server: { host: "127.0.0.1", port: 0 },
      plugins: [acpDevServer({ scenario: release, ...options }), ...plugins],
    });
    onTestFinished(() => vite.close());
    await vite.listen();
    return `http://127.0.0.1:${vite.httpServer.address().port}/api/chat`;
  }

  test("answers posts and resumes", async () => {
    const api = await start({});
    await ships(chatAt(api));
    const reloaded = chatAt(api);
    await reloaded.resumeStream();
    await endsWith(reloaded, "Building. Deployed.");
  });

  test("leaves the app's own route alone, unless chatPath names it", async () => {
    const response = await fetch(await start({}, ownRoute), { method: "POST" });
    expect(await response.text()).toBe("the app's own");
    await ships(chatAt(await start({ chatPath: "/api/chat" }, ownRoute)));
  });
});
