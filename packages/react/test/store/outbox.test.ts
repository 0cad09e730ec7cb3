import { describe, expect, test } from "vitest";
import { basics } from "../support/scenarios.js";
import {
  goOffline,
  goOnline,
  openTab,
  openTappedTab,
  promptsIn,
  said,
  startServer,
  tabStorage,
} from "../support/tabs.js";

const KEY = "tantra-acp:ws://test/acp";
const OUTBOX = `${KEY}:v2:user::outbox`;
const AN_HOUR = 3_600_000;
const isPrompt = ({ method }) => method === "session/prompt";

async function setUp({ extensions = true, ...options } = {}) {
  const acp = await startServer({ scenario: basics, extensions });
  const tab = openTappedTab(acp, options);
  return { acp, tab, session: await tab.open() };
}

/** Where a prompt was in each published state, without repeats. */
function journey(session, commandId) {
  const places = session
    .history()
    .map(({ outbox, queue, entries }) =>
      [
        outbox.some((item) => item.commandId === commandId) && "outbox",
        queue.some((item) => item.commandId === commandId) && "queue",
        entries.some(({ id }) => id === commandId) && "entries",
      ]
        .filter(Boolean)
        .join("+"),
    );
  const shown = places.slice(places.findIndex(Boolean));
  return shown.filter((place, index) => place !== shown[index - 1]);
}

async function expectRanOnce(session, text) {
  await session.untilSaid(`Got ${text}.`);
  await session.until({ outbox: [], queue: [], running: false, needsControl: false });
  expect(promptsIn(session.now())).toEqual([text]);
  expect(said(session.now())).toBe(`Got ${text}.`);
}

describe("with every change published", () => {
  const scheduler = (publish) => publish();

  test("a prompt goes from the outbox to its entry, under the same key", async () => {
    const { session } = await setUp({ scheduler });
    const commandId = session.send("one");
    await expectRanOnce(session, "one");
    expect(journey(session, commandId)).toEqual(["outbox", "entries"]);
    const [item] = session.history().flatMap(({ outbox }) => outbox);
    expect(item).toMatchObject({ status: "sending", key: session.now().entryKeys[0] });
  });

  test("a prompt behind a running turn goes through the queue", async () => {
    const { acp, session } = await setUp({ scheduler });
    session.send("hold");
    const commandId = session.send("two");
    await session.until({ queue: [{ commandId }], outbox: [] });
    await acp.release("held");
    await session.untilSaid("Got two.");
    expect(journey(session, commandId)).toEqual(["outbox", "queue", "entries"]);
  });
});

test("prompts sent offline are held, and run in order once the connection is back", async () => {
  const { acp, tab, session } = await setUp();
  await goOffline(acp, tab);
  session.send("one");
  session.send("two");
  await session.until({ phase: "stale", outbox: [{ status: "held" }, { status: "held" }] });
  await tab.untilConnection("failed");
  await goOnline(acp, tab);
  await session.untilSaid("Got two.");
  expect(promptsIn(session.now())).toEqual(["one", "two"]);
});

describe.each([true, false])("with extensions %s", (extensions) => {
  test("a prompt whose response is lost runs once, with no click", async () => {
    const { acp, session } = await setUp({ extensions });
    await acp.loseResponse("session/prompt");
    session.send("one");
    await expectRanOnce(session, "one");
    session.send("two");
    await session.untilSaid("Got two.");
    expect(promptsIn(session.now())).toEqual(["one", "two"]);
  });

  test("a send after the connection has failed dials again, and takes the writer", async () => {
    const { acp, tab, session } = await setUp({ extensions });
    await goOffline(acp, tab);
    await acp.acceptConnections();
    session.send("one");
    await expectRanOnce(session, "one");
  });

  test("a prompt that was cancelled unseen neither runs nor lingers", async () => {
    // With the extensions, no timer has a part in it.
    const timing = { settleMs: extensions ? AN_HOUR : 20 };
    const { acp, tab, session } = await setUp({ extensions, timing });
    session.send("hold");
    await acp.reached("held");
    await session.until({ outbox: [] });
    const other = await openTab(acp).open(session.id);
    const commandId = session.send("two");
    const saved = tabStorage(tab.storage.items);
    await other.until({ queue: [{ commandId }] });
    tab.store.close();
    other.cancel();
    await other.until({ queue: [], running: false });

    const again = await openTab(acp, { storage: saved, timing }).open(session.id);
    await again.until({ outbox: [{ commandId }], needsControl: true });
    again.claimWriter();
    await again.until({ outbox: [], queue: [], needsControl: false });
    expect(promptsIn(again.now())).toEqual(["hold"]);
    expect(saved.items.size).toBe(0);
  });

  test("an accepted prompt that was cancelled unseen leaves with the next snapshot", async () => {
    const { acp, tab, session } = await setUp({ extensions, timing: { settleMs: AN_HOUR } });
    session.send("hold");
    await session.untilSaid("Holding.");
    tab.tap.mute = ({ method }) => method === "session/update";
    const commandId = session.send("two");
    await session.until({ outbox: [{ commandId, status: "accepted" }] });
    const other = await openTab(acp).open(session.id);
    other.cancel();
    await other.until({ queue: [], running: false });

    tab.tap.mute = () => false;
    await acp.dropSockets();
    await session.until({ phase: "live", outbox: [], queue: [], running: false });
    expect(promptsIn(session.now())).toEqual(["hold"]);
  });

  test("a prompt that is stopped in the queue leaves at once", async () => {
    const { session } = await setUp({ extensions, timing: { settleMs: AN_HOUR } });
    session.send("hold");
    await session.untilSaid("Holding.");
    session.send("two");
    await session.until({ queue: [{}] });
    session.cancel();
    await session.until({ outbox: [], queue: [], running: false });
    expect(promptsIn(session.now())).toEqual(["hold"]);
  });
});

