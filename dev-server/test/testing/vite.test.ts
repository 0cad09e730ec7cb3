import { once } from "node:events";
import { rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { room } from "tantra-acp/server";
import { externalAgent } from "tantra-acp/server/node";
import { acpDevServer } from "tantra-acp/vite";
import { createLogger, createServer } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { openChat, overNetwork, tempFolder } from "./support.js";

const LOADED = "[tantra-acp] Scenario loaded.";

const script = (body) => `import { scenario } from "tantra-acp/server";
import { word } from "./word";
export default scenario(async (t): Promise<void> => { ${body} });`;

const FILES = {
  "word.ts": 'export const word = "one";',
  "scenario.ts": script('await t.gate("passes"); await t.say(`First ${word}.`);'),
};

async function startVite(options, files = FILES, proxy = {}) {
  const root = await tempFolder();
  for (const [name, text] of Object.entries(files)) await writeFile(join(root, name), text);
  const logged = [];
  const log = (line) => line.startsWith("[tantra-acp]") && logged.push(line);
  const vite = await createServer({
    root,
    configFile: false,
    customLogger: { ...createLogger("silent"), info: log, warn: log, error: log },
    resolve: {
      alias: {
        "tantra-acp/server": resolve("dev-server/src/agents/scripted/scenario.ts"),
        // The package maps this one to its build, which a test of the source does not have.
        "#protocol": resolve("packages/client/src/protocol/index.ts"),
      },
    },
    server: { host: "127.0.0.1", port: 0, cors: true, proxy },
    plugins: [acpDevServer(typeof options === "function" ? options(root) : options)],
  });
  onTestFinished(() => vite.close());
  await vite.listen();
  await expect.poll(() => Object.keys(vite.watcher.getWatched())).toContain(root);
  const address = () => `127.0.0.1:${vite.httpServer.address().port}`;

  return {
    vite,
    root,
    logged,
    address,
    open: (id?, path = "/acp") => openChat(overNetwork(`ws://${address()}${path}`), id),
    async edit(name, text) {
      const before = logged.length;
      await writeFile(join(root, name), text);
      await expect.poll(() => logged.length).toBeGreaterThan(before);
      return logged.at(-1);
    },
  };
}

/** The first message on a socket, or the reason why it failed. */
function greeting(...args) {
  const socket = new WebSocket(...args);
  onTestFinished(() => socket.terminate());
  return new Promise((settle) => {
    socket.on("message", (data) => settle(JSON.parse(data)));
    socket.on("error", (error) => settle(error.message));
  });
}

test("an edit of the scenario or of its imports applies to the session that is open", async () => {
  const app = await startVite({ scenario: "scenario.ts" });
  const chat = await app.open();
  chat.send("go");
  await chat.untilSaid("First one.");

  expect(await app.edit("scenario.ts", script("await t.say(`Second ${word}.`);"))).toBe(LOADED);
  chat.send("go");
  await chat.untilSaid("Second one.");

  expect(await app.edit("word.ts", 'export const word = "two";')).toBe(LOADED);
  chat.send("go");
  await expect.poll(chat.said).toEqual(["First one.", "Second one.", "Second two."]);
});

test("a broken scenario fails prompts with the reason, until it is mended", async () => {
  const app = await startVite({ scenario: "scenario.ts" });
  const chat = await app.open();
  expect(await app.edit("scenario.ts", "export default (")).toContain("Cannot load");
  chat.send("go");
  await chat.until({ state: { error: { message: expect.stringContaining("scenario.ts") } } });

  await Promise.all([once(app.vite.watcher, "unlink"), rm(join(app.root, "scenario.ts"))]);
  expect(await app.edit("scenario.ts", script('await t.say("Mended.");'))).toBe(LOADED);
  chat.send("go");
  await chat.untilSaid("Mended.");
});

test("a session that is downloaded from it plays as its scenario", async () => {
  const first = await startVite({ path: "/agent" });
  const chat = await first.open(undefined, "/agent");
  chat.send("ping");
  await chat.untilSaid("You said: ping");
  const download = await fetch(`http://${first.address()}/agent/recordings/${chat.id}`);
  expect(download.headers.has("access-control-allow-origin")).toBe(false);

  const second = await startVite({ scenario: "a.json" }, { "a.json": await download.text() });
  const replayed = await second.open();
  replayed.send("pong");
  await replayed.untilSaid("You said: ping");
});

test("HMR keeps its socket, and a page of another site gets none", async () => {
  const { address } = await startVite({});
  expect(await greeting(`ws://${address()}/`, "vite-hmr")).toEqual({ type: "connected" });
  const foreign = { origin: "https://elsewhere.test" };
  expect(await greeting(`ws://${address()}/acp`, foreign)).toContain("403");
});

test("with a token, the socket and the download both need it", async () => {
  const app = await startVite({ token: "secret" });
  const local = { origin: "http://localhost" };
  expect(await greeting(`ws://${app.address()}/acp`, local)).toContain("403");
  const { id } = await app.open(undefined, "/acp?token=secret");
  const download = `http://${app.address()}/acp/recordings/${id}`;
  expect((await fetch(download)).status).toBe(403);
  expect((await fetch(`${download}?token=secret`)).status).toBe(200);
});

test("sessions in a file outlive a restart of Vite", async () => {
  const app = await startVite((root) => ({ store: join(root, "sessions.db") }));
  const chat = await app.open();
  chat.send("ping");
  await chat.untilSaid("You said: ping");
  await app.vite.restart();
  expect((await app.open(chat.id)).said()[0]).toContain("You said: ping");
});

test("a proxy that would take the same socket is refused, with a pattern that works", async () => {
  const backend = { target: "http://127.0.0.1:1", ws: true };
  await expect(startVite({ path: "/api/acp" }, FILES, { "/api": backend })).rejects.toThrow(
    /server\.proxy\["\/api"\] also takes WebSockets at \/api\/acp.*"\^\(\?!\/api\/acp\)\/api"/,
  );
  const { open } = await startVite({ path: "/api/acp" }, FILES, { "^(?!/api/acp)/api": backend });
  const chat = await open(undefined, "/api/acp");
  chat.send("stream 2");
  await chat.untilSaid("1 2");
});

test("a coding agent is not served without a token", async () => {
  const scenario = room({ members: { coder: externalAgent({ command: ["unused"], cwd: "/" }) } });
  const { logged } = await startVite({ scenario });
  await expect.poll(() => logged.join()).toContain("Give acpDevServer a token");
});
