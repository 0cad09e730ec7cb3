// Has the released package write what users keep. Run it once for a release, and commit the result.
import "../../bench/client/chats/dom.js";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fireEvent, render, within } from "@testing-library/react";
import Database from "libsql";
import { startPostgres } from "../../../dev-server/test/cluster/support/postgres.js";
import installRelease from "./install.js";
import { FIXTURES, INSTALLED, released } from "./released.js";
import { connect } from "./replay.js";

await installRelease();
const [clientModule, server, react, ui] = await Promise.all(
  ["client", "server", "react", "ui"].map(released),
);

const write = (name: string, value: unknown) =>
  writeFileSync(join(FIXTURES, name), `${JSON.stringify(value)}\n`);
const text = (value: string) => [{ type: "text", text: value }];

async function until(condition: () => unknown) {
  while (!condition()) await sleep(10);
}

/** Plays a finished session and one that a crash cuts short, and returns what a client saw. */
async function fill(store: string) {
  const cli = join(INSTALLED, "node_modules/.bin/tantra-acp");
  const child = spawn(process.execPath, [cli, "--port=0", `--store=${store}`]);
  const [line] = await once(createInterface(child.stdout), "line");
  const url = `ws://${/127\.0\.0\.1:\d+/.exec(line)![0]}/acp`;
  const answers = [true, false, "large", "Zoë 😀"];
  const { client, transcript, journalled } = await connect(clientModule, url, {
    onRequest: (request) => answers.length && clientModule.askOf(request).respond(answers.shift()),
  });
  const entries = (id: string) => transcript().sessions[id]?.entries ?? [];
  const prompts = [];
  async function send(sessionId: string, prompt: string) {
    const { messageId: commandId } = await client.prompt(sessionId, text(prompt));
    prompts.push({ sessionId, commandId, content: text(prompt) });
    return commandId;
  }

  const { sessionId: finished } = await client.newSession();
  await client.setModel(finished, "demo-smart");
  const words = ["deploy", "deploy", "survey", "edit", "plan", "compact", "fail", "team"];
  for (const prompt of [...words, "@coder write a greeting", "slow"]) {
    const commandId = await send(finished, prompt);
    await until(() => entries(finished).some(({ id }) => id === commandId));
    if (prompt === "slow") {
      await until(() => entries(finished).at(-1).text?.includes("2"));
      await client.cancel(finished);
    }
    // Children wake their parent after its own turn has ended.
    do await sleep(1000);
    while (clientModule.treeRunning(transcript(), finished));
  }
  const children = clientModule.descendants(transcript(), finished);
  for (const id of children) await client.resume(id);

  const { sessionId: crashed } = await client.newSession();
  await send(crashed, "deploy");
  await until(() => transcript().sessions[crashed].state.state === "requires_action");
  await send(crashed, "stream 3");
  client.disconnect();
  child.kill("SIGKILL");
  await once(child, "exit");

  const ids = [finished, ...children, crashed];
  const updates = Object.fromEntries(ids.map((id) => [id, journalled(id)]));
  return { finished, children, crashed, prompts, updates };
}

async function writeSqlite() {
  const path = join(mkdtempSync(join(tmpdir(), "tantra-acp-fixture-")), "sessions.db");
  write("sqlite.json", await fill(path));
  const database = new Database(path);
  database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  database.close();
  copyFileSync(path, join(FIXTURES, "sqlite.db"));
}

async function writePostgres() {
  const postgres = await startPostgres();
  const url = await postgres.createDatabase();
  write("postgres.json", await fill(url));
  const dump = execFileSync("pg_dump", ["--inserts", "--no-owner", url], { encoding: "utf8" });
  // Only psql understands the lines that start with a backslash.
  writeFileSync(join(FIXTURES, "postgres.sql"), dump.replaceAll(/^(--.*|\\.*)?\n/gm, ""));
  await postgres.close();
}

async function writeRecording() {
  const acp = await server.createTestServer();
  const prompts = ["hello", "deploy", "survey", "edit", "team"];
  await acp.seed({ prompts, answers: [true, "large", "Ada"] });
  write("recording.json", await acp.record());
  await acp.close();
}

/** A tab that unloads offline, with a prompt held for its open session and one for a new chat. */
async function writeBrowserStorage() {
  const { window } = globalThis;
  const items = new Map();
  Object.assign(globalThis, {
    sessionStorage: {
      getItem: (key) => items.get(key) ?? null,
      setItem: (key, value) => items.set(key, value),
      removeItem: (key) => items.delete(key),
    },
    addEventListener: window.addEventListener.bind(window),
    removeEventListener: window.removeEventListener.bind(window),
  });
  const acp = await server.createTestServer();
  const store = react.createAcpStore({
    url: "ws://test/acp",
    webSocketFactory: acp.webSocketFactory,
  });
  const chat = () =>
    within(
      render(
        <react.AcpProvider store={store}>
          <ui.AgentChat />
        </react.AcpProvider>,
      ).container,
    );
  function type(into, value: string) {
    fireEvent.change(into.getByRole("textbox", { name: "Message" }), { target: { value } });
    fireEvent.click(into.getByRole("button", { name: "Send" }));
  }

  const [open, fresh] = [chat(), chat()];
  type(open, "stream 2");
  await open.findByText("1 2");
  await acp.refuseConnections();
  await acp.dropSockets();
  await until(() => store.getState().connection.status === "connecting");
  type(open, "stream 3");
  type(fresh, "a first prompt");
  window.dispatchEvent(new window.Event("pagehide"));
  write("session-storage.json", Object.fromEntries(items));
}

await Promise.all([writeSqlite(), writePostgres(), writeRecording()]);
await writeBrowserStorage();
process.exit();