test("a prompt in flight when the connection fails runs once after a retry", async () => {
  const { acp, tab, session } = await setUp();
  tab.tap.swallow = isPrompt;
  session.send("one");
  await expect.poll(() => tab.tap.count("session/prompt")).toBe(1);
  await goOffline(acp, tab);
  tab.tap.swallow = () => false;
  await goOnline(acp, tab);
  await expectRanOnce(session, "one");
});

test("without the extensions, a prompt lost with the socket waits for Take control", async () => {
  const { acp, tab, session } = await setUp({ extensions: false });
  tab.tap.swallow = isPrompt;
  session.send("one");
  await expect.poll(() => tab.tap.count("session/prompt")).toBe(1);
  tab.tap.swallow = () => false;
  await acp.dropSockets();
  await session.until({ phase: "live", needsControl: true, outbox: [{ status: "held" }] });
  session.claimWriter();
  await expectRanOnce(session, "one");
});

test("a discarded prompt does not run, though it was sent once", async () => {
  const { acp, tab, session } = await setUp({ extensions: false });
  session.send("one");
  await expectRanOnce(session, "one");
  tab.tap.swallow = isPrompt;
  const commandId = session.send("two");
  await expect.poll(() => tab.tap.count("session/prompt")).toBe(2);
  tab.tap.swallow = () => false;
  await acp.dropSockets();
  await session.until({ needsControl: true });
  session.discard(commandId);
  session.send("three");
  await session.untilSaid("Got three.");
  expect(said(session.now())).toBe("Got one.Got three.");
});

test("a refused prompt keeps its text, does not block the next, and can be discarded", async () => {
  const { session } = await setUp();
  const text = "x".repeat(2 ** 20);
  const commandId = session.send(text);
  session.send("one");
  await session.untilSaid("Got one.");
  await session.until({
    outbox: [{ status: "failed", error: { code: "too_large" }, content: [{ text }] }],
  });
  session.discard(commandId);
  await session.until({ outbox: [] });
});

test("a prompt refused by an unavailable store runs once after a retry", async () => {
  const { acp, session } = await setUp();
  await acp.makeStoreUnavailable();
  const commandId = session.send("one");
  await session.until({ outbox: [{ status: "failed", error: { code: "unavailable" } }] });
  await acp.restoreStore();
  session.retry(commandId);
  await expectRanOnce(session, "one");
});

test("a refused prompt is still there after a reload, and waits for a retry", async () => {
  const { acp, tab, session } = await setUp();
  await acp.makeStoreUnavailable();
  const commandId = session.send("one");
  await session.until({ outbox: [{ status: "failed" }] });
  await acp.restoreStore();
  const again = await tab.reload().open(session.id);
  await again.until({
    writer: true,
    outbox: [{ status: "failed", error: { code: "unavailable" }, content: [{ text: "one" }] }],
  });
  expect(await acp.prompts()).toEqual([]);
  again.retry(commandId);
  await expectRanOnce(again, "one");
  expect(tab.storage.items.size).toBe(0);
});

