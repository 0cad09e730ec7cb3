import { describe, expect, test, vi } from "vitest";
import { basics, delegating } from "../support/scenarios.js";
import { goOffline, goOnline, openTab, openTappedTab, startServer } from "../support/tabs.js";

const isAnswer = (message) => "result" in message || message.method === "_tantra_acp/ask/answer";

async function atAsk(prompt, serverOptions, tabOptions = {}) {
  const acp = await startServer(serverOptions);
  const tab = openTappedTab(acp, tabOptions);
  const session = await tab.open();
  session.send(prompt);
  await session.until({ ask: { status: "answerable" } });
  return { acp, tab, session, ask: session.now().ask };
}

describe.each([true, false])("with extensions %s", (extensions) => {
  const atApproval = (options?) => atAsk("deploy", { scenario: basics, extensions }, options);

  test("an approval comes with its tool call, and a double click answers once", async () => {
    const { acp, tab, session, ask } = await atApproval();
    await session.until({
      ask: {
        kind: "approval",
        sessionId: session.id,
        options: ["allow", "deny"],
        permissionOptions: [{ name: "Allow" }, { name: "Deny" }],
        toolCall: { name: "deploy", rawInput: { env: "prod" } },
      },
    });
    ask.respond(true);
    ask.respond(false);
    await session.untilSaid("Deployed.");
    await session.until({ ask: undefined });
    expect(tab.tap.sent.filter(isAnswer)).toHaveLength(1);
    expect(await acp.answers()).toHaveLength(1);
  });

  test("an ask outlives a disconnect, and a click while offline is sent later", async () => {
    const { acp, tab, session, ask } = await atApproval();
    const before = session.history().length;
    await goOffline(acp, tab);
    await session.until({ ask: { status: "offline" } });
    ask.respond(false);
    await session.until({ ask: { askId: ask.askId, status: "answering" } });
    const shown = session.history().slice(before);
    expect(new Set(shown.map((state) => state.ask?.askId))).toEqual(new Set([ask.askId]));
    await goOnline(acp, tab);
    await session.untilSaid("Skipped.");
  });

  test.each(["socket", "page"])(
    "an answer that is lost with the %s is sent again",
    async (lost) => {
      const { acp, tab, session, ask } = await atApproval();
      tab.tap.swallow = isAnswer;
      ask.respond(true);
      await session.until({ ask: { status: "answering" } });
      const before = session.history().length;
      tab.tap.swallow = () => false;
      if (lost === "socket") await acp.dropSockets();
      const now = lost === "socket" ? session : await tab.reload().open(session.id);
      await now.untilSaid("Deployed.");
      await now.until({ ask: undefined, pending: [], notices: [] });
      const statuses = session
        .history()
        .slice(before)
        .flatMap((state) => state.ask?.status ?? []);
      expect(statuses.filter((status) => status !== "answering")).toEqual([]);
      expect(await acp.answers()).toHaveLength(1);
    },
  );

  test("an answer that waited offline while another tab answered is not sent, and says so", async () => {
    const { acp, tab, session, ask } = await atApproval();
    await goOffline(acp, tab);
    ask.respond(true);
    tab.store.close();
    await acp.acceptConnections();
    const other = await openTab(acp).open(session.id);
    other.claimWriter();
    await other.until({ ask: { status: "answerable" } });
    other.now().ask.respond(false);
    await other.untilSaid("Skipped.");
    const again = await tab.reload().open(session.id);
    await again.until({ pending: [], notices: [{ code: "too_late" }] });
    expect(await acp.answers()).toHaveLength(1);
  });

  test.runIf(!extensions)("a wait that is given as undefined is the default one", async () => {
    const { tab, session, ask } = await atApproval({ timing: { answerMs: undefined } });
    const timers = vi.spyOn(globalThis, "setTimeout");
    tab.tap.swallow = isAnswer;
    ask.respond(true);
    await session.until({ ask: { status: "answering" } });
    await expect.poll(() => timers.mock.calls.map(([, ms]) => ms)).toContain(10_000);
    timers.mockRestore();
  });

  test("an answer that arrived just before the socket died closes its ask", async () => {
    const { tab, session, ask } = await atApproval();
    ask.respond(true);
    await Promise.resolve();
    expect(tab.tap.sent.filter(isAnswer)).toHaveLength(1);
    tab.tap.cut();
    await session.untilSaid("Deployed.");
    await session.until({ phase: "live", ask: undefined, needsControl: false });
  });

  test.runIf(!extensions)(
    "an answer that the server drops in silence is asked for again",
    async () => {
      const { tab, session, ask } = await atApproval({ timing: { answerMs: 50 } });
      tab.tap.swallow = isAnswer;
      ask.respond(true);
      await session.until({ notices: [{ code: "unconfirmed" }], ask: { status: "answerable" } });
      tab.tap.swallow = () => false;
      session.now().ask.respond(false);
      await session.untilSaid("Skipped.");
    },
  );

  test("an ask that another tab answers closes here, and a late click does nothing", async () => {
    const { acp, session, ask } = await atApproval();
    const other = await openTab(acp).open(session.id);
    other.claimWriter();
    await other.until({ ask: { status: "answerable" } });
    other.now().ask.respond(false);
    await session.until({ ask: undefined });
    other.send("deploy");
    await other.until({ ask: { status: "answerable" } });
    ask.respond(true);
    other.cancel();
    await other.until({ running: false });
    expect(await acp.answers()).toHaveLength(1);
  });

  test("an ask whose turn ended during a disconnect gives way to the next turn's", async () => {
    const { acp, tab, session, ask } = await atApproval();
    session.send("deploy");
    await session.until({ queue: { length: 1 } });
    await goOffline(acp, tab);
    await acp.restart();
    await acp.acceptConnections();
    const other = await openTab(acp).open(session.id);
    await other.until({ queue: [], state: { state: "requires_action" } });
    await goOnline(acp, tab);
    await session.until({ phase: "live", queue: [], needsControl: !extensions });
    await expect.poll(() => session.now().ask?.askId).not.toBe(ask.askId);
  });

  test("after a reload mid-turn the next ask shows, and answered ones do not reopen", async () => {
    const { tab, session, ask } = await atAsk("survey", { extensions });
    expect(ask.kind).toBe("choice");
    ask.respond(ask.options[0]);
    await session.until({ ask: { kind: "free_text" } });
    const again = await tab.reload().open(session.id);
    again.claimWriter();
    await again.until({ ask: { kind: "free_text", status: "answerable" } });
    expect(again.history().map((state) => state.ask?.askId)).not.toContain(ask.askId);
    again.now().ask.respond("Fine");
    await again.until({ ask: undefined, running: false });
  });

  test("a grandchild's ask shows on the root, with its tool call", async () => {
    const { session } = await atAsk("go", { scenario: delegating, extensions });
    await session.until({ ask: { toolCall: { name: "deploy" } } });
    const { ask, roster } = session.now();
    expect(roster.at(-1)).toMatchObject({ sessionId: ask.sessionId, depth: 2 });
    ask.respond(true);
    await session.until({ ask: undefined, running: false, notices: [] });
  });
});

