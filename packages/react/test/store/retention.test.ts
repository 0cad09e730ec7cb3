import { expect, test } from "vitest";
import { basics, delegating } from "../support/scenarios.js";
import { goOffline, goOnline, openTab, openTappedTab, said, startServer } from "../support/tabs.js";

const UNKNOWN_ID = "00000000-0000-4000-8000-000000000000";
const idsIn = (tab) => [...tab.store.getState().sessions.keys()];

async function seedMany(acp, count) {
  const ids = [];
  for (let n = 0; n < count; n++) ids.push(await acp.seed({ prompts: [`p${n}`] }));
  return ids;
}

test("a store touches neither the network nor the storage until it is retained", async () => {
  const acp = await startServer();
  const reads = [];
  const storage = { getItem: (key) => void reads.push(key), setItem() {}, removeItem() {} };
  const idle = openTappedTab(acp, { storage });
  await openTab(acp).open();
  expect([reads, idle.tap.sockets, idle.states]).toEqual([[], [], []]);
});

test("a session goes from waiting to live, and is stale while offline", async () => {
  const acp = await startServer({ scenario: basics });
  const [id] = await seedMany(acp, 1);
  const tab = openTab(acp, { scheduler: (publish) => publish() });
  const session = await tab.open(id);
  await goOffline(acp, tab);
  expect(said(session.now())).toBe("Got p0.");
  await goOnline(acp, tab);
  const phases = session.history().map(({ phase }) => phase);
  expect(phases.filter((phase, index) => phase !== phases[index - 1])).toEqual([
    "waiting",
    "replaying",
    "live",
    "stale",
    "live",
  ]);
  expect(said(session.now())).toBe("Got p0.");
});

test.each([UNKNOWN_ID, "__proto__"])("%s is not found", async (id) => {
  const tab = openTab(await startServer());
  await tab.watch(id).until({ phase: "not_found" });
});

test("a released session is closed and forgotten, and then so is the connection", async () => {
  const acp = await startServer({ scenario: basics });
  const [id] = await seedMany(acp, 1);
  const tab = openTappedTab(acp, { timing: { sessionGraceMs: 1, connectionGraceMs: 1 } });
  const releaseConnection = tab.store.retain();
  const session = await tab.open(id);
  session.release();
  session.release();
  await expect.poll(() => idsIn(tab)).toEqual([]);
  expect(tab.tap.count("session/close")).toBe(1);
  expect(tab.store.getState().connection.status).toBe("open");
  releaseConnection();
  await tab.untilConnection("closed");
  expect(said((await tab.open(id)).now())).toBe("Got p0.");
});

test("at the limit a session waits, until one is released", async () => {
  const acp = await startServer({ scenario: basics });
  const ids = await seedMany(acp, 9);
  const tab = openTab(acp);
  const open = await Promise.all(ids.slice(0, 8).map((id) => tab.open(id)));
  const ninth = tab.watch(ids[8]);
  await expect(tab.store.list.create()).rejects.toThrow("All 8 sessions");
  await ninth.until({ phase: "waiting" });
  open[3].release();
  await ninth.until({ phase: "live" });
  expect(idsIn(tab)).not.toContain(ids[3]);
});

test("room is made from the least recently used session that holds no ask", async () => {
  const acp = await startServer({ scenario: basics });
  const ids = await seedMany(acp, 9);
  const tab = openTab(acp);
  tab.store.retain();
  const asking = await tab.open(ids[0]);
  asking.send("deploy");
  await asking.until({ ask: { status: "answerable" } });
  asking.release();
  for (const id of [...ids.slice(1, 8), ids[1], ids[8]]) (await tab.open(id)).release();
  expect(new Set(idsIn(tab))).toEqual(new Set(ids.filter((id) => id !== ids[2])));
  await tab.store.list.create();
  await expect.poll(() => idsIn(tab)).not.toContain(ids[3]);
});

test("a resume that the server refuses for now is tried again", async () => {
  const acp = await startServer({ scenario: basics });
  const [id] = await seedMany(acp, 1);
  await acp.makeStoreUnavailable();
  const session = openTab(acp, { timing: { settleMs: 10 } }).watch(id);
  await session.until({ notices: [{ code: "unavailable" }] });
  await acp.restoreStore();
  await session.until({ phase: "live", writer: true });
  expect(said(session.now())).toBe("Got p0.");
});

test("a session whose cursor is rejected replays from its start", async () => {
  const acp = await startServer({ scenario: basics });
  const [id] = await seedMany(acp, 1);
  const tab = openTappedTab(acp);
  const session = await tab.open(id);
  tab.tap.hear(id, {
    sessionUpdate: "agent_message_chunk",
    messageId: "from-a-lost-backup",
    content: { type: "text", text: " Gone." },
    _meta: { tantra: { cursor: "9999.0" } },
  });
  await session.untilSaid("Gone.");
  await acp.dropSockets();
  await expect.poll(() => said(session.now())).toBe("Got p0.");
  await session.until({ phase: "live" });
});

async function atTeam(options = {}) {
  const acp = await startServer({ scenario: delegating });
  const tab = openTab(acp, options);
  const root = await tab.open();
  root.send("go");
  await root.until({ ask: { status: "answerable" }, roster: [{ depth: 1 }, { depth: 2 }] });
  root.now().ask.respond(true);
  await root.until({ running: false });
  return { acp, tab, root, roster: root.now().roster };
}

test("a child opens read-only, and keeps its root open", async () => {
  const { tab, root, roster } = await atTeam({ timing: { sessionGraceMs: 1 } });
  const child = await tab.open(roster[0].sessionId);
  const grandchild = await tab.open(roster[1].sessionId);
  root.release();
  grandchild.release();
  await expect.poll(() => new Set(idsIn(tab))).toEqual(new Set([root.id, child.id]));
  child.send("hello");
  await child.until({
    phase: "live",
    parentId: root.id,
    writer: false,
    roster: [{ sessionId: roster[1].sessionId, depth: 1 }],
    outbox: [{ status: "failed", error: { code: "invalid_params" } }],
  });
  child.release();
  await expect.poll(() => idsIn(tab)).toEqual([]);
});

test("a grandchild that is asked for before its root opens after it", async () => {
  const { acp, root, roster } = await atTeam();
  const tab = openTab(acp);
  const grandchild = tab.watch(roster[1].sessionId);
  tab.watch(root.id);
  await grandchild.until({ phase: "live", parentId: roster[0].sessionId });
  expect(said(grandchild.now())).toBe("Deployed.");
  await acp.deleteSession(root.id);
  await grandchild.until({ phase: "not_found" });
});
