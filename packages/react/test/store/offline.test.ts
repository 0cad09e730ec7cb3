import { TantraAcpError } from "tantra-acp/client";
import { scenario } from "tantra-acp/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { basics } from "../support/scenarios.js";
import { goOffline, openTab, openTappedTab, promptsIn, startServer } from "../support/tabs.js";

/** It redials only when told to. */
const BY_HAND = { reconnectBaseMs: 600_000, reconnectCapMs: 600_000 };

async function setUp(serverOptions = {}, timing = {}) {
  const acp = await startServer({ scenario: basics, ...serverOptions });
  const tab = openTappedTab(acp, { timing: { ...BY_HAND, ...timing } });
  const session = await tab.open();
  return {
    acp,
    tab,
    session,
    cut: async () => {
      tab.tap.cut();
      await session.until({ phase: "stale" });
    },
    reconnect: async () => {
      tab.store.retry();
      await session.until({ phase: "live", pending: [] });
    },
  };
}

describe.each([true, false])("a Stop made offline, with extensions %s", (extensions) => {
  test("shows that it waits, and then stops the turn that its user saw", async () => {
    const { session, cut, reconnect } = await setUp({ extensions });
    session.send("hold");
    await session.untilSaid("Holding.");
    await cut();
    session.cancel();
    await session.until({ pending: [{ kind: "stop", status: "held" }] });
    await reconnect();
    await session.until({ state: { stopReason: "cancelled" }, notices: [] });
  });

  test("can be taken back", async () => {
    const { acp, tab, session, cut, reconnect } = await setUp({ extensions });
    session.send("hold");
    await session.untilSaid("Holding.");
    await cut();
    session.cancel();
    await session.until({ pending: [{}] });
    session.discard(session.now().pending[0].commandId);
    await reconnect();
    await acp.release("held");
    await session.untilSaid("Released.");
    expect(tab.tap.count("session/cancel")).toBe(0);
  });

  test("spares a turn that another tab started since, and leaves it the writer", async () => {
    const { acp, session, cut, reconnect } = await setUp({ extensions });
    session.send("hold");
    await session.untilSaid("Holding.");
    await cut();
    session.cancel();
    const other = await openTab(acp).open(session.id);
    await acp.release("held");
    other.send("deploy");
    await other.until({ ask: { status: "answerable" } });
    await reconnect();
    await session.until({ state: { state: "requires_action" }, pending: [], notices: [] });
    expect([session.now().writer, other.now().writer]).toEqual([false, true]);
    other.now().ask.respond(true);
    await session.untilSaid("Deployed.");
  });

  test("never drops a prompt that another tab has queued since", async () => {
    const { acp, session, cut, reconnect } = await setUp({ extensions });
    session.send("hold");
    const mine = session.send("mine");
    await session.until({ queue: [{ commandId: mine }] });
    await cut();
    session.cancel();
    const other = await openTab(acp).open(session.id);
    other.send("theirs");
    await other.until({ queue: { length: 2 } });
    await reconnect();
    if (!extensions) {
      await session.until({ running: true, notices: [{ code: "not_stopped" }] });
      await acp.release("held");
    }
    await session.untilSaid("Got theirs.");
    const ran = extensions ? ["hold", "theirs"] : ["hold", "mine", "theirs"];
    expect(promptsIn(session.now())).toEqual(ran);
  });
});

test("a Stop made offline hits the child that its user saw, and not a later prompt's", async () => {
  const spawns = scenario((t) => t.spawn("worker", "deploy").then(() => {}), {
    subagents: { worker: basics },
  });
  const { acp, session, cut, reconnect } = await setUp({ scenario: spawns });
  const asking = { state: { state: "requires_action" } };
  session.send("one");
  await session.until({ roster: [asking] });
  await cut();
  session.cancel();
  const other = await openTab(acp).open(session.id);
  other.send("two");
  await other.until({ roster: [asking, asking] });
  await reconnect();
  await other.until({ roster: [{ state: { stopReason: "cancelled" } }, asking] });
});

test("a deletion made offline can be taken back, and a rename waits and applies", async () => {
  const { tab, session, cut, reconnect } = await setUp();
  const { list } = tab.store;
  const now = () => tab.store.getState().list;
  list.refresh();
  await cut();
  const deleted = list.delete(session.id);
  const renamed = list.rename(session.id, "Launch");
  await expect.poll(now).toMatchObject({
    pending: [
      { kind: "delete", sessionId: session.id, status: "held" },
      { kind: "rename", title: "Launch" },
    ],
  });
  list.discard(now().pending[0].commandId);
  await expect(deleted).rejects.toMatchObject({ code: "closed" });
  await reconnect();
  await renamed;
  await expect
    .poll(now)
    .toMatchObject({ sessions: [{ title: "Launch" }], pending: [], error: null });
  expect(tab.tap.count("session/delete")).toBe(0);
});

test("a deletion whose response is lost succeeds", async () => {
  const acp = await startServer();
  const { store } = openTab(acp);
  const id = await acp.seed({ prompts: [] });
  await acp.loseResponse("session/delete");
  await expect(store.list.delete(id)).resolves.toBeUndefined();
});

test("an option picked offline outlasts the outage, and goes before the prompt after it", async () => {
  const acp = await startServer({ scenario: scenario((t) => t.say(t.model)), models: ["a", "b"] });
  const tab = openTab(acp);
  const session = await tab.open();
  await goOffline(acp, tab);
  session.setModel("b");
  session.send("which?");
  await session.until({ pending: [{ kind: "option", configId: "model", value: "b" }] });
  await tab.untilConnection("failed");
  await acp.acceptConnections();
  await session.untilSaid("b");
});

