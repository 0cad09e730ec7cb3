import { expect, test } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { closing, onEachStore } from "../journal/fixtures.js";
import { drained, latch, serve, UNKNOWN } from "./support/serve.js";

const DUPLICATE = "_tantra_acp_duplicate";
const COMMAND = { _meta: { tantra: { commandId: UNKNOWN } } };

test("a claim that is fenced at once is told so after its response, not before", async () => {
  // How many turns of the microtask queue the rival is behind decides which frame is ready first.
  for (let lag = 0; lag < 40; lag++) {
    const { open, join, runtime, writerOf } = await serve();
    const { id } = await open();
    const client = await join(id);
    client.forget();
    const claimed = client.claim(id);
    for (let turn = 0; turn < lag; turn++) await Promise.resolve();
    const rival = await runtime.claimWriter(id);
    await claimed;
    await drained();
    const beliefs = client.frames.flatMap(({ result, params }) =>
      result ? true : (params?.update?.writer ?? []),
    );
    expect(beliefs.at(-1), `lag ${lag}`).toBe((await writerOf(id)).claimId !== rival.claimId);
  }
});

test("a Stop that lands just before a spawn is not logged as a failed turn", async () => {
  const spawning = latch();
  const { open, store, rested, events, logs } = await serve({
    async script(t) {
      await spawning.pass();
      await t.spawn("helper", "hi");
    },
  });
  const { client, id } = await open();
  await client.prompt(id, "go");
  await spawning.reached;
  // The turn hears of the cancel only by reading its tree.
  const news = latch();
  store.beforeRead = (operation) => operation === "readTree" && news.pass();
  client.cancel(id);
  await news.reached;
  spawning.open();
  await drained();
  news.open();
  expect(await rested(id)).toEqual([]);
  expect(await events(id, "turn_cancelled")).toHaveLength(1);
  expect(logs).toEqual([]);
});

test("a repeated prompt is named a duplicate only after the stream has shown it", async () => {
  const { open, store, rested } = await serve();
  const { client, id } = await open("extended");
  const news = latch();
  store.beforeRead = (operation) => operation === "readTree" && news.pass();
  await client.prompt(id, "hi", COMMAND);
  await client.prompt(id, "hi", COMMAND);
  await drained();
  expect(client.ofKind(DUPLICATE)).toEqual([]);
  news.open();
  await rested(id);
  const kinds = client.updates().map(({ sessionUpdate }) => sessionUpdate);
  expect(kinds.slice(0, kinds.indexOf(DUPLICATE) + 1)).toContain("_tantra_acp_queue_change");
  expect(client.ofKind(DUPLICATE)).toEqual([{ sessionUpdate: DUPLICATE, commandId: UNKNOWN }]);
});

test("a client without the extensions is not told of a duplicate", async () => {
  const { open, rested } = await serve();
  const { client, id } = await open("profile");
  await client.prompt(id, "hi", COMMAND);
  await client.prompt(id, "hi", COMMAND);
  await rested(id);
  expect(client.ofKind("user_message")).toHaveLength(1);
  expect(client.ofKind(DUPLICATE)).toEqual([]);
});

test("a Stop empties a long queue in one frame", async () => {
  const { open, rested } = await serve();
  const { client, id } = await open();
  await client.prompt(id, "hold");
  for (let count = 0; count < 50; count++) await client.prompt(id, `number ${count}`);
  await drained();
  expect(client.ofKind("_tantra_queue_update").at(-1).entries).toHaveLength(50);
  client.forget();
  client.cancel(id);
  await rested(id);
  expect(client.ofKind("_tantra_queue_update").map(({ entries }) => entries)).toEqual([[]]);
});

onEachStore("a repeated session/new", (_newStore, newLocation) => {
  test("a session/new that is repeated on another worker, at once or later, makes one session", async () => {
    const location = await newLocation();
    const store = closing(await openStore(location));
    const other = store.coordinated ? closing(await openStore(location)) : store;
    const workers = [await serve({ store }), await serve({ store: other })];
    async function create({ connect }, principal = "ada") {
      const client = await connect("extended", { principal });
      return (await client.request("session/new", { cwd: "/", ...COMMAND })).sessionId;
    }

    const [id, raced] = await Promise.all(workers.map((worker) => create(worker)));
    expect([raced, await create(workers[1])]).toEqual([id, id]);
    expect(await store.listRoots({ limit: 10 })).toMatchObject([{ id }]);
    expect(await create(workers[1], "ben")).not.toBe(id);
  });
});
