import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as current from "tantra-acp/client";
import { startDevServer } from "tantra-acp/server/node";
import { createAcpStore } from "tantra-acp/store";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { hasPostgres, sql, startPostgres } from "../../dev-server/test/cluster/support/postgres.js";
import { fixture, FIXTURES, released } from "./support/released.js";
import { connect, cursorOf, webSocketFactory } from "./support/replay.js";

const old = await released("client");

const RESTORE = {
  async sqlite() {
    const folder = mkdtempSync(join(tmpdir(), "tantra-acp-release-"));
    const store = join(folder, "sessions.db");
    copyFileSync(join(FIXTURES, "sqlite.db"), store);
    return { store, remove: () => rmSync(folder, { recursive: true }) };
  },
  async postgres() {
    const postgres = await startPostgres();
    const store = await postgres.createDatabase();
    await sql(store, fixture("postgres.sql"));
    return { store, remove: () => postgres.close() };
  },
};

const kinds = hasPostgres("the released database") ? ["sqlite", "postgres"] : ["sqlite"];

describe.each(kinds)("a %s store that the release wrote", (kind) => {
  const { finished, children, crashed, prompts, updates } = JSON.parse(fixture(`${kind}.json`));
  let restored, server;

  beforeAll(async () => {
    restored = await RESTORE[kind]();
    server = await startDevServer({ port: 0, store: restored.store });
  });
  afterAll(async () => {
    await server?.close();
    await restored.remove();
  });

  async function open(module) {
    const connected = await connect(module, server.webSocketUrl);
    onTestFinished(() => connected.client.disconnect());
    return connected;
  }

  test("lists its sessions, with their titles and options", async () => {
    const { client } = await open(current);
    const { sessions } = await client.listSessions();
    expect(sessions).toMatchObject(
      [crashed, finished].map((id) => ({ sessionId: id, title: "deploy" })),
    );
    const { configOptions } = await client.resume(finished);
    expect(configOptions).toContainEqual(expect.objectContaining({ currentValue: "demo-smart" }));
  });

  test("shows in the live list, and opens at its recent part", async () => {
    const store = createAcpStore({ url: server.webSocketUrl, webSocketFactory, history: "recent" });
    onTestFinished(() => store.close());
    store.retain(finished);
    store.list.refresh();
    const listed = () =>
      store.getState().list.sessions.map(({ sessionId, status }) => [sessionId, status]);
    await expect.poll(listed).toContainEqual([finished, "idle"]);
    await expect
      .poll(() => store.getState().sessions.get(finished)?.entries.at(-1))
      .toMatchObject({ stopReason: "cancelled" });
  });

  test("replays to the released client as it was sent, under the same cursors", async () => {
    const { client, journalled } = await open(old);
    for (const id of [finished, ...children]) {
      await client.resume(id);
      expect(journalled(id)).toMatchObject(updates[id]);
    }
  });

  test("gives today's client every entry", async () => {
    const { client, transcript } = await open(current);
    for (const id of [finished, ...children]) {
      await client.resume(id);
      const then = updates[id].reduce((all, update) => old.apply(all, id, update), old.empty());
      const { entries } = then.sessions[id];
      const kept = new Set(entries.map((entry) => entry.kind));
      const now = transcript().sessions[id].entries.filter((entry) => kept.has(entry.kind));
      expect(now).toMatchObject(entries);
    }
  });

  test("resumes after each cursor that it gave out", async () => {
    const socket = webSocketFactory(server.webSocketUrl);
    onTestFinished(() => socket.close());
    await new Promise((resolve) => socket.once("open", resolve));
    const request = (method, params) =>
      new Promise((resolve) => {
        const cursors = [];
        socket.removeAllListeners("message").on("message", (data: Buffer) => {
          const message = JSON.parse(data.toString());
          if (message.id === method) resolve(cursors.filter(Boolean));
          else cursors.push(cursorOf(message.params.update));
        });
        socket.send(JSON.stringify({ jsonrpc: "2.0", id: method, method, params }));
      });
    const capabilities = { _meta: { tantra: { version: 1 } } };
    await request("initialize", { protocolVersion: 2, capabilities });

    const cursors = updates[finished].map(cursorOf);
    for (const [index, cursor] of cursors.entries()) {
      const replayFrom = { type: "_tantra_after", cursor };
      const replayed = await request("session/resume", {
        sessionId: finished,
        cwd: "/",
        replayFrom,
      });
      expect(replayed).toEqual(cursors.slice(index + 1));
    }
  });

  test("knows its command ids", async () => {
    const { client } = await open(current);
    await client.resume(finished, { mode: "write" });
    const { lastSeq } = await server.runtime.header(finished);
    const sent = prompts.filter(({ sessionId }) => sessionId === finished);
    for (const { content, commandId } of sent) {
      expect(await client.prompt(finished, content, { commandId })).toEqual({
        messageId: commandId,
      });
    }
    const other = client.prompt(finished, [{ type: "text", text: "other" }], sent[0]);
    await expect(other).rejects.toMatchObject({ code: "command_conflict" });
    expect(await server.runtime.header(finished)).toMatchObject({ lastSeq });
  });

  test("interrupts the turn that a crash left open, and runs the queued prompt", async () => {
    const { client, transcript } = await open(current);
    await client.resume(crashed);
    const shown = ({ kind: entry }) => ["user", "agent", "tool", "status"].includes(entry);
    await expect
      .poll(() => transcript().sessions[crashed].entries.filter(shown))
      .toMatchObject([
        { kind: "user" },
        { kind: "agent", text: "The build is green. I need your approval to ship it." },
        { kind: "tool", status: "failed" },
        { kind: "status", stopReason: "_tantra_interrupted" },
        { kind: "user", id: prompts.at(-1).commandId },
        { kind: "agent", text: "1 2 3 ", final: true },
      ]);
  });
});
