import { expect, test } from "vitest";
import { goOffline, goOnline, openTab, startServer } from "../support/tabs.js";

async function listIn(acp) {
  const tab = openTab(acp);
  const now = () => tab.store.getState().list;
  tab.store.retain();
  tab.store.list.refresh();
  await expect.poll(now).toMatchObject({ loading: false });
  const row = (id) => now().sessions.find(({ sessionId }) => sessionId === id);
  return { ...tab, now, row, titles: () => now().sessions.map(({ title }) => title) };
}

async function seedMany(acp, count: number) {
  for (let n = 0; n < count; n++) await acp.seed({ title: `Session ${n}`, prompts: [] });
}

test("what another tab does shows without opening it, and opening it marks it read", async () => {
  const acp = await startServer();
  const worker = openTab(acp);
  const session = await worker.open();
  await seedMany(acp, 1);
  const list = await listIn(acp);
  expect(list.now().sessions[1].sessionId).toBe(session.id);

  const away = list.store.getState().sessions;
  session.send("deploy");
  await expect.poll(list.now).toMatchObject({
    waitingCount: 1,
    sessions: [
      { sessionId: session.id, status: "requires_action", unread: true },
      { unread: false },
    ],
  });
  expect(list.store.getState().sessions).toBe(away);

  const release = list.store.retain(session.id);
  const elsewhere = await listIn(acp);
  await expect.poll(() => elsewhere.row(session.id).unread).toBe(false);
  release();
  await session.until({ ask: { status: "answerable" } });
  worker.store.getState().sessions.get(session.id).ask.respond(true);
  await expect.poll(() => list.row(session.id)).toMatchObject({ status: "idle", unread: true });
  expect(list.now().waitingCount).toBe(0);
});

test("what was deleted or renamed while it was offline is put right", async () => {
  const acp = await startServer();
  await seedMany(acp, 2);
  const list = await listIn(acp);
  await goOffline(acp, list);
  await acp.deleteSession(list.now().sessions[0].sessionId);
  expect(list.titles()).toEqual(["Session 1", "Session 0"]);
  await goOnline(acp, list);
  await expect.poll(list.titles).toEqual(["Session 0"]);
});

test.each([true, false])(
  "the open session is listed beyond the loaded pages (extensions: %s)",
  async (extensions) => {
    const acp = await startServer({ extensions });
    await seedMany(acp, 1);
    const first = await listIn(acp);
    const [{ sessionId }] = first.now().sessions;
    first.store.close();
    await acp.seed({ title: "Between", prompts: [] });
    await seedMany(acp, 50);
    const list = await listIn(acp);
    const release = list.store.retain(sessionId);
    await expect.poll(() => list.now().sessions.length).toBe(51);
    expect(list.now().sessions.at(-1).sessionId).toBe(sessionId);
    release();
    list.store.list.loadMore();
    await expect.poll(() => list.titles().slice(50)).toEqual(["Between", "Session 0"]);
  },
);

test("the versions of a conversation are one row: the open one, or else the latest", async () => {
  const acp = await startServer();
  const list = await listIn(acp);
  const session = await list.open();
  session.send("hello");
  await session.until({ entries: { length: 3 }, running: false });
  const other = openTab(acp);
  const view = await other.open(session.id);
  await view.until({ entries: { length: 3 } });
  const [key] = other.store.getState().sessions.get(session.id).entryKeys;
  const forkId = await other.store.session(session.id).edit(key, "hello again");
  await expect
    .poll(list.now)
    .toMatchObject({ sessions: [{ sessionId: session.id, versionIds: { length: 2 } }] });
  expect((await listIn(acp)).now().sessions).toMatchObject([{ sessionId: forkId }]);
});
