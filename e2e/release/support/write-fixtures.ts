// Has this checkout write what users keep. See ../README.md.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import Database from "libsql";
import { createTestServer, replay } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { createAcpStore } from "tantra-acp/store";
import { startPostgres } from "../../../dev-server/test/cluster/support/postgres.js";
import { launchOptions } from "../../support/chromium.js";
import { codingAgent, refundAgent, signUpAgent } from "./agents.js";
import { connect, connectProfile, webSocketFactory } from "./replay.js";

const folder = process.argv[2]!;
mkdirSync(folder, { recursive: true });

const SERVER_FORM = { admin: "ada@example.com", region: "eu", extras: ["Logs"], port: 8443 };

const write = (name: string, value: unknown) =>
  writeFileSync(join(folder, name), `${JSON.stringify(value)}\n`);

async function until(condition: () => unknown) {
  while (!condition()) await sleep(10);
}

/** A new session, as a page works it. An ask that gets no answer is left waiting. */
async function newChat(url: string) {
  const store = createAcpStore({ url, webSocketFactory, storage: false });
  const id = await store.list.create();
  store.retain(id);
  const now = () => store.getState().sessions.get(id)!;
  const actions = store.session(id);
  async function send(prompt: string, answers: unknown[] = [], options = {}) {
    const commandId = actions.send(prompt, options);
    await until(() => now()?.entries.some((entry) => entry.id === commandId));
    for (const answer of answers) {
      await until(() => now().ask?.status === "answerable");
      const { askId, respond } = now().ask!;
      respond(answer);
      await until(() => now().ask?.askId !== askId);
    }
    if (prompt === "slow") {
      await until(() => now().entries.at(-1).text?.includes("2"));
      actions.cancel();
    }
    // Children wake their parent after its own turn has ended.
    do await sleep(prompt === "team" ? 1000 : 200);
    while (now().running && !now().ask);
    return commandId;
  }
  return { id, now, actions, send, close: store.close };
}

/** Plays one session on a server that then stops in good order. */
async function sessionOn(store: string, scenario, play) {
  const server = await startDevServer({ port: 0, store, scenario });
  const chat = await newChat(server.webSocketUrl);
  await play(chat);
  chat.close();
  await server.close();
  return chat.id;
}

/** Plays the demo on a server that is then killed. */
async function demoSessions(store: string) {
  const cli = "dist/dev-server/src/cli/main.js";
  const child = spawn(process.execPath, [cli, "--port=0", `--store=${store}`]);
  process.on("exit", () => child.kill());
  const [line] = await once(createInterface(child.stdout), "line");
  const url = `ws://${/127\.0\.0\.1:\d+/.exec(line)![0]}/acp`;
  const prompts = [];
  const note = (sessionId: string, commandId: string, text: string) =>
    prompts.push({ sessionId, commandId, content: [{ type: "text", text }] });

  const finished = await newChat(url);
  finished.actions.setModel("demo-smart");
  for (const [prompt, ...answers] of [
    ["deploy", true],
    ["deploy", { allow: false, reason: "Not on a Friday" }],
    ["refund", { allow: true, input: { order: "A-17", sum: 20 } }],
    ["survey", "large", "Zoë 😀"],
    ["form", SERVER_FORM],
    ["link", true],
    ...["edit", "plan", "compact", "sources", "card", "files", "fail", "team"].map((it) => [it]),
    ["@coder write a greeting"],
    ["slow"],
  ])
    note(finished.id, await finished.send(prompt, answers), prompt);
  const children = finished.now().roster.map(({ sessionId }) => sessionId);

  const original = await newChat(url);
  const file = new File(["Grüße\n"], "note.txt", { type: "text/plain" });
  await original.send("stream 1", [], { files: [file] });
  await original.send("stream 2");
  const fork = await original.actions.edit(original.now().entryKeys.at(-2)!, "stream 4");

  const crashed = await newChat(url);
  note(crashed.id, await crashed.send("deploy"), "deploy");
  note(crashed.id, crashed.actions.send("stream 3"), "stream 3");
  await until(() => crashed.now().queue.length > 0);

  const [profile, { client, entries: entriesOf }] = [await connectProfile(url), await connect(url)];
  const [updates, entries] = [{}, {}];
  for (const id of [finished.id, ...children, original.id, fork]) {
    updates[id] = await profile.replay(id);
    await client.resume(id);
    entries[id] = entriesOf(id);
  }
  child.kill("SIGKILL");
  await once(child, "exit");
  client.disconnect();
  for (const chat of [finished, original, crashed]) chat.close();
  const ids = { finished: finished.id, children, original: original.id, fork, crashed: crashed.id };
  return { ...ids, prompts, updates, entries };
}

