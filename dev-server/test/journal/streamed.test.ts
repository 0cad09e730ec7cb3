import { join } from "node:path";
import Libsql from "libsql";
import pg from "pg";
import { Runtime, UnavailableError } from "tantra-acp/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { deferred, nextTask } from "../../src/support/timing.js";
import { hasPostgres, sql, startProxy } from "../cluster/support/index.js";
import { closing, commitOf, event, header, tempDirectory, times } from "./fixtures.js";
import { usePostgres, write } from "./fixtures.js";

const lease = { workerId: "w", lastCommit: 1 };
const newFile = async () => join(tempDirectory(), "sessions.db");

/** Makes a tree that worker `w` runs, and returns it as that worker has seen it. */
async function running(store, rootId) {
  await store.enlist("w", 60_000);
  await write(store, rootId, { lease });
  return store.readTree(rootId, 0);
}

/** Adds one event, if the worker lives. */
function stream(store, seen, text = "streamed") {
  const { rootId } = seen.tree;
  const plan = async (reader) => {
    if (!(await reader.isAlive("w"))) throw new Error("dead");
    const revision = reader.tree.revision + 1;
    const was = await reader.header(rootId);
    const headers = [{ ...was, revision, lastSeq: was.lastSeq + 1 }];
    const events = [event(rootId, was.lastSeq + 1, text)];
    return commitOf(rootId, { revision, lease, headers, events });
  };
  return store.transact(rootId, plan, seen);
}

const textsOf = async (store, id) =>
  (await store.readEvents(id, 0, 100)).flatMap(({ event }) =>
    event.type === "text_delta" ? event.text : [],
  );

describe("the memory store", () => {
  streamed(async () => "memory");

  test("has no chunk wait for a timer, however many turns stream", async () => {
    const { turns, say, stored } = await manyTurns("memory");
    for (const text of ["a", "b", "c"]) await say(text);
    await stored(turns.map(() => ["a", "b", "c"]));
  });
});

describe("the SQLite store", () => {
  streamed(newFile);
  paced(newFile);

  test("a commit that cannot be stored fails alone", async () => {
    const path = await newFile();
    const first = await openStore(path);
    const trees = [await running(first, "a"), await running(first, "b")];
    await first.close();
    new Libsql(path).exec(`CREATE TRIGGER refuse BEFORE INSERT ON events
      WHEN new.entry LIKE '%refused%' BEGIN SELECT RAISE(ABORT, 'no'); END`);
    await failsAlone(closing(await openStore(path)), trees);
  });
});

describe.skipIf(!hasPostgres("streamed commits on PostgreSQL"))("the PostgreSQL store", () => {
  const postgres = usePostgres();
  streamed(() => postgres().createDatabase());
  paced(() => postgres().createDatabase());

  async function behindProxy() {
    const url = await postgres().createDatabase();
    const proxy = await startProxy(url);
    const store = closing(await openStore(proxy.url));
    onTestFinished(() => proxy.close());
    return { url, proxy, store };
  }

  test("the commits of many trees take one round trip, and other workers hear of each", async () => {
    const { url, proxy, store } = await behindProxy();
    const trees = await times(20, (n) => running(store, `r${n}`));
    const heard = new Set();
    closing(await openStore(url)).watch(({ rootId }) => heard.add(rootId));
    let trips = 0;
    proxy.intercept = (data, { server }) => {
      if (!data.includes("pg_notify")) trips++;
      server.write(data);
    };
    await Promise.all(trees.map((seen) => stream(store, seen)));
    expect(trips).toBe(1);
    await expect.poll(() => heard.size).toBe(20);
  });

  test("a tree that is locked holds up no other", async () => {
    const { url, store } = await behindProxy();
    const [a, b] = [await running(store, "a"), await running(store, "b")];
    const holder = new pg.Client(url);
    await holder.connect();
    onTestFinished(() => holder.end());
    await holder.query("BEGIN; SELECT FROM tantra_acp.trees WHERE root_id = 'a' FOR UPDATE");
    const waiting = stream(store, a);
    await stream(store, b);
    expect(await textsOf(store, "a")).toEqual([]);
    await holder.query("ROLLBACK");
    await waiting;
    expect(await textsOf(store, "a")).toEqual(["streamed"]);
  });

  test("a commit that cannot be stored fails alone", async () => {
    const { url, store } = await behindProxy();
    const trees = [await running(store, "a"), await running(store, "b")];
    await sql(url, "ALTER TABLE tantra_acp.events ADD CHECK (event NOT LIKE '%refused%')");
    await failsAlone(store, trees);
  });

  test("a chunk whose commit lost its reply is stored once", async () => {
    const { proxy } = await behindProxy();
    const { turns, say, stored } = await manyTurns(proxy.url, { count: 1, timers: "real" });
    await say("a");
    await stored([["a"]]);
    const lost = deferred<string>();
    proxy.intercept = (data, { client, server }) => {
      if (data.includes("unheard")) {
        proxy.intercept = undefined;
        server
          .unpipe(client)
          .once("data", () => client.destroy())
          .resume();
        lost.resolve(data.toString());
      }
      server.write(data);
    };
    await say("unheard");
    expect(await lost.promise).toContain("streamed");
    await say("b");
    await stored(turns.map(() => ["a", "unheard", "b"]));
  });

  test("a hint holds no commit that may not have been stored", async () => {
    const { proxy, store } = await behindProxy();
    const seen = await running(store, "r");
    const hints = [];
    store.watch((hint) => hints.push(hint));
    proxy.intercept = (data, { client, server }) =>
      data.includes("pg_notify") ? server.write(data) : client.destroy();
    await expect(stream(store, seen)).rejects.toThrow(UnavailableError);
    expect(hints).toEqual([{ rootId: "r", queued: [] }]);
  });
});

