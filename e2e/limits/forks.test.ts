import { describe, expect, onTestFinished, test } from "vitest";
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

    const fork = () => client.request("session/fork", { sessionId: id, cwd: "/" });
    const { result, turns } = await turnsDuring(server, () =>
      Promise.all(Array.from({ length: 16 }, fork)),
    );
    expect(new Set(result.map(({ sessionId }) => sessionId)).size).toBe(16);
    expect(turns).toBeGreaterThan(16);
  });

  test("a turn after 400,000 chunks is regenerated, while another client is served", async () => {
    const server = await startCapped({ store: await STORES[kind](), agent: DEMO });
    const { client, id } = await server.open();
    await client.turn(id, "stream 400000");
    client.forget();
    await client.turn(id, "stream 1");
    const [{ cursorId }] = client.ofKind("cursor_update");

    const params = {
      sessionId: id,
      cwd: "/",
      cursorId,
      _meta: { "tantra-acp": { prompt: "same" } },
    };
    const { result, turns } = await turnsDuring(server, () =>
      client.request("session/fork", params),
    );
    expect(result.sessionId).toBeDefined();
    // The memory store shares its events with the fork, and is done at once.
    if (kind !== "memory") expect(turns).toBeGreaterThan(2);
  });
});
