// A server on SQLite whose every session waits for an approval.
import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { Runtime, scenario } from "tantra-acp/server";
import { SqliteStore } from "tantra-acp/server/node";
import { heapUsed } from "../../harness/index.js";
import { expose } from "./remote.js";

const agent = scenario(
  async (t) => {
    await t.say("This needs your approval.", { pace: 0 });
    await t.tool({ name: "refund", input: { sum: 50 }, approval: true, result: "sent" });
  },
  { durable: true },
);

let store: SqliteStore;
let runtime: Runtime;

async function until(sessionId: string, wanted: "waiting" | "idle"): Promise<void> {
  for (;;) {
    const { turn, status } = (await runtime.header(sessionId))!;
    if ((turn?.durable?.state ?? status) === wanted) return;
    await setImmediate();
  }
}

async function stop(): Promise<void> {
  await runtime.close();
  await store.close();
}

const api = expose({
  /** Returns how long it took to open the store, start, and finish what the start set off. */
  async start(file: string) {
    const began = performance.now();
    store = await SqliteStore.open(file);
    runtime = new Runtime({ store, agents: { agent } });
    await runtime.start();
    await setImmediate();
    return performance.now() - began;
  },
  async addWaiting(count: number) {
    for (let made = 0; made < count; made++) {
      const { id } = await runtime.create({ agent: "agent" });
      await runtime.post(id, { text: "Refund me" });
      await until(id, "waiting");
    }
  },
  /** Allows the newest approval, and returns how its turn ended. */
  async allowNewest() {
    const [{ id: sessionId, pendingAsks }] = (await runtime.listRoots({ limit: 1 })) as [
      NonNullable<Awaited<ReturnType<Runtime["header"]>>>,
    ];
    const answer = { commandId: randomUUID(), sessionId, askId: pendingAsks[0]!.askId };
    const response = { kind: "approval", allow: true } as const;
    await runtime.answer(await runtime.claimWriter(sessionId), { ...answer, response });
    await until(sessionId, "idle");
    return (await runtime.header(sessionId))?.lastTurn?.type;
  },
  heapUsed,
  stop,
});

export type WaitingServer = typeof api;
