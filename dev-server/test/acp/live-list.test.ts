import { join } from "node:path";
import { AccessDeniedError, MemoryStore } from "tantra-acp/server";
import { PostgresStore, SqliteStore } from "tantra-acp/server/node";
import { describe, expect, test } from "vitest";
import { hasPostgres } from "../cluster/support/index.js";
import { AWKWARD, closing, tempDirectory, usePostgres } from "../journal/fixtures.js";
import { serve, standardScript } from "./support/serve.js";
import { CAPABILITIES, select } from "./support/wire-client.js";

const LIVE = CAPABILITIES.extended;
const CHANGED = "_tantra_acp/session/list_changed";

/** A client that watches the list, and keeps it as the pushes say. */
async function watcher({ connect }, auth?) {
  const client = await connect(LIVE, auth);
  const page = (params = {}) => client.request("_tantra_acp/session/watch_list", params);
  const first = await page();
  const pushes = () =>
    client.frames.flatMap(({ method, params }) => (method === CHANGED ? params : []));
  function row(id) {
    let found = first.sessions.find(({ sessionId }) => sessionId === id);
    for (const { sessions, removed } of pushes())
      found = removed.includes(id)
        ? undefined
        : (sessions.find(({ sessionId }) => sessionId === id) ?? found);
    return found;
  }
  return {
    page,
    pushes,
    row,
    until: (id, fields) => expect.poll(() => row(id)).toMatchObject(fields),
    titles: async (params?) => (await page(params)).sessions.map(({ title }) => title),
    markRead: (sessionId, revision = row(sessionId).revision) =>
      client.request("_tantra_acp/session/mark_read", { sessionId, revision }),
  };
}

function storeSuite(open: () => Promise<unknown>) {
  test("a row follows its tree, from creation to deletion", async () => {
    const served = await serve({ store: await open() });
    const list = await watcher(served);
    const { client, id } = await served.open();
    await list.until(id, { status: "idle", unread: false });

    await client.prompt(id, "hold");
    await list.until(id, { status: "running", unread: false });
    served.gate().open();
    await list.until(id, { status: "idle", unread: true });

    await client.prompt(id, "spawn deploy");
    const ask = await client.approval();
    await list.until(id, { status: "requires_action" });
    expect((await list.page({ status: "requires_action" })).sessions).toHaveLength(1);
    client.respond(ask, select("allow"));
    await list.until(id, { status: "idle" });

    await served.runtime.patchHeader(id, { title: "Launch" });
    await list.until(id, { title: "Launch" });
    await served.runtime.delete(id);
    await expect.poll(() => list.row(id)).toBeUndefined();
    expect(await list.titles()).toEqual([]);
  });

  test("pages go by activity, and a search finds any part of a title", async () => {
    const served = await serve({ store: await open() });
    const titles = ["Straße", "Café 100%", AWKWARD, "ΟΔΟΣ", "cafeteria"];
    const ids = [];
    for (const title of titles)
      ids.push((await served.runtime.create({ agent: "assistant", title })).id);
    await served.runtime.create({ agent: "other", title: "café" });
    const list = await watcher(served);
    expect(await list.titles()).toEqual(titles.toReversed());

    await (await served.join(ids[0], {}, "plain")).turn(ids[0], "hello");
    const first = await list.page({ limit: 2 });
    expect(first.sessions.map(({ title }) => title)).toEqual(["Straße", "cafeteria"]);
    await served.runtime.delete(ids[4]);
    const rest = await list.page({ limit: 3, cursor: first.nextCursor });
    expect(rest).toEqual({
      sessions: [3, 2, 1].map((at) => expect.objectContaining({ title: titles[at] })),
    });

    expect(await list.titles({ query: " CAFE" })).toEqual(["Café 100%"]);
    expect(await list.titles({ query: "strass" })).toEqual(["Straße"]);
    expect(await list.titles({ query: "οδος" })).toEqual(["ΟΔΟΣ"]);
    expect(await list.titles({ query: "%_" })).toEqual([AWKWARD]);
    expect(await list.titles({ query: AWKWARD })).toEqual([AWKWARD]);
    expect(await list.titles({ sessionIds: [ids[1], "x"] })).toEqual(["Café 100%"]);
  });
}