test("a reader answers, and leaves the writer where it is", async () => {
  const { acp, session } = await atAsk("deploy", { scenario: basics });
  const reader = await openTab(acp).open(session.id);
  await reader.until({ ask: { status: "answerable", toolCall: { name: "deploy" } } });
  reader.now().ask.respond("allow");
  await reader.untilSaid("Deployed.");
  await session.until({ writer: true, ask: undefined });
  expect(reader.now().writer).toBe(false);
});

test("a value that cannot be sent becomes a notice, and the ask stays open", async () => {
  const { session, ask } = await atAsk("survey", {});
  ask.respond("not on offer");
  await session.until({ notices: [{ code: "invalid_params" }], ask: { status: "answerable" } });
  session.dismissNotice(session.now().notices[0].id);
  ask.respond(ask.options[0]);
  await session.until({ ask: { kind: "free_text", status: "answerable" } });
  session.now().ask.respond("x".repeat(2 ** 20));
  await session.until({ notices: [{ code: "too_large" }], ask: { status: "answerable" } });
  session.now().ask.respond("Short");
  await session.until({ ask: undefined, running: false });
});

test("deleting a session closes its ask", async () => {
  const { acp, session } = await atAsk("deploy", { scenario: basics });
  await acp.deleteSession(session.id);
  await session.until({
    phase: "not_found",
    ask: undefined,
    entryKeys: [],
    notices: [{ code: "session_deleted" }],
  });
});
