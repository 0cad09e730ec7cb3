import { afterEach, expect, test, vi } from "vitest";
import { basics } from "../support/scenarios.js";
import { goOffline, openTab, openTappedTab, startServer } from "../support/tabs.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  sessionStorage.clear();
});

function setHidden(hidden) {
  vi.spyOn(document, "hidden", "get").mockReturnValue(hidden);
  document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
}

test("a hidden tab gets no animation frames, but still its text and asks", async () => {
  vi.stubGlobal("requestAnimationFrame", () => 0);
  setHidden(true);
  const acp = await startServer({ scenario: basics });
  const session = await openTab(acp).open();
  session.send("one");
  session.send("deploy");
  await session.untilSaid("Got one.");
  await session.until({ ask: { status: "answerable" } });
});

test("a hidden reader leaves a free writer alone until it is shown", async () => {
  const acp = await startServer({ scenario: basics });
  const first = openTab(acp);
  const session = await first.open();
  session.send("deploy");
  await session.until({ ask: { status: "answerable" } });
  first.store.close();
  setHidden(true);
  const second = await openTab(acp).open(session.id);
  await second.until({ ask: { kind: "approval" }, writer: false });
  setHidden(false);
  await second.until({ writer: true });
});

test("a hidden writer recovers from a drop", async () => {
  const acp = await startServer({ scenario: basics });
  const tab = openTappedTab(acp);
  const session = await tab.open();
  setHidden(true);
  await acp.dropSockets();
  await expect.poll(() => tab.tap.count("_tantra_acp/session/try_claim_writer")).toBe(1);
  await session.until({ writer: true });
});

test.each(["online", "focus"])(
  "%s dials at once, also after the connection failed",
  async (type) => {
    const acp = await startServer();
    const tab = openTab(acp);
    const session = await tab.open();
    await goOffline(acp, tab);
    await acp.acceptConnections();
    window.dispatchEvent(new Event(type));
    await session.until({ phase: "live" });
  },
);

test("the client id is in sessionStorage only between pages", async () => {
  const acp = await startServer();
  const tab = openTappedTab(acp, { storage: null });
  await tab.open();
  expect(sessionStorage).toHaveLength(0);
  window.dispatchEvent(new Event("pagehide"));
  expect(sessionStorage.getItem("tantra-acp:ws://test/acp:v2:client")).toBe(
    tab.tap.sent[0].params.capabilities._meta["tantra-acp"].clientId,
  );
  window.dispatchEvent(new Event("pageshow"));
  expect(sessionStorage).toHaveLength(0);
});