async function fill(store: string) {
  return {
    approval: await sessionOn(store, refundAgent().agent, async ({ send }) => {
      await send("A-1", [true]);
      await send("A-2");
    }),
    form: await sessionOn(store, signUpAgent, ({ send }) => send("sign up", ["team"])),
    external: await sessionOn(store, codingAgent(), async ({ send, actions }) => {
      await send("the first prompt");
      actions.setConfigOption("model", "large");
      await send("settings");
    }),
    ...(await demoSessions(store)),
  };
}

async function writeSqlite() {
  const path = join(mkdtempSync(join(tmpdir(), "tantra-acp-fixture-")), "sessions.db");
  write("sqlite.json", await fill(path));
  const database = new Database(path);
  database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  database.close();
  copyFileSync(path, join(folder, "sqlite.db"));
}

async function writePostgres() {
  const postgres = await startPostgres();
  const url = await postgres.createDatabase();
  write("postgres.json", await fill(url));
  const dump = execFileSync("pg_dump", ["--inserts", "--no-owner", url], { encoding: "utf8" });
  // Only psql understands the lines that start with a backslash.
  writeFileSync(join(folder, "postgres.sql"), dump.replaceAll(/^(--.*|\\.*)?\n/gm, ""));
  await postgres.close();
}

/** A recording, and what it plays. */
async function writeRecording() {
  const history = {
    prompts: ["hello", "deploy", "survey", "form", "link", "edit", "files", "card", "team"],
    answers: [true, "large", "Ada", SERVER_FORM, true],
  };
  const live = await createTestServer({ gateTimeoutMs: 60_000 });
  const recording = await live.record(await live.seed(history));
  write("recording.json", recording);
  const again = await createTestServer({ scenario: replay(recording), gateTimeoutMs: 60_000 });
  const sessionId = await again.seed(history);
  const store = createAcpStore({ url: "ws://test", webSocketFactory: again.webSocketFactory });
  store.retain(sessionId);
  const now = () => store.getState().sessions.get(sessionId);
  await until(() => now()?.phase === "live");
  write("recording-played.json", { history, entries: now()!.entries, roster: now()!.roster });
}

/** A tab that unloads offline, with a held prompt, a draft and a new chat's prompt: each has a file. */
async function writeBrowserStorage() {
  const server = await startDevServer({ port: 0, store: "memory" });
  const browser = await chromium.launch(launchOptions());
  const page = await browser.newPage();
  const click = (name: string) => page.getByRole("button", { name, exact: true }).first().click();
  async function compose(text: string, name?: string) {
    await page.getByRole("textbox", { name: "Message", exact: true }).fill(text);
    if (!name) return;
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), click("Attach")]);
    await chooser.setFiles({ name, mimeType: "text/plain", buffer: Buffer.from(`in ${name}`) });
  }

  await page.goto(server.url);
  await compose("stream 2");
  await click("Send");
  await page.getByRole("log").getByText("1 2").waitFor();
  const sessionId = new URL(page.url()).searchParams.get("session");
  await server.close();
  await compose("stream 3", "held.txt");
  await click("Send");
  await compose("a draft", "draft.txt");
  await click("New session");
  await compose("a first prompt", "first.txt");
  await click("Send");
  await page.route("**/blank", (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto(`${server.url}/blank`);

  const stored = await page.evaluate(`(async () => {
    const result = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)));
    const files = (await result(indexedDB.open("tantra-acp-uploads"))).transaction("files").objectStore("files");
    const [keys, values] = await Promise.all([result(files.getAllKeys()), result(files.getAll())]);
    const uploads = await Promise.all(values.map(async ({ file }, index) =>
      ({ key: keys[index], name: file.name, type: file.type, text: await file.text() })));
    return { items: { ...sessionStorage }, uploads };
  })()`);
  const json = JSON.stringify({ sessionId, ...stored });
  write("browser.json", JSON.parse(json.replaceAll(server.webSocketUrl, "ws://test/acp")));
  await browser.close();
}

await writeRecording();
await Promise.all([writeSqlite(), writePostgres(), writeBrowserStorage()]);
process.exit();
