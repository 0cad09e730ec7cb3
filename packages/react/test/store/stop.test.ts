import { describe, expect, test } from "vitest";
import { basics } from "../support/scenarios.js";
import {
  goOffline,
  goOnline,
  openTab,
  openTappedTab,
  promptsIn,
  startServer,
} from "../support/tabs.js";

const WITHDRAW = "_tantra_acp/session/withdraw_prompt";

/** A tab whose turn is held. */
async function setUp(extensions = true) {
  const acp = await startServer({ scenario: basics, extensions });
  const tab = openTappedTab(acp);
  const session = await tab.open();
  session.send("hold");
  await session.untilSaid("Holding.");
  return { acp, tab, session };
}

/** From `method` on, nothing that the tab sends arrives, and then its socket dies. */
async function loseFrom(method, { acp, tab }, act) {
  tab.tap.swallow = () => tab.tap.count(method) > 0;
  act();
  await expect.poll(() => tab.tap.count(method)).toBe(1);
  tab.tap.swallow = () => false;
  await acp.dropSockets();
}

describe.each([true, false])("with extensions %s", (extensions) => {
  test("a Stop that is lost with its socket is sent again, ahead of the next prompt", async () => {
    const { session, ...rig } = await setUp(extensions);
    await loseFrom("session/cancel", rig, () => {
      session.cancel();
      session.send("next");
    });
    await session.untilSaid("Got next.");
    expect(session.now().entries).toMatchObject([{}, {}, { stopReason: "cancelled" }, {}, {}]);
    expect(session.now().notices).toEqual([]);
  });

  test("a Stop that arrived unconfirmed spares a turn that another tab started since", async () => {
    const { acp, tab, session } = await setUp(extensions);
    tab.tap.mute = (message) => !("method" in message);
    session.cancel();
    const other = await openTab(acp).open(session.id);
    await other.until({ running: false });
    other.send("deploy");
    await other.until({ ask: { status: "answerable" } });

    tab.tap.mute = () => false;
    tab.tap.cut();
    await expect.poll(() => tab.tap.count("session/resume")).toBe(1);
    await session.until({ phase: "live", pending: [], writer: false, ask: {} });
    expect(tab.tap.count("session/cancel")).toBe(1);
    await other.until({ writer: true, ask: { status: "answerable" } });
    other.now().ask.respond(true);
    await session.untilSaid("Deployed.");
  });
});

describe("without the extensions, after a Stop and a dropped socket", () => {
  async function stopAndDrop({ acp, tab, session }) {
    const heard = [];
    tab.tap.mute = (message) => (heard.push(message), "method" in message);
    session.cancel();
    await expect.poll(() => heard.some(({ error }) => error?.code === -32601)).toBe(true);
    await expect
      .poll(() => JSON.stringify(heard))
      .toMatch(/"_tantra_notice"|"stopReason":"cancelled"/);
    tab.tap.mute = () => false;
    await acp.restoreStore();
    await acp.dropSockets();
  }

  test("a refusal that was lost is made up for by a notice", async () => {
    const rig = await setUp(false);
    await rig.acp.makeStoreUnavailable();
    await stopAndDrop(rig);
    await rig.session.until({ phase: "live", running: true, notices: [{ code: "unconfirmed" }] });
  });

  test("a Stop that took effect raises none", async () => {
    const rig = await setUp(false);
    await stopAndDrop(rig);
    await rig.session.until({ phase: "live", running: false });
    rig.session.send("next");
    await rig.session.untilSaid("Got next.");
    expect(rig.session.now().notices).toEqual([]);
  });
});

test("a withdrawal that is lost with its socket is made again", async () => {
  const { session, ...rig } = await setUp();
  const commandId = session.send("two");
  await session.until({ queue: [{ commandId }] });
  await loseFrom(WITHDRAW, rig, () => session.withdraw(commandId));
  await session.until({ phase: "live", queue: [], notices: [] });
  await rig.acp.release("held");
  await session.until({ running: false });
  expect(promptsIn(session.now())).toEqual(["hold"]);
});

test("a Stop on a deleted session does not keep the connection open", async () => {
  const acp = await startServer({ scenario: basics });
  const tab = openTab(acp, { timing: { connectionGraceMs: 1 } });
  const session = await tab.open();
  await acp.deleteSession(session.id);
  await session.until({ phase: "not_found" });
  session.cancel();
  session.release();
  await tab.untilConnection("closed");
});

test.each(["discard", "withdraw"])(
  "%s takes back a held prompt that the server had accepted unheard",
  async (action) => {
    const { acp, tab, session } = await setUp();
    tab.tap.mute = () => true;
    const commandId = session.send("two");
    await expect.poll(() => acp.prompts()).toHaveLength(2);
    await goOffline(acp, tab);
    await session.until({ outbox: [{ status: "held" }] });
    session[action](commandId);

    tab.tap.mute = () => false;
    await goOnline(acp, tab);
    await expect.poll(() => tab.tap.count(WITHDRAW)).toBe(1);
    await session.until({ phase: "live", queue: [] });
    await acp.release("held");
    await session.until({ running: false });
    expect(promptsIn(session.now())).toEqual(["hold"]);
  },
);

test("a prompt that is discarded offline displaces no writer", async () => {
  const { acp, session } = await setUp();
  const tab = openTappedTab(acp, { timing: { reconnectBaseMs: 60_000, reconnectCapMs: 60_000 } });
  const reader = await tab.open(session.id);
  tab.tap.cut();
  await reader.until({ phase: "stale" });
  reader.discard(reader.send("never mind"));
  tab.store.retry();
  await reader.until({ phase: "live" });
  await acp.release("held");
  await reader.untilSaid("Released.");
  expect([session.now().writer, reader.now().writer]).toEqual([true, false]);
});
