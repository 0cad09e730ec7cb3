import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { basics } from "../support/scenarios.js";
import { openTab, openTappedTab, startServer } from "../support/tabs.js";

async function setUp(options = {}) {
  const acp = await startServer(options);
  const tab = openTappedTab(acp);
  return { acp, tab, session: await tab.open() };
}

const modelOf = (session) => session.now().configOptions[0]?.currentValue;

test("plan, usage and compactions are the same live and after a reload", async () => {
  const { tab, session } = await setUp();
  for (const prompt of ["plan", "compact", "last"]) session.send(prompt);
  await session.untilSaid("last");
  await session.until({ running: false, queue: [] });
  const { plan, usage, compactions, entries, entryKeys } = session.now();
  expect(plan[0]).toMatchObject({ content: expect.any(String), status: "completed" });
  expect(usage.used).toBeGreaterThan(0);
  expect(compactions).toMatchObject([{ summary: expect.stringMatching(/\w/) }]);
  expect(entryKeys.slice(0, -1)).toContain(compactions[0].afterKey);
  const again = await tab.reload().open(session.id);
  await again.until({ plan, usage, compactions, entries });
});

test("the model shows from a new session, a change here or elsewhere, and a resume", async () => {
  const { acp, session } = await setUp({ scenario: basics, models: ["a", "b"] });
  expect(modelOf(session)).toBe("a");
  session.setModel("b");
  await expect.poll(() => modelOf(session)).toBe("b");
  const other = await openTab(acp).open(session.id);
  expect(modelOf(other)).toBe("b");
  other.setConfigOption("model", "a");
  await expect.poll(() => modelOf(session)).toBe("a");
});

test("a failed action becomes one notice, however often it fails", async () => {
  const { tab, session } = await setUp({ scenario: basics, models: ["a"] });
  session.setModel("unknown");
  session.setModel("unknown");
  await expect.poll(() => tab.errors).toHaveLength(2);
  await session.until({ notices: [{ level: "error", code: "invalid_params" }] });
});

test("a notice from the server shows, and a malformed extra does no harm", async () => {
  const { tab, session } = await setUp({ scenario: basics });
  for (const sessionUpdate of ["plan_update", "_tantra_acp_asks", "_tantra_acp_room"]) {
    tab.tap.hear(session.id, { sessionUpdate, plan: 1, asks: [null, {}], members: "none" });
  }
  tab.tap.hear(session.id, { sessionUpdate: "notice", severity: "info", title: "Slow today" });
  await session.until({ phase: "live", notices: [{ level: "info", message: "Slow today" }] });
  expect(tab.errors).toEqual([]);
});

test("a chunk changes no field of the session but its entries", async () => {
  const { tab, session } = await setUp({ scenario: basics, models: ["a"] });
  session.send("hold");
  await session.untilSaid("Holding.");
  await session.until({ outbox: [], queue: [] });
  const before = session.now();
  const { connection, list } = tab.store.getState();
  const content = { type: "text", text: "More." };
  const messageId = before.entries[1].id;
  tab.tap.hear(session.id, { sessionUpdate: "agent_message_chunk", messageId, content });
  await session.untilSaid("More.");
  const after = session.now();
  expect(Object.keys(before).filter((field) => before[field] !== after[field])).toEqual([
    "entries",
  ]);
  expect(after.entries[0]).toBe(before.entries[0]);
  expect(before.entries[1].text).toBe("Holding. ");
  expect(tab.store.getState().connection).toBe(connection);
  expect(tab.store.getState().list).toBe(list);
});

test("the connection reports its attempts, and a retry cuts the wait short", async () => {
  const acp = await startServer();
  await acp.refuseConnections();
  const { store, untilConnection } = openTab(acp, {
    timing: { reconnectBaseMs: 600_000, reconnectCapMs: 600_000 },
  });
  store.retain();
  await expect
    .poll(() => store.getState().connection)
    .toMatchObject({
      status: "connecting",
      attempt: 1,
      nextRetryAt: expect.any(Number),
      error: { code: "closed" },
    });
  await acp.acceptConnections();
  store.retry();
  await untilConnection("open");
  expect(store.getState().connection).toMatchObject({ error: null, extensions: true });
});

test("a reload shows only the last turn's notices again", async () => {
  const acp = await startServer({ scenario: scenario((t) => t.notice(`About ${t.text}`)) });
  const session = await openTab(acp).open(await acp.seed({ prompts: ["one", "two"] }));
  expect(session.now().notices).toMatchObject([{ message: "About two" }]);
});

test("a malformed ask or plan is tidied, and sending goes on", async () => {
  const acp = await startServer({ scenario: basics });
  const tab = openTappedTab(acp);
  const session = await tab.open();
  await session.until({ writer: true });
  const params = { sessionId: session.id, options: [null], _meta: { tantra: { askId: "a" } } };
  const asks = [{ method: "session/request_permission", params }];
  tab.tap.hear(session.id, { sessionUpdate: "_tantra_acp_asks", asks });
  tab.tap.hear(session.id, { sessionUpdate: "plan_update", plan: { entries: [null] } });
  await session.until({ ask: { title: "", permissionOptions: [] }, plan: [] });
  session.send("this");
  await session.untilSaid("Got this.");
});