test("a prompt for a session that was deleted meanwhile fails", async () => {
  const { acp, tab, session } = await setUp();
  await goOffline(acp, tab);
  session.send("one");
  await acp.deleteSession(session.id);
  await goOnline(acp, tab);
  await session.until({
    phase: "not_found",
    outbox: [{ status: "failed", error: { code: "not_found" } }],
  });
  session.discard(session.now().outbox[0].commandId);
  expect(tab.storage.items.size).toBe(0);
});

test("Stop right after a send stops that prompt, and drops those behind it", async () => {
  const { acp, tab, session } = await setUp();
  await acp.addLatency(5);
  session.send("hold");
  session.send("two");
  await Promise.resolve();
  expect(tab.tap.count("session/prompt")).toBe(1);
  session.cancel();
  await expect.poll(() => tab.tap.count("session/cancel")).toBe(1);
  session.send("three");
  await session.untilSaid("Got three.");
  expect(promptsIn(session.now())).not.toContain("two");
  await session.until({ outbox: [], queue: [] });
});

test("withdrawing takes one prompt out of the queue", async () => {
  const { acp, session } = await setUp();
  session.send("hold");
  const two = session.send("two");
  const three = session.send("three");
  await session.until({ queue: [{ commandId: two }, { commandId: three }] });
  session.withdraw(two);
  await session.until({ queue: [{ commandId: three }], outbox: [] });
  await acp.release("held");
  await session.untilSaid("Got three.");
  expect(promptsIn(session.now())).toEqual(["hold", "three"]);
});

test("a send needs no component: it connects and opens its session", async () => {
  const acp = await startServer({ scenario: basics });
  const id = await acp.seed({ prompts: [] });
  openTab(acp).store.session(id).send("one");
  await expect.poll(() => acp.prompts()).toHaveLength(1);
});

describe("storage", () => {
  test("an unanswered prompt survives a reload, even if its session is not shown", async () => {
    const { acp, tab, session } = await setUp();
    await goOffline(acp, tab);
    const commandId = session.send("one");
    expect(JSON.parse(tab.storage.items.get(OUTBOX))).toEqual({
      prompts: [
        {
          kind: "prompt",
          sessionId: session.id,
          commandId,
          content: [{ type: "text", text: "one" }],
          sent: false,
        },
      ],
    });
    const reloaded = tab.reload();
    await acp.acceptConnections();
    reloaded.store.retain();
    await expect.poll(() => tab.storage.items.size).toBe(0);
    const again = await reloaded.open(session.id);
    await expectRanOnce(again, "one");
    expect(again.now().entries[0].id).toBe(commandId);
  });

  test("a prompt that a duplicated tab copied runs once", async () => {
    const { acp, tab, session } = await setUp();
    await goOffline(acp, tab);
    session.send("one");
    const copy = openTab(acp, { storage: tabStorage(tab.storage.items) });
    await acp.acceptConnections();
    const copied = await copy.open(session.id);
    await goOnline(acp, tab);
    await expectRanOnce(copied, "one");
    await expectRanOnce(session, "one");
  });

  test("two stores that share a key keep each other's prompts, and no token", async () => {
    const acp = await startServer();
    await acp.refuseConnections();
    const storage = tabStorage();
    for (const token of ["secret-a", "secret-b"]) {
      openTab(acp, { storage, url: `ws://test/acp?token=${token}` })
        .store.session("s")
        .send("hi");
    }
    expect([...storage.items.keys()]).toEqual([`${KEY}:v2:early:`]);
    const written = Object.values(JSON.parse(storage.items.get(`${KEY}:v2:early:`)));
    expect(written.flatMap(({ prompts }) => prompts)).toHaveLength(2);
  });

  test.each(["getItem", "setItem"])("sending works when %s throws", async (method) => {
    const storage = tabStorage();
    storage[method] = () => {
      throw new DOMException("No room", "QuotaExceededError");
    };
    const { tab, session } = await setUp({ storage });
    session.send("one");
    await expectRanOnce(session, "one");
    expect(tab.errors[0].message).toContain("QuotaExceededError: No room");
  });

  test("a later release's data, and what cannot be read, are left as they are", async () => {
    const others = new Map([
      [KEY, "not json"],
      [`${KEY}:v3:user::outbox`, "{}"],
    ]);
    const { tab, session } = await setUp({ storage: tabStorage(others) });
    session.send("one");
    await expectRanOnce(session, "one");
    expect(tab.storage.items).toEqual(others);
    expect(tab.errors[0].message).toContain(KEY);
  });

  test("sending works without one", async () => {
    const { tab, session } = await setUp({ storage: false });
    session.send("one");
    await expectRanOnce(session, "one");
    expect(tab.errors).toEqual([]);
  });
});
