import { expect, onTestFinished, test, vi } from "vitest";
import { FlakyStore } from "./support/flaky-store.js";
import { drained, serve } from "./support/serve.js";

const SWEEP_MS = 5000;

const heldAsTold = (client) => client.ofKind("_tantra_acp_writer").map(({ held }) => held);

/** Two workers, and two sessions whose writers are on the first. */
async function setUp() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const store = new FlakyStore();
  const [doomed, survivor] = [await serve({ store }), await serve({ store })];
  const writers = [await doomed.open(), await doomed.open()];
  const { workerId } = await doomed.writerOf(writers[0].id);
  return {
    writers,
    survivor,
    read: (id) => survivor.join(id, {}, "extended"),
    /** Its lease ends, and it releases nothing. */
    kill: async () => {
      await store.retire(workerId);
      vi.spyOn(doomed.runtime, "releaseWriter").mockResolvedValue();
    },
  };
}

async function sweep() {
  await vi.advanceTimersByTimeAsync(SWEEP_MS);
  await drained();
}

test("readers hear that the writer is free once its worker is dead, and no sooner", async () => {
  const { writers, read, kill } = await setUp();
  const readers = await Promise.all(writers.map(({ id }) => read(id)));
  await sweep();
  for (const reader of readers) expect(heldAsTold(reader)).toEqual([true]);
  await kill();
  await sweep();
  for (const reader of readers) expect(heldAsTold(reader)).toEqual([true, false]);
});

test("a reader that comes after the death does not wait for a sweep", async () => {
  const { writers, read, kill } = await setUp();
  await kill();
  for (const { id } of writers) expect(heldAsTold(await read(id)).at(-1)).toBe(false);
});

test("a worker that was only paused does not tell its client of a rival", async () => {
  const { writers, survivor, read, kill } = await setUp();
  const [{ client, id }] = writers;
  await kill();
  await read(id);
  expect(await survivor.writerOf(id)).toBeNull();
  await sweep();
  expect(client.ofKind("_tantra_writer")).toMatchObject([{ writer: false, reason: "lost" }]);
});