test("the stream and Stop go on while an agent never answers an option", async () => {
  const configOptions = [{ configId: "fast", name: "Fast", type: "boolean", currentValue: false }];
  const agent = { ...basics, configOptions, configure: () => new Promise(() => {}) };
  const { tab, session } = await setUp({ scenario: agent });
  session.send("hold");
  await session.untilSaid("Holding.");
  session.setConfigOption("fast", true);
  await expect.poll(() => tab.tap.count("session/set_config_option")).toBe(1);
  session.cancel();
  await session.until({
    state: { stopReason: "cancelled" },
    pending: [{ kind: "option", status: "sending" }],
  });
});

describe("an answer on a stalled socket, without the extensions", () => {
  async function allowUnheard() {
    const rig = await setUp({ extensions: false }, { answerMs: 30 });
    const { tab, session } = rig;
    session.send("deploy");
    await session.until({ ask: { status: "answerable" } });
    const stalled = [];
    const { ask } = session.now();
    tab.tap.swallow = (message) => stalled.push(message) > 0;
    ask.respond(true);
    await session.until({ notices: [{ code: "unconfirmed" }] });
    const release = () => {
      tab.tap.swallow = () => false;
      for (const message of stalled) tab.tap.sockets.at(-1).send(JSON.stringify(message));
    };
    return { session, release };
  }

  test("is no longer called unconfirmed once it has arrived", async () => {
    const { session, release } = await allowUnheard();
    release();
    await session.untilSaid("Deployed.");
    await session.until({ ask: undefined, notices: [] });
  });
});

test("a prompt goes out with no click, however many dials have failed", async () => {
  const acp = await startServer({ scenario: basics });
  const tab = openTappedTab(acp);
  const session = await tab.open();
  await goOffline(acp, tab);
  session.send("one");
  const dials = tab.tap.sockets.length;
  await expect.poll(() => tab.tap.sockets.length).toBeGreaterThan(dials + 30);
  expect(tab.store.getState().connection.status).toBe("failed");
  await acp.acceptConnections();
  await session.untilSaid("Got one.");
});

test("a url function that finds the user signed out fails the connection until a retry", async () => {
  const signedOut = new TantraAcpError("unauthorized", "Sign in again");
  const url = vi.fn().mockRejectedValueOnce(signedOut).mockResolvedValue("ws://test/acp");
  const { store, untilConnection } = openTab(await startServer(), { url });
  store.retain();
  await untilConnection("failed");
  expect(store.getState().connection).toMatchObject({ error: signedOut, nextRetryAt: null });
  store.retry();
  await untilConnection("open");
});

describe("on a fake clock", () => {
  async function connect() {
    const acp = await startServer();
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const timing = { reconnectBaseMs: 1000, reconnectCapMs: 30_000, reconnectStableMs: undefined };
    const tab = openTappedTab(acp, { timing, scheduler: queueMicrotask });
    const connection = () => tab.store.getState().connection;
    tab.store.retain();
    await vi.waitUntil(() => connection().status === "open", { interval: 1 });
    return { tab, connection };
  }

  async function waitsAfterDrops(lifeMs) {
    const { tab, connection } = await connect();
    const waits = [];
    for (let drop = 0; drop < 6; drop++) {
      await vi.advanceTimersByTimeAsync(lifeMs);
      tab.tap.cut();
      await vi.advanceTimersByTimeAsync(0);
      waits.push(connection().nextRetryAt - Date.now());
      await vi.advanceTimersByTimeAsync(waits.at(-1));
      await vi.waitUntil(() => connection().status === "open", { interval: 1 });
    }
    return waits;
  }

  test("drops that are seconds apart are each redialled quickly", async () => {
    expect(Math.max(...(await waitsAfterDrops(2000)))).toBeLessThanOrEqual(1000);
  });

  test("a server that fails right after each dial is backed off from", async () => {
    expect((await waitsAfterDrops(10)).at(-1)).toBeGreaterThanOrEqual(15_000);
  });

  test("a page that was too busy to read its socket does not take it for dead", async () => {
    const { tab, connection } = await connect();
    const unread = [];
    tab.tap.mute = (message) => unread.push(message) > 0;
    tab.store.retry();
    await vi.advanceTimersByTimeAsync(9999);
    vi.setSystemTime(Date.now() + 20_000);
    await vi.advanceTimersByTimeAsync(1);
    for (const message of unread) tab.tap.sockets[0].onMessage({ data: JSON.stringify(message) });
    await vi.advanceTimersByTimeAsync(5000);
    expect([connection().status, tab.tap.sockets.length]).toEqual(["open", 1]);
  });
});

test("a session's entries survive a spread and JSON", async () => {
  const { session } = await setUp();
  session.send("one");
  await session.untilSaid("Got one.");
  const state = session.now();
  expect({ ...state }.entries).toBe(state.entries);
  expect(JSON.parse(JSON.stringify(state)).entries).toHaveLength(2);
});

test.each(["request", "response"])(
  "a creation whose %s is lost makes one session",
  async (lost) => {
    const acp = await startServer({ scenario: basics });
    const tab = openTappedTab(acp);
    if (lost === "response") await acp.loseResponse("session/new");
    else tab.tap.swallow = ({ method }) => method === "session/new" && tab.tap.sockets.length === 1;
    const opening = tab.open();
    await expect.poll(() => tab.tap.count("session/new")).toBeGreaterThan(0);
    if (lost === "request") tab.tap.cut();
    const session = await opening;
    session.send("one");
    await session.untilSaid("Got one.");
    tab.store.list.refresh();
    await expect.poll(() => tab.store.getState().list.loading).toBe(false);
    await expect
      .poll(() => tab.store.getState().list.sessions)
      .toMatchObject([{ sessionId: session.id }]);
    expect(tab.tap.count("session/new")).toBe(2);
  },
);
