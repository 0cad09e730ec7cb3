import { randomUUID } from "node:crypto";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SqliteStore } from "tantra-acp/server/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { failing, FlakyStore, holds } from "../acp/support/flaky-store.js";
import { serve } from "../acp/support/serve.js";
import { after, CAPABILITIES, cursorOf, select, START } from "../acp/support/wire-client.js";
import { tempDirectory } from "../journal/fixtures.js";

const PAGE_BYTES = 4096;
const EVERYTHING = {
  ...CAPABILITIES.extended,
  _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2 } },
};

/** A server on a SQLite file, which the test may change between `stop` and the next start. */
async function serveFile(path: string) {
  const store = await SqliteStore.open(path);
  onTestFinished(() => store.close());
  const served = await serve({ store });
  return { ...served, stop: () => served.runtime.close().then(() => store.close()) };
}

describe("a restored backup", () => {
  test("refuses a cursor from the history that it replaced, and takes one from its own", async () => {
    const [path, backup] = ["sessions.db", "backup.db"].map((name) => join(tempDirectory(), name));
    const placeOf = (client) => {
      const last = client.updates().findLast(cursorOf);
      return { replayFrom: { ...after(cursorOf(last)), mark: last._meta["tantra-acp"].mark } };
    };
    let served = await serveFile(path);
    const { client, id } = await served.open(EVERYTHING);
    await client.turn(id, "kept");
    await served.stop();
    copyFileSync(path, backup);

    served = await serveFile(path);
    const offline = await served.join(id, { replayFrom: START }, EVERYTHING);
    await offline.claim(id);
    await offline.turn(id, "lost");
    await served.stop();
    copyFileSync(backup, path);

    served = await serveFile(path);
    const other = await served.join(id, {}, "plain");
    await other.turn(id, "new");
    await other.turn(id, "newer");
    const returning = await served.connect(EVERYTHING);
    await expect(returning.resume(id, placeOf(offline))).rejects.toMatchObject({
      code: -32602,
      data: { "tantra-acp": { code: "stale_cursor" } },
    });
    await returning.resume(id, placeOf(client));
    const prompts = returning.ofKind("user_message").map(({ content }) => content[0].text);
    expect(prompts).toEqual(["new", "newer"]);
  });

  test("closes the connections that were open, when it is restored under a running server", async () => {
    const store = new FlakyStore();
    const { open } = await serve({ store, leaseMs: 30 });
    const { client, id } = await open();
    await client.turn(id, "lost");
    store.revisions = async () => new Map([[id, 1]]);
    expect(await client.closed()).toBe("aborted");
  });
});

test("a damaged page fails its own session, with the cause, and that can be deleted", async () => {
  const path = join(tempDirectory(), "sessions.db");
  let served = await serveFile(path);
  const ids: string[] = [];
  for (const word of ["before", "damaged", "after"]) {
    const { client, id } = await served.open();
    for (let turn = 0; turn < 10; turn++) await client.turn(id, `${word}${turn} `.repeat(20));
    ids.push(id);
  }
  const [before, damaged, later] = ids;
  await served.stop();
  const bytes = readFileSync(path);
  const start = Math.floor(bytes.indexOf("damaged5 damaged5") / PAGE_BYTES) * PAGE_BYTES;
  writeFileSync(path, bytes.fill(0, start, start + PAGE_BYTES));

  served = await serveFile(path);
  const client = await served.connect(EVERYTHING);
  await expect(client.resume(damaged, { replayFrom: START })).rejects.toMatchObject({
    message: "Internal error",
    data: { "tantra-acp": { code: "damaged", reason: /damaged/, retry: false } },
  });
  expect(served.logs).toEqual([expect.stringContaining("SQLITE_CORRUPT")]);
  async function expectOthersToWork() {
    for (const id of [before, later]) {
      const other = await served.join(id, { replayFrom: START }, "plain");
      await other.turn(id, randomUUID());
    }
    const fresh = await served.open();
    await fresh.client.turn(fresh.id, "fresh");
  }
  await expectOthersToWork();

  await client.request("session/delete", { sessionId: damaged });
  const { sessions } = await client.request("session/list");
  expect(sessions.map(({ sessionId }) => sessionId)).not.toContain(damaged);
  await expectOthersToWork();
});

test("an answer that cannot be stored says so, is logged once, and frees the writer later", async () => {
  const { open, store, logs } = await serve();
  const { client, id } = await open(EVERYTHING);
  await client.prompt(id, "deploy");
  store.beforeCommit = failing(4, holds("ask_answered"));
  client.respond(await client.approval(), select("allow"));
  await client.update({ sessionUpdate: "_tantra_notice", code: "unavailable" });
  await client.update({ sessionUpdate: "_tantra_acp_writer", held: false });
  expect(logs).toEqual(["The store is out of reach: down"]);
});
