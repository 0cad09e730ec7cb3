import { replay, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { goOffline, goOnline, openTab, openTappedTab } from "../support/tabs.js";
import { promptsIn, said, startServer } from "../support/tabs.js";

const painter = scenario(
  async (t) => {
    await t.plan([{ content: "Paint", status: "in_progress" }]);
    await t.say(`<${t.text}>`);
    if (t.text === "ask") await t.tool({ name: "buy", approval: true });
    if (t.turn > 1) return;
    await t.say(`[${(await t.waitForSteer()).text}]`);
    await t.gate("end");
  },
  { steerable: true },
);

async function start(first = "go", options = {}) {
  const acp = await startServer({ scenario: painter, ...options });
  const tab = openTab(acp);
  const session = await tab.open();
  session.send(first);
  await session.untilSaid(`<${first}>`);
  return { acp, tab, session };
}

async function steered(first?, options?) {
  const started = await start(first, options);
  if (first === "ask") await started.session.until({ ask: { status: "answerable" } });
  started.session.send("red", { steer: true });
  await started.acp.reached("end");
  await started.acp.release("end");
  await started.session.until({ running: false });
  return started;
}

test("a prompt whose response is lost is heard once, and the plan goes on", async () => {
  const { acp, session } = await start();
  await acp.loseResponse("session/prompt");
  session.send("red", { steer: true });
  await session.untilSaid("<go>[red]");
  await session.until({ steerable: true, running: true, queue: [], outbox: [] });
  expect(promptsIn(session.now())).toEqual(["go", "red"]);
  expect(session.now().plan).toMatchObject([{ status: "in_progress" }]);
});

test("Send now waits through an outage and a reload, and Stop then ends the turn", async () => {
  const { acp, tab, session } = await start();
  const commandId = session.send("red");
  await session.until({ queue: [{ commandId }] });
  await goOffline(acp, tab);
  await session.steer(commandId);
  await session.until({ pending: [{ kind: "steer", promptId: commandId, status: "held" }] });
  const reloaded = tab.reload();
  await acp.acceptConnections();
  const again = await reloaded.open(session.id);
  await again.untilSaid("<go>[red]");
  again.cancel();
  await again.until({ running: false, pending: [], state: { stopReason: "cancelled" } });
});

test("Send now outlives a reconnect that tells the queue before it tells of steering", async () => {
  const acp = await startServer({ scenario: painter });
  const tab = openTappedTab(acp);
  const session = await tab.open();
  session.send("go");
  const commandId = session.send("red");
  await session.untilSaid("<go>");
  await session.until({ queue: [{ commandId }] });
  await goOffline(acp, tab);
  await session.steer(commandId);
  tab.tap.mute = ({ params }) => params?.update?.sessionUpdate === "_tantra_acp_steerable";
  await goOnline(acp, tab);
  await session.untilSaid("<go>[red]");
});

test("without the extensions there is no steering, and the prompt queues", async () => {
  const { session } = await start("go", { extensions: false });
  const commandId = session.send("red", { steer: true });
  await session.until({ queue: [{ commandId }] });
  await session.steer(commandId);
  await session.until({ steerable: false, queue: [{ commandId }], pending: [], notices: [] });
});

test("regenerate runs the steering prompt again, after what came before it", async () => {
  const { tab, session } = await steered();
  const again = await tab.open(await session.regenerate());
  await again.untilSaid("<go><red>");
  expect(again.now().entries.map(({ kind }) => kind)).toEqual(["user", "agent", "user", "agent"]);
});

test("pages of one entry add up to the same transcript", async () => {
  const { acp, session } = await steered("ask", { pageEntries: 1 });
  const paged = await openTab(acp, { history: "recent" }).open(session.id);
  expect(paged.now().hasEarlier).toBe(true);
  while (paged.now().hasEarlier) await paged.loadEarlier();
  expect(paged.now().entries).toEqual(session.now().entries);
});

test("a recording plays the steered turn, and can be steered at the same ask", async () => {
  const { acp, session } = await steered("ask");
  const player = await startServer({ scenario: replay(JSON.stringify(await acp.record())) });
  const played = await openTab(player).open();
  played.send("ask");
  await played.until({ ask: { status: "answerable" }, steerable: true });
  played.send("red", { steer: true });
  await played.untilSaid(said(session.now()));
  expect([promptsIn(played.now()), played.now().notices]).toEqual([["ask", "red"], []]);
});