describe("in memory", () => storeSuite(async () => new MemoryStore()));
describe("on SQLite", () =>
  storeSuite(async () => closing(await SqliteStore.open(join(tempDirectory(), "sessions.db")))));
describe.skipIf(!hasPostgres("the live list on PostgreSQL"))("on PostgreSQL", () => {
  const postgres = usePostgres();
  const open = async (url?) =>
    closing(await PostgresStore.open(url ?? (await postgres().createDatabase())));
  storeSuite(open);

  test.each(["hints", "sweeps"])("another worker's changes arrive by %s alone", async (road) => {
    const url = await postgres().createDatabase();
    const [store, deaf] = [await open(url), await open(url)];
    if (road === "sweeps") deaf.watch = () => () => {};
    else deaf.listings.changedSince = undefined;
    const served = await serve({ store });
    const list = await watcher(await serve({ store: deaf, leaseMs: 3000 }));
    const { client, id } = await served.open();
    await client.prompt(id, "deploy");
    await list.until(id, { status: "requires_action" });
    await served.runtime.delete(id);
    await expect.poll(() => list.row(id)).toBeUndefined();
  });
});

test("streamed text causes no push", async () => {
  const served = await serve({ script: (t) => t.say(Array(200).fill("x"), { pace: 1 }) });
  const { client, id } = await served.open();
  const list = await watcher(served);
  await client.turn(id, "go");
  await list.until(id, { status: "idle", unread: true });
  expect(list.pushes().length).toBeLessThanOrEqual(3);
});

test("each user has unread marks of their own, on all of their connections", async () => {
  const served = await serve();
  const { client, id } = await served.open();
  const [ada, adaElsewhere] = [await watcher(served), await watcher(served)];
  const bob = await watcher(served, { principal: "bob" });
  await client.turn(id, "one");
  await ada.until(id, { unread: true, status: "idle" });
  const { revision, order } = ada.row(id);
  await ada.markRead(id);
  await adaElsewhere.until(id, { unread: false, order });
  expect((await bob.page()).sessions).toMatchObject([{ unread: true }]);

  await client.turn(id, "two");
  await ada.markRead(id, revision);
  expect((await ada.page()).sessions).toMatchObject([{ unread: true }]);
});

test("scope and policy hold for each page and each push", async () => {
  const rights = { banned: false, hidden: "Secret" };
  const served = await serve({
    scope({ principal }) {
      if (rights.banned) throw new AccessDeniedError();
      return { owner: principal };
    },
    policy: ({ root }) => root.title !== rights.hidden,
  });
  const { runtime } = served;
  const make = async (owner, title) =>
    (await runtime.create({ agent: "assistant", metadata: { owner }, title })).id;
  const list = await watcher(served);
  const [foreign, secret] = [await make("bob", "Bob's"), await make("ada", "Secret")];
  const [moved, hidden, kept] = [
    await make("ada", "A"),
    await make("ada", "B"),
    await make("ada", "C"),
  ];
  await list.until(kept, { title: "C" });
  expect(await list.titles()).toEqual(["C", "B", "A"]);
  await expect(list.markRead(secret, 1)).rejects.toMatchObject({ code: -32002 });

  await runtime.delete(foreign);
  await runtime.delete(secret);
  await runtime.patchHeader(moved, { metadata: { owner: "bob" } });
  await runtime.patchHeader(hidden, { title: "Secret" });
  await expect.poll(() => [list.row(moved), list.row(hidden)]).toEqual([undefined, undefined]);
  rights.banned = true;
  await runtime.patchHeader(kept, { title: "Secret too" });
  await expect.poll(() => list.row(kept)).toBeUndefined();
  expect(JSON.stringify(list.pushes())).not.toMatch(new RegExp(`${foreign}|${secret}|Secret|Bob`));
});

test("an ask that view hides calls nobody to its session", async () => {
  const view = (logged) => (logged.event.name === "secret" ? undefined : logged);
  const served = await serve({ script: standardScript, view });
  const { client, id } = await served.open();
  await client.prompt(id, "spawn secretly deploy");
  const asks = async () =>
    (await served.runtime.readTree(id)).headers.flatMap((one) => one.pendingAsks);
  await expect.poll(asks).toHaveLength(1);
  const list = await watcher(served);
  expect(list.row(id).status).toBe("running");
  expect(await list.titles({ status: "requires_action" })).toEqual([]);
});
