import { expect, test } from "vitest";
import { goOffline, goOnline, openTab, startServer } from "../support/tabs.js";

async function setUp(count, options = {}) {
  const acp = await startServer(options);
  for (let n = 0; n < count; n++) await acp.seed({ title: `Session ${n}`, prompts: [] });
  const tab = openTab(acp);
  const now = () => tab.store.getState().list;
  tab.store.retain();
  tab.store.list.refresh();
  await expect.poll(now).toMatchObject({ loading: false });
  return { acp, tab, list: tab.store.list, now };
}

test("it pages, and keeps its pages through a reconnect", async () => {
  const { acp, tab, list, now } = await setUp(53);
  expect(now()).toMatchObject({ sessions: { length: 50 }, hasMore: true });
  list.loadMore();
  list.loadMore();
  await expect.poll(now).toMatchObject({ sessions: { length: 53 }, hasMore: false });
  await goOffline(acp, tab);
  expect(now().loading).toBe(false);
  await acp.seed({ title: "Made meanwhile", prompts: [] });
  await goOnline(acp, tab);
  await expect.poll(() => now().sessions.length).toBe(54);
  expect(now().sessions[0].title).toBe("Made meanwhile");
});

test("paging goes on after the last listed session is deleted elsewhere", async () => {
  const { acp, list, now } = await setUp(53);
  await acp.deleteSession(now().sessions.at(-1).sessionId);
  list.loadMore();
  await expect.poll(now).toMatchObject({ sessions: { length: 52 }, hasMore: false, error: null });
});

test("create, rename and delete show in the list and in the session", async () => {
  const { tab, list, now } = await setUp(0);
  const session = await tab.open(await list.create());
  await list.rename(session.id, "Launch");
  await expect.poll(now).toMatchObject({ sessions: [{ sessionId: session.id, title: "Launch" }] });
  await session.until({ title: "Launch" });
  session.rename("Landing");
  await expect.poll(now).toMatchObject({ sessions: [{ title: "Landing" }] });
  await list.delete(session.id);
  await expect.poll(now).toMatchObject({ sessions: [] });
  await session.until({ phase: "not_found" });
});

test("a failure shows as the error, and is safe to ignore", async () => {
  const { list, now } = await setUp(1, { extensions: false });
  void list.rename(now().sessions[0].sessionId, "Launch");
  await expect.poll(now).toMatchObject({ error: { rpcCode: -32601 }, loading: false });
  list.refresh();
  await expect.poll(now).toMatchObject({ error: null });
});

test("create rejects when the store closes", async () => {
  const { store } = openTab(await startServer());
  const created = store.list.create();
  store.close();
  await expect(created).rejects.toMatchObject({ code: "closed" });
});

test("create waits through an outage, and dials again after the connection has failed", async () => {
  const acp = await startServer();
  const tab = openTab(acp);
  tab.store.retain();
  await goOffline(acp, tab);
  const created = tab.store.list.create();
  await tab.untilConnection("connecting");
  await tab.untilConnection("failed");
  await goOnline(acp, tab);
  await tab.open(await created);

  await goOffline(acp, tab);
  await acp.acceptConnections();
  await tab.open();
});
