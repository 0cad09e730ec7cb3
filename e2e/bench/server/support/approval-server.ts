// `serveAcp` for a shop in which Ada asks for refunds, and a manager answers them.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { scenario } from "tantra-acp/server";
import { serveAcp, type ServedAcp } from "tantra-acp/server/node";
import { expose } from "./remote.js";

const AT_ONCE = 10;
const POLL_MS = 20;

const metadata = { owner: "ada", org: "acme" };
const tools = new EventEmitter();
let refunds = 0;

const agent = scenario(
  async (t) => {
    const run = (): void => void (refunds++, tools.emit("ran"));
    const refund = (_: unknown, sum: number) =>
      t.tool({ name: "refund", input: { sum }, approval: true, run });
    await Promise.all(Array.from({ length: Number(t.text) }, refund));
  },
  { durable: true, maxSteps: Infinity },
);

let acp: ServedAcp;

const api = expose(
  {
    /** Takes a SQLite file or a `postgres://` address, and returns the address of the socket. */
    async start(store: string) {
      const http = createServer();
      acp = await serveAcp(http, {
        agent,
        store,
        user: () => "max",
        shared: () => [{ org: "acme" }],
        policy: ({ operation }) => operation === "answer",
        allowMissingOrigin: true,
      });
      await once(http.listen(0, "127.0.0.1"), "listening");
      return `ws://127.0.0.1:${(http.address() as AddressInfo).port}/acp`;
    },
    addChat,
    /** Adds that many chats, with one ask each. */
    async addAskingChats(count: number) {
      for (let left = count; left > 0; left -= AT_ONCE)
        await Promise.all(Array.from({ length: Math.min(left, AT_ONCE) }, () => addChat(1)));
    },
    rest,
    stop: () => acp.close(),
    deleteChat: (id: string) => acp.runtime.delete(id),
    /** Resolves once that many tools have run. */
    async refunded(count: number) {
      // oxlint-disable-next-line no-unmodified-loop-condition
      while (refunds < count) await once(tools, "ran");
    },
  },
  () => acp.close(),
);

/** Returns the id of a new chat, once it has that many asks and does nothing but wait. */
async function addChat(asks: number): Promise<string> {
  const { runtime } = acp;
  const { id } = await runtime.create({ agent: "assistant", metadata });
  if (asks === 0) return id;
  await runtime.post(id, { text: `${asks}`, submittedBy: "ada" });
  while ((await runtime.header(id))!.pendingAsks.length < asks) await sleep(POLL_MS);
  await rest(id);
  return id;
}

async function rest(id: string): Promise<void> {
  for (;;) {
    const { turn } = (await acp.runtime.header(id))!;
    if (!turn || turn.durable?.state === "waiting") return;
    await sleep(POLL_MS);
  }
}

export type ApprovalServer = typeof api;
