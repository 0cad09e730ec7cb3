import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { deferred } from "../../src/support/timing.js";
import { hasPostgres } from "../cluster/support/index.js";
import { AWKWARD, closing, commitOf, event, header, increment, inspect } from "./fixtures.js";
import { isAlive, tempDirectory, times, usePostgres, write } from "./fixtures.js";

describe("the memory store", () => contract(async () => "memory"));

describe("the SQLite store", () => contract(async () => join(tempDirectory(), "sessions.db")));

describe.skipIf(!hasPostgres("the PostgreSQL store's contract"))("the PostgreSQL store", () => {
  const postgres = usePostgres();
  contract(() => postgres().createDatabase());
});

const idsOf = (headers) => headers.map(({ id }) => id);
const child = (id, fields) => header(id, { rootId: "r", parentId: "r", depth: 1, ...fields });
const MINUTE = 60_000;

function contract(newLocation) {
  const open = async () => closing(await openStore(await newLocation()));

  test("knows nothing of a tree that has had no commit", async () => {
    const store = await open();
    expect(await inspect(store, "r", (reader) => reader.tree)).toBeUndefined();
    expect(await store.readTree("r", 0)).toBeUndefined();
    expect(await store.readHeader("r")).toBeUndefined();
    expect(await store.readEvents("r", 0, 10)).toEqual([]);
    expect(await store.listRoots({ limit: 10 })).toEqual([]);
    expect(await store.revisions(["r"])).toEqual(new Map());
  });

  test.each([
    ["plain text", "plain"],
    ["NUL, lone surrogates and quotes", AWKWARD],
  ])("gives back every string of a commit: %s", async (_name, text) => {
    const store = await open();
    const [root, kid, worker] = [`root ${text}`, `kid ${text}`, `worker ${text}`];
    const fields = { agent: text, title: text, metadata: { [text]: text }, memory: { text } };
    await store.enlist(worker, MINUTE);
    const { tree, headers, events, commands } = await write(store, root, {
      writer: { epoch: 1, holder: { claimId: text, workerId: worker, clientId: text } },
      lease: { workerId: worker, lastCommit: 1 },
      headers: [header(root, fields), header(kid, { rootId: root, status: "queued" })],
      events: [event(root, 1, text), event(kid, 1, text)],
      commands: [{ commandId: text, fingerprint: text }],
    });

    expect(await store.readTree(root, 0)).toEqual({ tree, headers });
    expect(await store.readHeader(kid)).toEqual(headers[1]);
    expect(await store.readEvents(root, 0, 10)).toEqual([events[0]]);
    expect(await store.revisions([root, "other"])).toEqual(new Map([[root, 1]]));
    expect(await store.dueSessions(worker)).toEqual([{ rootId: root, sessionId: kid }]);
    expect(await store.dueSessions("another")).toEqual([]);
    const query = { agent: text, metadata: { [text]: text }, limit: 5 };
    expect(await store.listRoots(query)).toEqual([headers[0]]);
    await inspect(store, root, async (reader) => {
      expect(reader.tree).toEqual(tree);
      expect([await reader.header(root), await reader.header(kid)]).toEqual(headers);
      expect(await reader.headers()).toEqual(headers);
      expect(await reader.events(kid, 0, 10)).toEqual([events[1]]);
      expect(await reader.command(text)).toEqual(commands[0]);
      expect(await reader.isAlive(worker)).toBe(true);
    });
  });

  test("keeps apart strings that a database would merge", async () => {
    const store = await open();
    const names = ["x", "x\0", "x\0y", "x\\u0000", "x\ud800", "x\ud801", "x\ufffd", "X", "x ", ""];
    for (const name of names) {
      const fields = { agent: name, metadata: { key: name, [`k${name}`]: "value" } };
      await write(store, `r${name}`, { headers: [header(`r${name}`, fields)] });
    }
    for (const name of names) {
      const filters = [
        { agent: name },
        { metadata: { key: name } },
        { metadata: { [`k${name}`]: "value" } },
      ];
      for (const filter of filters) {
        expect(idsOf(await store.listRoots({ ...filter, limit: 20 }))).toEqual([`r${name}`]);
      }
    }
  });

  test("holds long text, and filters by long metadata", async () => {
    const store = await open();
    const metadata = { cwd: randomBytes(20_000).toString("base64") };
    const events = [event("r", 1, AWKWARD.repeat(50_000))];
    await write(store, "r", { headers: [header("r", { metadata })], events });
    expect(await store.readEvents("r", 0, 1)).toEqual(events);
    expect(idsOf(await store.listRoots({ metadata, limit: 1 }))).toEqual(["r"]);
  });

  test("keeps an event's time, and gives none to an event without one", async () => {
    const store = await open();
    const events = [event("r", 1), { ...event("r", 2), at: "2026-03-04T05:06:07.089Z" }];
    await write(store, "r", { events });
    expect(await store.readEvents("r", 0, 10)).toStrictEqual(events);
  });

  test("pages events in order", async () => {
    const store = await open();
    const events = Array.from({ length: 1200 }, (_, n) => event("r", n + 1));
    await write(store, "r", { events: events.slice(0, 700) });
    await write(store, "r", { revision: 2, events: events.slice(700) });
    expect(await store.readEvents("r", 0, Number.MAX_SAFE_INTEGER)).toEqual(events);
    expect(await store.readEvents("r", 695, 10)).toEqual(events.slice(695, 705));
    expect(await store.readEvents("r", 1200, 10)).toEqual([]);
    expect(await store.readEvents("r", Number.MAX_SAFE_INTEGER, 10)).toEqual([]);
  });

  test("keeps a page within a budget of bytes, and always gives one event", async () => {
    const store = await open();
    const sizes = [10, 10, 50_000, 3000, 3000, 3000, 3000, 3000, 10, 10, 50_000];
    const events = sizes.map((size, n) => event("r", n + 1, "x".repeat(size)));
    await write(store, "r", { events });
    const pages = [];
    for (let seq = 0; seq < events.length; seq += pages.at(-1).length) {
      const page = await store.readEvents("r", seq, 100, 10_000);
      expect(page[0]).toEqual(events[seq]);
      expect(await inspect(store, "r", (tree) => tree.events("r", seq, 100, 10_000))).toEqual(page);
      pages.push(page);
    }
    expect(pages.flat()).toEqual(events);
    const shared = pages.filter((page) => page.length > 1);
    expect(shared.length).toBeGreaterThan(0);
    for (const page of shared) expect(JSON.stringify(page).length).toBeLessThan(10_000);
  });

  test("reads the headers that changed after a revision, in the order of their creation", async () => {
    const store = await open();
    await write(store, "r", { headers: [header("r"), child("z"), child("m"), child("a")] });
    const headers = [child("b", { revision: 2 }), child("z", { revision: 2 })];
    const { tree } = await write(store, "r", { revision: 2, headers });
    expect(idsOf((await store.readTree("r", 0)).headers)).toEqual(["r", "z", "m", "a", "b"]);
    expect(idsOf((await store.readTree("r", 1)).headers)).toEqual(["z", "b"]);
    expect(await store.readTree("r", 2)).toEqual({ tree, headers: [] });
  });

  test("lists roots newest first, by page and by every filter", async () => {
    const store = await open();
    const root = (id, fields) => write(store, id, { headers: [header(id, fields)] });
    const list = async (query) => idsOf(await store.listRoots({ limit: 10, ...query }));
    await root("c", { metadata: { team: "x", cwd: "/a" } });
    await write(store, "r", { headers: [header("r"), child("kid", { metadata: { team: "x" } })] });
    await root("a", { metadata: { team: "x", cwd: "/b" }, agent: "other" });
    await root("b", { metadata: { team: "x" } });
    await root("b", { metadata: { team: "y" } });
    await root("c", { metadata: { team: "x", cwd: "/a" } });

    expect(await list({ limit: Number.MAX_SAFE_INTEGER })).toEqual(["b", "a", "r", "c"]);
    expect(await list({ limit: 2 })).toEqual(["b", "a"]);
    expect(await list({ beforeId: "a" })).toEqual(["r", "c"]);
    expect(await list({ beforeId: "unknown" })).toEqual([]);
    expect(await list({ metadata: { team: "x" } })).toEqual(["a", "c"]);
    expect(await list({ metadata: { team: "y" } })).toEqual(["b"]);
    expect(await list({ metadata: { team: "x", cwd: "/a" } })).toEqual(["c"]);
    expect(await list({ metadata: { team: "x" }, agent: "assistant", limit: 1 })).toEqual(["c"]);
  });

  test("keeps command ids apart by tree", async () => {
    const store = await open();
    await write(store, "r", { commands: [{ commandId: "c", fingerprint: "f" }] });
    await write(store, "other");
    expect(await inspect(store, "other", (reader) => reader.command("c"))).toBeUndefined();
  });

  test("stores nothing of a commit that fails, and goes on working", async () => {
    const store = await open();
    const before = await write(store, "r");
    const failure = new Error("no");
    await expect(store.transact("r", () => Promise.reject(failure))).rejects.toBe(failure);
    const headers = [header("r", { revision: 2 })];
    const events = [event("r", 1), event("r", 2, 1n)];
    await expect(write(store, "r", { revision: 2, headers, events })).rejects.toThrow(TypeError);
    expect(await store.readTree("r", 0)).toEqual({ tree: before.tree, headers: before.headers });
    expect(await store.readEvents("r", 0, 10)).toEqual([]);
    await increment(store, "r");
    expect(await store.readEvents("r", 0, 10)).toHaveLength(1);
  });

  test("hands out copies", async () => {
    const store = await open();
    const { headers } = await write(store, "r");
    headers[0].title = "changed after the commit";
    (await store.readHeader("r")).title = "changed after a read";
    expect((await store.readHeader("r")).title).toBeNull();
  });

  test("runs the commits of one tree in turn, and never shows half of one", async () => {
    const store = await open();
    let done = false;
    const commits = times(40, () => increment(store, "r")).finally(() => (done = true));
    do {
      const change = await store.readTree("r", 0);
      expect(change?.headers[0].lastSeq).toBe(change?.tree.revision);
    } while (!done);
    await commits;
    expect(await store.readEvents("r", 0, 100)).toHaveLength(40);
  });

  test("a locked tree holds up neither readers nor other trees", async () => {
    const store = await open();
    await write(store, "r");
    const held = deferred();
    const holding = store.transact("r", () =>
      held.promise.then(() => commitOf("r", { revision: 2 })),
    );
    await write(store, "other");
    expect((await store.readTree("r", 0)).tree.revision).toBe(1);
    held.resolve();
    await holding;
  });

  test("a deletion leaves only the tree's record", async () => {
    const store = await open();
    await write(store, "kept", { events: [event("kept", 1)] });
    await write(store, "r", {
      headers: [header("r"), child("kid", { status: "running" })],
      events: [event("r", 1), event("kid", 1)],
      commands: [{ commandId: "c", fingerprint: "f" }],
    });
    const { tree } = await write(store, "r", { revision: 2, deleted: true });
    await write(store, "next");

    expect(await store.readTree("r", 0)).toEqual({ tree, headers: [] });
    expect(await store.readHeader("kid")).toBeUndefined();
    for (const id of ["r", "kid", "next"]) expect(await store.readEvents(id, 0, 9)).toEqual([]);
    expect(await inspect(store, "r", (reader) => reader.command("c"))).toBeUndefined();
    expect(await store.dueSessions("w")).toEqual([]);
    expect(idsOf(await store.listRoots({ limit: 10 }))).toEqual(["next", "kept"]);
    expect(await store.readEvents("kept", 0, 10)).toHaveLength(1);
  });

  test("tells its watchers of each commit, and of who got an input", async () => {
    const store = await open();
    const [hints, unheard] = [[], []];
    store.watch((hint) => unheard.push(hint))();
    store.watch((hint) => hints.push(hint));
    await inspect(store, "r", () => {});
    const input = { type: "input_queued", commandId: "c", input: { text: "hi" } };
    const events = [event("r", 1), { ...event("kid", 1), event: input }];
    await write(store, "r", { headers: [header("r"), child("kid")], events });
    await expect.poll(() => hints).toEqual([{ rootId: "r", queued: ["kid"] }]);
    expect(unheard).toEqual([]);
  });

  test("a worker lives from when it enlists until it retires", async () => {
    const store = await open();
    const state = async () => [await store.renew("w", MINUTE), await isAlive(store, "w")];
    expect(await state()).toEqual([false, false]);
    await store.enlist("w", MINUTE);
    expect(await state()).toEqual([true, true]);
    await store.retire("w");
    expect(await state()).toEqual([false, false]);
  });

  test("work is due unless it is idle, or another living worker's", async () => {
    const store = await open();
    for (const worker of ["me", "living", "retired"]) await store.enlist(worker, MINUTE);
    await store.retire("retired");
    const tree = (id, workerId, status) =>
      write(store, id, {
        lease: workerId && { workerId, lastCommit: 1 },
        headers: [header(id, { status })],
      });
    await tree("unowned", null, "queued");
    await tree("mine", "me", "running");
    await tree("theirs", "living", "running");
    await tree("orphan", "retired", "awaiting_input");
    await tree("done", "retired", "running");
    await tree("done", "retired", "idle");
    const due = (await store.dueSessions("me")).map(({ sessionId }) => sessionId);
    expect(due.toSorted((a, b) => a.localeCompare(b))).toEqual(["mine", "orphan", "unowned"]);
  });

  test("says so when it is used after close", async () => {
    const store = await open();
    await store.close();
    await expect(store.readHeader("r")).rejects.toThrow("The store is closed");
    await expect(write(store, "r")).rejects.toThrow("The store is closed");
  });
}
