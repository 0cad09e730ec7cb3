import { execFile } from "node:child_process";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { get } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { replay } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { expect, onTestFinished, test } from "vitest";
import { exportSession } from "../../src/cli/store-commands.js";
import { openChat, overNetwork, startServer, tempFolder } from "./support.js";

const cli = (...args) =>
  promisify(execFile)(process.execPath, ["--import", "tsx", "dev-server/src/cli/main.ts", ...args]);

async function serverWithHistory() {
  const folder = await tempFolder();
  const store = join(folder, "sessions.db");
  const server = await startDevServer({ port: 0, store, pacing: { wordMs: 0 } });
  let closing;
  const close = () => (closing ??= server.close());
  onTestFinished(close);
  const chat = await openChat(overNetwork(server.webSocketUrl));
  chat.send("deploy");
  await chat.answer("Run deploy?", true);
  await chat.untilSaid("Deployed.");
  return { folder, store, server, chat, close };
}

test("the CLI exports the newest session while a server is writing to the file", async () => {
  const { store, chat } = await serverWithHistory();
  chat.send("slow");
  await chat.untilSaid("Counting");
  const { stdout } = await cli("export", "--store", store);
  expect(JSON.parse(stdout).turns.map(({ prompt }) => prompt)).toEqual(["deploy", "slow"]);

  const played = await openChat(await startServer({ scenario: replay(stdout) }));
  played.send("again");
  await played.answer("Run deploy?", true);
  await played.untilSaid("Deployed.");

  chat.cancel();
  await chat.until({ state: { stopReason: "cancelled" } });
});

test("a store that no server holds is exported, and left as it was", async () => {
  const { folder, store, chat, close } = await serverWithHistory();
  await close();
  const before = await readFile(store);
  const out = join(folder, "deploy.json");
  await exportSession({ store, sessionId: chat.id, out });
  expect(JSON.parse(await readFile(out, "utf8"))).toMatchObject({ version: 3, title: "deploy" });

  await expect(exportSession({ store, sessionId: "nope" })).rejects.toThrow("nope");
  await expect(exportSession({ store, out: store })).rejects.toThrow("would overwrite the store");
  expect((await readFile(store)).equals(before)).toBe(true);
  expect(await readdir(folder)).toEqual(["deploy.json", "sessions.db"]);
});

test("a store that cannot be exported is named, and none is created", async () => {
  const folder = await tempFolder();
  const store = join(folder, "notes.txt");
  await expect(exportSession({ store })).rejects.toThrow(`${store}: there is no such file`);
  expect(await readdir(folder)).toEqual([]);
  await writeFile(store, "milk, eggs");
  await expect(exportSession({ store })).rejects.toThrow(`${store}: it is not a tantra-acp store`);
  await expect(exportSession({ store: "memory" })).rejects.toThrow("use Export in the playground");
});

test("the CLI names the file and the place of a broken recording", async () => {
  const file = join(await tempFolder(), "broken.json");
  await writeFile(file, '{\r\n  "format": oops\r\n}');
  await expect(cli("--port", "0", "--store", "memory", "--scenario", file)).rejects.toMatchObject({
    code: 1,
    stderr: `tantra-acp: Cannot load ${file}: line 2, column 13: Unexpected token 'o'\n`,
  });
});

test("the download is only for a loopback name, and only of a session that exists", async () => {
  const { server, chat } = await serverWithHistory();
  const status = (id, headers = {}) =>
    new Promise((resolve) => {
      get(`${server.url}/acp/recordings/${id}`, { headers }, (response) =>
        resolve(response.resume().statusCode),
      );
    });
  expect(await status(chat.id)).toBe(200);
  expect(await status(chat.id, { host: "elsewhere.test" })).toBe(403);
  expect(await status(crypto.randomUUID())).toBe(404);
  expect(await status("nope")).toBe(404);
});
