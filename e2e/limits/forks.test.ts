import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WRITE } from "../../dev-server/test/acp/support/wire-client.js";
import { hasPostgres, startPostgres } from "../../dev-server/test/cluster/support/index.js";
import { MB, startCapped } from "./capped-server.js";

/** With no flag for an agent, the CLI runs the demo. */
const DEMO = [];

const STORES = {
  sqlite: async () => undefined,
  memory: async () => "memory",
  ...(hasPostgres("forks on PostgreSQL") && {
    async postgres() {
      const postgres = await startPostgres();
      onTestFinished(() => postgres.close());
      return postgres.createDatabase();
    },
  }),
};

const PATIENTLY = { timeout: 300_000, interval: 200 };

/** As `client.request`, which would give up too soon on a busy machine. */
async function fork(client, params) {
  const id = randomUUID();
  client.methods.set(id, "session/fork");
  client.send({ jsonrpc: "2.0", id, method: "session/fork", params: { cwd: "/", ...params } });
  const { result, error } = await vi.waitUntil(() => client.frames.find((it) => it.id === id), {
    ...PATIENTLY,
    interval: 10,
  });
  expect(error).toBeUndefined();
  return result.sessionId;
}

/** Runs a turn whose chunks are sent to nobody, and opens its session again. */
async function turnUnseen(client, sessionId, words) {
  await client.prompt(sessionId, words);
  await vi.waitUntil(async () => {
    await client.request("session/close", { sessionId });
    await sleep(1000);
    client.forget();
    await client.resume(sessionId, WRITE);
    return (await client.update({ sessionUpdate: "state_update" })).stopReason === "end_turn";
  }, PATIENTLY);
}

/** Runs `work`, and counts the turns that another client completes before it ends. */
async function turnsDuring(server, work) {
  const { client, id } = await server.open();
  const state = { done: false };
  const working = work().finally(() => (state.done = true));
  let turns = -1;
  for (; !state.done; turns++) await client.turn(id, "stream 1");
  return { result: await working, turns };
}

describe.each(Object.keys(STORES))("on the %s store", (kind) => {
  test("16 forks at once of 20 prompts of 1 MB are made, while another client is served", async () => {
    const server = await startCapped({ store: await STORES[kind](), agent: DEMO });
    const { client, id } = await server.open();
    for (let n = 0; n < 20; n++) await client.turn(id, `stream 1 ${"x".repeat(MB - 1000)}`);

    const { result, turns } = await turnsDuring(server, () =>
      Promise.all(Array.from({ length: 16 }, () => fork(client, { sessionId: id }))),
    );
    expect(new Set(result).size).toBe(16);
    expect(turns).toBeGreaterThan(16);
  });

  test("a turn after 400,000 chunks is regenerated, while another client is served", async () => {
    const server = await startCapped({ store: await STORES[kind](), agent: DEMO });
    const { client, id } = await server.open();
    await turnUnseen(client, id, "stream 400000");
    client.forget();
    await client.turn(id, "stream 1");
    const [{ cursorId }] = client.ofKind("cursor_update");

    const params = {
      sessionId: id,
      cursorId,
      _meta: { "tantra-acp": { prompt: "same" } },
    };
    const { result, turns } = await turnsDuring(server, () => fork(client, params));
    const listed = (await client.request("session/list")).sessions;
    expect(listed.map(({ sessionId }) => sessionId)).toContain(result);
    // The memory store shares its events with the fork, and is done at once.
    if (kind !== "memory") expect(turns).toBeGreaterThan(2);
  });
});
