import { expect, test } from "vitest";
import { drained, latch, serve } from "./support/serve.js";

test("a claim that is fenced at once is told so after its response, not before", async () => {
  // How many turns of the microtask queue the rival is behind decides which frame is ready first.
  for (let lag = 0; lag < 40; lag++) {
    const { open, join, runtime, writerOf } = await serve();
    const { id } = await open();
    const client = await join(id);
    client.forget();
    const claimed = client.claim(id);
    for (let turn = 0; turn < lag; turn++) await Promise.resolve();
    const rival = await runtime.claimWriter(id);
    await claimed;
    await drained();
    const beliefs = client.frames.flatMap(({ result, params }) =>
      result ? true : (params?.update?.writer ?? []),
    );
    expect(beliefs.at(-1), `lag ${lag}`).toBe((await writerOf(id)).claimId !== rival.claimId);
  }
});

test("a Stop that lands just before a spawn is not logged as a failed turn", async () => {
  const spawning = latch();
  const { open, store, rested, events, logs } = await serve({
    async script(t) {
      await spawning.pass();
      await t.spawn("helper", "hi");
    },
  });
  const { client, id } = await open();
  await client.prompt(id, "go");
  await spawning.reached;
  // The turn hears of the cancel only by reading its tree.
  const news = latch();
  store.beforeRead = (operation) => operation === "readTree" && news.pass();
  client.cancel(id);
  await news.reached;
  spawning.open();
  await drained();
  news.open();
  expect(await rested(id)).toEqual([]);
  expect(await events(id, "turn_cancelled")).toHaveLength(1);
  expect(logs).toEqual([]);
});
