import { describe, expect, test } from "vitest";
import { basics } from "../support/scenarios.js";
import { openTab, openTappedTab, promptsIn, startServer, tabStorage } from "../support/tabs.js";

const CLAIM = "_tantra/session/claim_writer";
const TRY_CLAIM = "_tantra_acp/session/try_claim_writer";

async function atApproval(extensions = true) {
  const acp = await startServer({ scenario: basics, extensions });
  const tab = openTappedTab(acp);
  const session = await tab.open();
  session.send("deploy");
  await session.until({ ask: { status: "answerable" } });
  return { acp, tab, session };
}

async function approveWithoutTakingControl(tab, session) {
  await session.until({ writer: true, ask: { status: "answerable" } });
  session.now().ask.respond(true);
  await session.untilSaid("Deployed.");
  expect(session.history().some(({ needsControl }) => needsControl)).toBe(false);
  expect(tab.tap.count(CLAIM)).toBe(0);
}

describe("with the extensions, a lone tab recovers its approval with no click", () => {
  test("after a drop", async () => {
    const { acp, tab, session } = await atApproval();
    await acp.dropSockets();
    await expect.poll(() => tab.tap.count(TRY_CLAIM)).toBe(1);
    await approveWithoutTakingControl(tab, session);
  });

  test("after a drop that the server has not noticed", async () => {
    const { tab, session } = await atApproval();
    tab.tap.cut();
    await expect.poll(() => tab.tap.count(TRY_CLAIM)).toBe(1);
    await approveWithoutTakingControl(tab, session);
  });

  test.each([false, true])("after a reload (old socket lingers: %s)", async (linger) => {
    const { tab, session } = await atApproval();
    tab.tap.linger = linger;
    await approveWithoutTakingControl(tab, await tab.reload().open(session.id));
  });
});

test("a lone tab is the writer again after a server restart", async () => {
  const { acp, tab, session } = await atApproval();
  await acp.restart();
  await session.until({ phase: "live", writer: true, ask: undefined, running: false });
  expect(session.now().entries.at(-1)).toMatchObject({ stopReason: "_tantra_interrupted" });
  expect(tab.tap.count(CLAIM)).toBe(0);
});

test.each([
  ["second", () => tabStorage()],
  ["duplicated", (tab) => tabStorage(tab.storage.items)],
])("a %s tab reads, and leaves the writer where it is", async (_, storageFrom) => {
  const { acp, tab, session } = await atApproval();
  const reloaded = tab.reload();
  const first = await reloaded.open(session.id);
  await first.until({ writer: true });
  const second = await openTab(acp, { storage: storageFrom(reloaded) }).open(session.id);
  await second.until({ writer: false, needsControl: false, ask: { status: "answerable" } });
  expect(first.now()).toMatchObject({ writer: true, ask: { status: "answerable" } });
});

test("a tab that loses the writer does not take it back, also after a reconnect", async () => {
  const { acp, tab, session } = await atApproval();
  const second = await openTab(acp).open(session.id);
  second.claimWriter();
  await second.until({ writer: true, ask: { status: "answerable" } });
  await session.until({ writer: false });
  tab.tap.cut();
  await expect.poll(() => tab.tap.count(TRY_CLAIM)).toBe(1);
  await session.until({ phase: "live", writer: false, ask: { status: "answerable" } });
  expect(second.now().writer).toBe(true);
  expect(tab.tap.count(CLAIM)).toBe(0);
});

test("when the writer's tab closes, the other takes over", async () => {
  const { acp, tab, session } = await atApproval();
  const second = await openTab(acp).open(session.id);
  await second.until({ writer: false, ask: { kind: "approval" } });
  tab.store.close();
  await second.until({ writer: true, needsControl: false, ask: { status: "answerable" } });
});

describe.each([true, false])("with extensions %s", (extensions) => {
  test("a reader's Stop takes the writer and ends the turn", async () => {
    const { acp, session } = await atApproval(extensions);
    const second = await openTab(acp).open(session.id);
    second.cancel();
    await second.until({ writer: true, state: { stopReason: "cancelled" }, ask: undefined });
    await session.until({ writer: false, running: false, ask: undefined, needsControl: false });
  });

  test("two tabs that send at once both get through", async () => {
    const acp = await startServer({ scenario: basics, extensions });
    const first = await openTab(acp).open();
    const second = await openTab(acp).open(first.id);
    for (const round of [1, 2, 3]) {
      first.send(`a${round}`);
      second.send(`b${round}`);
      await first.untilSaid(`Got b${round}.`);
      await second.untilSaid(`Got a${round}.`);
    }
    await expect
      .poll(() => promptsIn(first.now()).sort())
      .toEqual(["a1", "a2", "a3", "b1", "b2", "b3"]);
  });
});

describe("without the extensions", () => {
  test("after a drop the ask stays shown, and waits for Take control", async () => {
    const { acp, tab, session } = await atApproval(false);
    await acp.dropSockets();
    await session.until({ phase: "live", needsControl: true, ask: { status: "read_only" } });
    expect(tab.tap.count(CLAIM) + tab.tap.count(TRY_CLAIM)).toBe(0);
    session.claimWriter();
    await session.until({ needsControl: false, ask: { status: "answerable" } });
  });

  test("after a reload, Take control brings the ask", async () => {
    const { tab, session } = await atApproval(false);
    const again = await tab.reload().open(session.id);
    await again.until({ needsControl: true, ask: undefined });
    again.claimWriter();
    await again.until({ ask: { status: "answerable" } });
    again.now().ask.respond(false);
    await again.untilSaid("Skipped.");
  });
});
