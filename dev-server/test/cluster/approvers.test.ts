import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { Runtime } from "tantra-acp/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { openStore } from "../../src/serve/open-store.js";
import { CAPABILITIES, select, WireClient } from "../acp/support/wire-client.js";
import { closing, usePostgres } from "../journal/fixtures.js";
import { addWorker, LONG_LEASE, openTab } from "./harness.js";
import { hasPostgres } from "./support/index.js";

const SCENARIO = join(import.meta.dirname, "refunds-scenario.ts");
const [CHATS, ASKS_EACH] = [4, 10];

async function openInbox(worker) {
  const socket = new WebSocket(worker.url);
  const client = new WireClient(
    (frame) => socket.send(frame),
    () => socket.close(),
  );
  await once(
    socket.on("message", (data: Buffer) => client.receive(data.toString())),
    "open",
  );
  await client.initialize(CAPABILITIES.extended);
  await client.request("_tantra_acp/inbox/watch", { limit: 5 });
  return {
    count: () => client.frames.findLast(({ params }) => params?.askIds).params.count,
    async answer({ sessionId, askId }, allow) {
      const result = select(allow ? "allow" : "deny");
      const answer = { sessionId, askId, result, commandId: randomUUID() };
      return (await client.request("_tantra_acp/ask/answer", answer)).counted;
    },
  };
}

/** A process that runs no agent, such as the one behind a link in a mail. */
async function openBackend(address) {
  const runtime = new Runtime({ store: closing(await openStore(address)), agents: {} });
  await runtime.start();
  onTestFinished(() => runtime.close());
  return { runtime, answer: ({ askId }, allow) => runtime.answerAsk(askId, allow) };
}

describe.skipIf(!hasPostgres("the tests of approvers"))("on two workers", () => {
  const postgres = usePostgres();

  test("inboxes and backends answer every ask at once, and one counts", async () => {
    const store = await postgres().createDatabase();
    const workers = await Promise.all([0, 1].map(() => addWorker(store, LONG_LEASE, SCENARIO)));
    const inboxes = await Promise.all(workers.map(openInbox));
    const backends = [await openBackend(store), await openBackend(store)];
    const tabs = [];
    while (tabs.length < CHATS) tabs.push(await openTab(workers[tabs.length % 2]));
    for (const tab of tabs) await tab.send(`${ASKS_EACH}`);
    for (const { count } of inboxes) await expect.poll(count).toBe(CHATS * ASKS_EACH);

    const allowed = new Map(tabs.map(({ id }) => [id, 0]));
    const race = async (ask, nth) => {
      // Each says yes to every other ask, so that the outcome shows whose answer counted.
      const allows = (index) => (nth + index) % 2 === 0;
      const answers = [...inboxes, ...backends].map((each, index) =>
        each.answer(ask, allows(index)),
      );
      const counted = await Promise.all(answers);
      expect(counted.filter(Boolean)).toHaveLength(1);
      if (allows(counted.indexOf(true))) allowed.set(ask.rootId, allowed.get(ask.rootId) + 1);
    };
    await Promise.all((await backends[0].runtime.asks()).map(race));

    for (const tab of tabs) {
      await tab.settlesOn(`agent: ${allowed.get(tab.id)} refunded`);
      expect(tab.client.state.sessions[tab.id].writer).toBe(true);
    }
    const effects = () => workers.flatMap((worker) => worker.effects);
    await expect.poll(effects).toHaveLength([...allowed.values()].reduce((a, b) => a + b));
    expect(new Set(effects()).size).toBe(effects().length);
    for (const { count } of inboxes) await expect.poll(count).toBe(0);
  }, 120_000);
});
