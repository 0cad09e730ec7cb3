import { join } from "node:path";
import Libsql from "libsql";
import { Runtime, scenario } from "tantra-acp/server";
import { v4 } from "uuid";
import { describe, expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { nextTask } from "../../src/support/timing.js";
import { because, upload, withFiles } from "../acp/support/files.js";
import { family, NOT_FOUND, serve, standardScript } from "../acp/support/serve.js";
import { START } from "../acp/support/wire-client.js";
import { hasPostgres } from "../cluster/support/index.js";
import {
  AWKWARD,
  closing,
  commitOf,
  event,
  tempDirectory,
  usePostgres,
  write,
} from "./fixtures.js";

const helper = scenario((t) => t.finish("done"));
const assistant = scenario(
  async (t) => {
    await t.say(`Heard ${t.text}`);
    if (t.turn === 1) await t.spawn("helper", "help");
  },
  { subagents: { helper } },
);

describe("the memory store", () => forks(async () => "memory"));
describe("the SQLite store", () => forks(async () => join(tempDirectory(), "sessions.db")));

test("SQLite keeps nothing of a copy that is cut short", async () => {
  const path = join(tempDirectory(), "sessions.db");
  const store = await openStore(path);
  const events = Array.from({ length: 12 }, (_, n) =>
    event("source", n + 1, "x".repeat(1_000_000)),
  );
  await write(store, "source", { events });
  const copies = [{ from: "source", to: "fork", toSeq: 12, renames: [] }];
  const copying = store.transact("fork", async () => ({ ...commitOf("fork"), copies }));
  const failed = expect(copying).rejects.toThrow("The store is closed");
  await nextTask().then(nextTask);
  expect(await store.listRoots({ limit: 10 })).toMatchObject([{ id: "source" }]);
  await store.close();
  await failed;

  const storedEvents = () => new Libsql(path).prepare("SELECT count(*) FROM events").raw().get()[0];
  expect(storedEvents()).toBeGreaterThan(12);
  await (await openStore(path)).close();
  expect(storedEvents()).toBe(12);
});

describe.skipIf(!hasPostgres("forks on PostgreSQL"))("the PostgreSQL store", () => {
  const postgres = usePostgres();
  forks(() => postgres().createDatabase());
});

function forks(newLocation) {
  async function serveOn(options = {}) {
    const store = closing(await openStore(await newLocation()));
    const world = await serve({ store, ...options });
    return { ...world, ...(await world.open("extended")) };
  }

  /** Holds the next commit that `matches` until `meanwhile` has run. */
  function interleave(store, matches, meanwhile) {
    const transact = store.transact.bind(store);
    store.transact = (rootId, plan) =>
      transact(rootId, async (reader) => {
        const commit = await plan(reader);
        if (!commit || !matches(commit)) return commit;
        store.transact = transact;
        await meanwhile();
        return commit;
      });
  }

  test("copies a journal of many steps exactly, with its outline and its children's ids", async () => {
    const script = async (t) => {
      if (t.text === "help") return t.finish("done");
      await t.say(Array(3).fill("x".repeat(1_000_000)), { pace: 0 });
      await t.say(Array(500).fill(AWKWARD), { pace: 0 });
      await t.spawn("helper", "help");
    };
    const { runtime, store, client, id } = await serveOn({ script });
    await client.prompt(id, "go");
    await expect.poll(() => store.readHeader(id)).toMatchObject({ turnCount: 2, status: "idle" });
    const fork = await runtime.fork(id, { commandId: v4() });

    const [[root, child], [rootCopy, childCopy]] = await Promise.all(
      [id, fork.id].map(async (rootId) => (await runtime.readTree(rootId)).headers),
    );
    const renamed = (value) =>
      JSON.stringify(value).replaceAll(id, fork.id).replaceAll(child.id, childCopy.id);
    const everything = { afterSeq: 1, toSeq: 10_000, limit: 10_000 };
    for (const [source, copy] of [
      [root, rootCopy],
      [child, childCopy],
    ]) {
      const read = (sessionId) =>
        Promise.all([
          store.readEvents(sessionId, 1, 10_000),
          store.readOutline(sessionId, everything),
        ]);
      expect(JSON.stringify(await read(copy.id)) === renamed(await read(source.id))).toBe(true);
      const { lastSeq, stateSeq, turnCount, lastTurn, finished, unfinishedChildren } = source;
      expect(copy).toMatchObject({
        lastSeq,
        stateSeq,
        turnCount,
        lastTurn,
        finished,
        unfinishedChildren,
      });
    }
  });

  describe("a chat that is deleted while another tab regenerates", () => {
    async function chat() {
      const world = await serveOn({ agent: family(standardScript, { accepts: ["*/*"] }) });
      const { client, id, join, runtime } = world;
      await client.turn(id, "", withFiles("a", await upload(client, "a.txt", "text/plain", "a")));
      const other = await join(id, { replayFrom: START }, "extended");
      const [{ cursorId }] = other.ofKind("cursor_update");
      const _meta = { "tantra-acp": { prompt: "same" } };
      return {
        ...world,
        regenerate: () =>
          other.request("session/fork", { sessionId: id, cwd: "/", cursorId, _meta }),
        remove: () => client.request("session/delete", { sessionId: id }),
        roots: () => runtime.listRoots({ limit: 10 }),
      };
    }

    test("refuses a fork that is not stored yet", async () => {
      const { store, regenerate, remove, roots } = await chat();
      interleave(store, (commit) => commit.copies.length > 0, remove);
      await expect(regenerate()).rejects.toMatchObject(NOT_FOUND);
      expect(await roots()).toEqual([]);
    });

    test("takes with it a fork that was stored first", async () => {
      const { store, regenerate, remove, roots } = await chat();
      let regenerating: Promise<unknown> | undefined;
      interleave(
        store,
        (commit) => commit.tree.deleted,
        async () => {
          regenerating = regenerate().catch((error) => expect(error).toMatchObject(NOT_FOUND));
          await expect.poll(roots).toHaveLength(2);
        },
      );
      await remove();
      await regenerating;
      expect(await roots()).toEqual([]);
    });
  });

  test("refuses a prompt whose upload is discarded as it lands", async () => {
    const { store, client, id } = await serveOn({
      agent: family(standardScript, { accepts: ["*/*"] }),
    });
    const link = await upload(client, "a.txt", "text/plain", "a");
    interleave(
      store,
      (commit) => commit.files.length > 0,
      () => store.files.discard(link.uri.split(":")[1]),
    );
    await expect(client.prompt(id, "", withFiles("a", link))).rejects.toMatchObject(
      because("The file is no longer on the server.", true),
    );
  });

  test("makes one fork of attempts that race, and of one after a restart", async () => {
    const store = closing(await openStore(await newLocation()));
    async function start() {
      const runtime = new Runtime({ agents: { assistant }, store, pacing: { wordMs: 0 } });
      onTestFinished(() => runtime.close());
      await runtime.start();
      return runtime;
    }
    const untilTurn = (id, turnCount) =>
      expect.poll(() => store.readHeader(id)).toMatchObject({ turnCount, status: "idle" });

    const first = await start();
    const { id } = await first.create({ agent: "assistant" });
    const writer = await first.claimWriter(id);
    await first.prompt(writer, { commandId: v4(), text: "a" });
    await untilTurn(id, 2);
    await first.prompt(writer, { commandId: v4(), text: "b" });
    await untilTurn(id, 3);
    const { seq } = (await first.readEvents(id)).findLast((it) => it.event.type === "turn_started");

    const command = { commandId: v4(), beforeSeq: seq, prompt: { text: "B" } };
    const [fork, rival] = await Promise.all([first.fork(id, command), first.fork(id, command)]);
    await untilTurn(fork.id, 3);
    await first.close();
    const second = await start();
    expect([rival.id, (await second.fork(id, command)).id]).toEqual([fork.id, fork.id]);

    const said = (await second.readEvents(fork.id)).flatMap(({ event }) =>
      event.type === "text_part" ? event.text : [],
    );
    expect(said).toEqual(["Heard a", "Heard B"]);
    expect((await second.readTree(fork.id)).headers[1]).toMatchObject({ finished: true });
    const versions = await second.versions(await second.header(id));
    expect(versions.map((version) => version.id)).toEqual([id, fork.id]);
  });
}
