import { randomUUID } from "node:crypto";
import { describe, expect, test, vi } from "vitest";
import { failing, holds } from "./support/flaky-store.js";
import { drained, serve, standardScript, UNAVAILABLE, WRITER_REQUIRED } from "./support/serve.js";
import { cursorOf, select, START, tantra, WRITE } from "./support/wire-client.js";

const reasons = (client) => client.ofKind("_tantra_writer").map(({ reason }) => reason);

describe("while the store is unavailable", () => {
  test("a prompt is tried four times", async () => {
    const { open, store, events } = await serve();
    const { client, id } = await open();
    store.beforeCommit = failing(4, holds("input_queued"));
    await expect(client.prompt(id, "lost")).rejects.toEqual(UNAVAILABLE);
    expect(store.beforeCommit.tries).toBe(4);
    store.beforeCommit = failing(3, holds("input_queued"));
    await client.turn(id, "kept");
    expect(await events(id, "input_queued")).toMatchObject([{ input: { text: "kept" } }]);
  });

  test("a prompt whose commit landed but seemed to fail runs once", async () => {
    const { open, store, rested, events } = await serve();
    const { client, id } = await open("plain");
    store.afterCommit = failing(1, holds("input_queued"));
    const { messageId } = await client.prompt(id, "hi");
    await rested(id);
    expect(await events(id, "turn_started")).toMatchObject([{ turnId: messageId }]);
  });

  test("a cancel is tried four times, and then becomes a notice", async () => {
    const { open, store } = await serve();
    const { client, id } = await open();
    store.beforeCommit = failing(4);
    client.cancel(id);
    expect(await client.update({})).toEqual({
      sessionUpdate: "_tantra_notice",
      level: "warning",
      code: "unavailable",
      message: "Service unavailable",
    });
    expect(store.beforeCommit.tries).toBe(4);
  });

  test("every other method says so", async () => {
    const { open, join, store } = await serve({ models: ["a"] });
    const { id } = await open();
    const client = await join(id);
    store.beforeRead = store.beforeCommit = failing(Infinity);
    const requests = [
      client.newSession(),
      client.request("session/list"),
      client.resume(id),
      client.claim(id),
      client.setModel(id, "a"),
      client.request("session/delete", { sessionId: id }),
    ];
    for (const outcome of await Promise.allSettled(requests))
      expect(outcome.reason).toEqual(UNAVAILABLE);
  });

  test.each(["readTree", "readEvents"])(
    "a stream outlasts a failing %s with nothing lost or doubled, but its writer is lost",
    async (read) => {
      const { open, join, store, gate } = await serve();
      const { client, id } = await open();
      await client.prompt(id, "hold");
      await gate().reached;
      store.beforeRead = failing(2, (operation) => operation === read);
      gate().open();
      await client.update({ stopReason: "end_turn" });
      expect(client.ofKind("_tantra_writer")).toEqual([
        { sessionUpdate: "_tantra_writer", writer: false, reason: "lost" },
      ]);
      expect(client.updates().filter(cursorOf)).toEqual(
        (await join(id, { replayFrom: START })).updates().filter(cursorOf),
      );

      await expect(client.prompt(id, "hi")).rejects.toEqual(WRITER_REQUIRED);
      await client.claim(id);
      await client.turn(id, "hi");
    },
  );

  test("an answer that cannot be stored loses the writer, so that a claim asks again", async () => {
    const { open, store } = await serve();
    const { client, id } = await open();
    await client.prompt(id, "deploy");
    store.beforeCommit = failing(4, holds("ask_answered"));
    client.respond(await client.approval(), select("allow"));
    await client.update({ reason: "lost" });
    await client.claim(id);
    client.respond(await client.approval(), select("allow"));
    await client.update({ status: "completed" });
  });
});

test("any other failure of a stream closes the connection", async () => {
  const { open, store, runtime, writerOf } = await serve();
  const { client, id } = await open();
  store.beforeRead = failing(1, (operation) => operation === "readTree", new Error("disk"));
  await runtime.patchHeader(id, { title: "x" });
  expect(await client.closed()).toBe("aborted");
  await drained();
  expect(await writerOf(id)).toBeNull();
});

test("closing the Runtime closes every connection, and later ones too", async () => {
  const { open, connect, attach, runtime, logs } = await serve();
  const clients = [(await open()).client, await connect()];
  await runtime.close();
  for (const client of [...clients, attach()]) expect(await client.closed()).toBe("aborted");
  expect(logs).toEqual([]);
});

describe("two Runtimes over one store", () => {
  async function pair(options = {}) {
    const first = await serve(options);
    return [first, await serve({ ...options, store: first.store })];
  }

  test("stream the same turn, which runs once", async () => {
    const script = vi.fn(standardScript);
    const [first, second] = await pair({ script });
    const { client, id } = await first.open();
    const other = await second.join(id);
    await client.turn(id, "hi");
    await other.update({ stopReason: "end_turn" });
    expect(other.updates().filter(cursorOf)).toEqual(client.updates().filter(cursorOf));
    expect(script).toHaveBeenCalledOnce();
  });

  test("share the writer, its asks and its command ids", async () => {
    const [first, second] = await pair();
    const { client, id } = await first.open();
    const command = tantra({ commandId: randomUUID() });
    await client.prompt(id, "deploy", command);
    await client.approval();
    const other = await second.join(id, WRITE);
    await client.frame({ method: "$/cancel_request" });
    expect(reasons(client)).toEqual(["replaced"]);
    await other.prompt(id, "deploy", command);
    other.respond(await other.approval(), select("allow"));
    await second.rested(id);
    expect(client.ofKind("user_message")).toHaveLength(1);
    await client.update({ status: "completed" });
  });

  test("pass on a cancel, a change of model and a deletion", async () => {
    const [first, second] = await pair({ models: ["a", "b"] });
    const { client, id } = await first.open();
    await client.prompt(id, "hold");
    await client.update({ state: "running" });
    const other = await second.join(id, WRITE);
    other.cancel(id);
    await client.update({ stopReason: "cancelled" });
    await other.setModel(id, "b");
    await client.update({ configOptions: [{ currentValue: "b" }] });
    await other.request("session/delete", { sessionId: id });
    await client.update({ code: "session_deleted" });
  });

  test("when the one that runs a turn closes, the other's clients see it interrupted", async () => {
    const first = await serve();
    const { client, id } = await first.open();
    await client.prompt(id, "deploy");
    await client.approval();
    const other = await (await serve({ store: first.store })).join(id, WRITE);
    await other.approval();
    await first.runtime.close();
    await other.update({ stopReason: "_tantra_interrupted" });
    await other.frame({ method: "$/cancel_request" });
    await other.turn(id, "hi");
  });
});