async function failsAlone(store, [a, b]) {
  await store.enlist("w", 60_000);
  const outcomes = await Promise.allSettled([stream(store, a, "refused"), stream(store, b)]);
  expect(outcomes.map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
  expect([await textsOf(store, "a"), await textsOf(store, "b")]).toEqual([[], ["streamed"]]);
}

function streamed(newLocation) {
  const open = async () => closing(await openStore(await newLocation()));

  test("a streamed commit's hint has what a read gives", async () => {
    const store = await open();
    const seen = await running(store, "r");
    const hints = [];
    store.watch((hint) => hints.push(hint));
    await stream(store, seen);
    const [change, events] = [await store.readTree("r", 1), await store.readEvents("r", 0, 9)];
    expect(events).toHaveLength(1);
    expect(hints).toStrictEqual([{ rootId: "r", queued: [], streamed: { ...change, events } }]);
  });

  test("a streamed commit loses nothing that its turn had not seen", async () => {
    const store = await open();
    const seen = await running(store, "r");
    const headers = [header("r", { revision: 2, lastSeq: 1, title: "Renamed" })];
    await write(store, "r", { revision: 2, lease, headers, events: [event("r", 1, "unseen")] });
    await stream(store, seen);
    expect(await textsOf(store, "r")).toEqual(["unseen", "streamed"]);
    expect(await store.readHeader("r")).toMatchObject({ revision: 3, title: "Renamed" });
  });

  test("a dead worker streams nothing", async () => {
    const store = await open();
    const seen = await running(store, "r");
    await store.retire("w");
    await expect(stream(store, seen)).rejects.toThrow("dead");
    expect(await textsOf(store, "r")).toEqual([]);
  });
}

/** Turns that emit what the test has them emit, on a clock that stands still. */
async function manyTurns(location, { count = 12, timers = "fake" } = {}) {
  const store = closing(await openStore(location));
  const turns = [];
  const over = deferred();
  const agent = { run: (turn) => (turns.push(turn), over.promise) };
  const runtime = new Runtime({ store, agents: { agent }, logger: { warn() {}, error() {} } });
  await runtime.start();
  onTestFinished(() => (vi.useRealTimers(), runtime.close({ drainMs: 0 })));
  await times(count, async () =>
    runtime.post((await runtime.create({ agent: "agent" })).id, { text: "go" }),
  );
  await expect.poll(() => turns).toHaveLength(count);
  if (timers === "fake")
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });

  const texts = () => Promise.all(turns.map(({ session }) => textsOf(store, session.id)));
  return {
    turns,
    texts,
    end: over.resolve,
    say: async (text) => {
      await Promise.all(turns.map((turn) => turn.emit({ type: "text_delta", text })));
      await nextTask();
    },
    /** `expect.poll` would move the clock. */
    stored: async (wanted) => {
      while (JSON.stringify(await texts()) !== JSON.stringify(wanted)) await nextTask();
    },
  };
}

function paced(newLocation) {
  test("a few turns have each chunk stored as it comes", async () => {
    const { turns, say, stored } = await manyTurns(await newLocation(), { count: 3 });
    for (const text of ["a", "b", "c"]) await say(text);
    await stored(turns.map(() => ["a", "b", "c"]));
  });

  test("among many turns, only the chunks that continue a message wait, and for 51 ms at most", async () => {
    const { turns, say, stored, texts, end } = await manyTurns(await newLocation());
    const all = (...said) => turns.map(() => said);
    await say("first");
    await stored(all("first"));
    // This chunk is what shows that they are many.
    await say("b");
    await Promise.all(turns.map((turn) => turn.flush()));
    await vi.advanceTimersByTimeAsync(51);

    await say("c");
    await say("d");
    expect(await texts()).toEqual(all("first", "b"));
    await vi.advanceTimersByTimeAsync(51);
    await stored(all("first", "b", "c", "d"));

    await say("e");
    for (const turn of turns) await turn.emit({ type: "sample_completed" });
    await say("next message");
    await stored(all("first", "b", "c", "d", "e", "next message"));
    await say("last");
    end();
    await stored(all("first", "b", "c", "d", "e", "next message", "last"));
  });
}
