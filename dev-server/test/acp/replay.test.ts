import { describe, expect, test, vi } from "vitest";
import { CANCELLED, drained, invalid, latch, NOT_FOUND, serve } from "./support/serve.js";
import { after, cursorOf, START, tantra, text, WRITE } from "./support/wire-client.js";

const cursored = (client) => client.updates().filter(cursorOf);

async function chatted(options?) {
  const served = await serve(options);
  const { client, id } = await served.open();
  await client.turn(id, "hi");
  return { ...served, client, id };
}

describe("for a profile client", () => {
  test.each([undefined, null])(
    "replayFrom %s replays nothing, and the snapshot repeats the last state",
    async (replayFrom) => {
      const { id, join } = await chatted();
      const late = await join(id, { replayFrom });
      expect(late.outline).toEqual([
        "result",
        "session_info_update",
        "state_update",
        "_tantra_queue_update",
      ]);
      expect(late.ofKind("state_update")).toEqual([
        { sessionUpdate: "state_update", state: "idle", stopReason: "end_turn" },
      ]);
    },
  );

  test("the order is replay, response, snapshot, mirror, writer, asks", async () => {
    const { client, id, join, rested } = await chatted();
    await client.prompt(id, "spawn hi");
    await rested(id);
    await client.prompt(id, "deploy");
    const { askId } = (await client.approval()).params._meta.tantra;
    const late = await join(id, { replayFrom: START, ...WRITE });
    expect(late.updates().slice(0, cursored(client).length)).toEqual(cursored(client));
    expect(late.outline.slice(cursored(client).length)).toEqual([
      "result",
      "session_info_update",
      "state_update",
      "_tantra_queue_update",
      "subagent_update",
      "_tantra_writer",
      "session/request_permission",
    ]);
    expect(late.ofKind("state_update").at(-1)).toEqual({
      sessionUpdate: "state_update",
      state: "requires_action",
      ...tantra({ ask: { askId, state: "pending" } }),
    });
  });

  test("a cursor is exclusive, can fall inside an event, and is compared as numbers", async () => {
    const { client, id, join } = await chatted();
    await client.turn(id, "again");
    const replay = async (cursor) =>
      cursored(await join(id, { replayFrom: after(cursor) })).map(cursorOf);
    expect((await replay("3.0")).slice(0, 2)).toEqual(["3.1", "4.0"]);
    expect(await replay("9.7")).toEqual(["10.0", "11.0", "12.0", "13.0"]);
    expect(await replay("13.0")).toEqual([]);
    expect(await replay("0.0")).toEqual(cursored(client).map(cursorOf));
  });

  test.each([
    { type: "end" },
    {},
    ...["3", "03.0", "3.-1", "3.0\n", "a.b", 3.1, undefined].map(after),
  ])("replayFrom %j is unsupported", async (replayFrom) => {
    const { client, id } = await chatted();
    await expect(client.resume(id, { replayFrom })).rejects.toEqual(
      invalid("Unsupported replayFrom"),
    );
  });

  test.each(["8.0", `${"9".repeat(400)}.0`])(
    "a cursor beyond the end is refused",
    async (cursor) => {
      const { client, id } = await chatted();
      await expect(client.resume(id, { replayFrom: after(cursor) })).rejects.toEqual(
        invalid("Cursor beyond the end of the session"),
      );
    },
  );

  test("a resume reads what it sends, not the whole journal", async () => {
    const { client, id, join, store } = await chatted({
      script: (t) => t.say(Array(2000).fill("x")),
    });
    const reads = vi.spyOn(store, "readEvents");
    await join(id, { replayFrom: after(cursorOf(cursored(client).at(-3))) });
    const events = await Promise.all(reads.mock.results.map(({ value }) => value));
    expect(events.flat().length).toBeLessThan(10);
  });

  test("what is written during a replay follows the snapshot, once", async () => {
    const { client, id, connect } = await chatted();
    const late = await connect();
    const slow = latch();
    late.backlog = slow.pass();
    const resuming = late.resume(id, { replayFrom: START });
    await late.update({ sessionUpdate: "user_message" });
    await client.turn(id, "meanwhile");
    slow.open();
    await resuming;
    await drained();
    expect(cursored(late)).toEqual(cursored(client));
    expect(late.outline.lastIndexOf("user_message")).toBeGreaterThan(
      late.outline.indexOf("session_info_update"),
    );
  });

  test("a cancelled replay stops, and leaves the session closed", async () => {
    const { id, connect } = await chatted({ script: (t) => t.say(Array(2000).fill("x")) });
    const late = await connect();
    const slow = latch();
    late.backlog = slow.pass();
    const resuming = late.resume(id, { replayFrom: START });
    await late.update({ sessionUpdate: "user_message" });
    resuming.cancel();
    await expect(resuming).rejects.toEqual(CANCELLED);
    late.forget();
    slow.open();
    await expect(late.request("session/close", { sessionId: id })).rejects.toEqual(NOT_FOUND);
    await drained();
    expect(late.updates()).toEqual([]);
  });
});

describe("for a plain client", () => {
  test("deltas become upserts, only the last usage is sent, and the state precedes the response", async () => {
    const { id, join } = await chatted({
      async script(t) {
        await t.usage({ used: 1, size: 9 });
        await t.think("Let me see.");
        await t.say("Here it is.");
        await t.usage({ used: 2, size: 9 });
      },
    });
    const late = await join(id, { replayFrom: START }, "plain");
    expect(late.outline).toEqual([
      "user_message",
      "state_update",
      "agent_thought",
      "agent_message",
      "state_update",
      "usage_update",
      "replay_complete",
      "state_update",
      "result",
      "session_info_update",
      "state_update",
    ]);
    expect(late.ofKind("usage_update")[0].used).toBe(2);
  });

  test("a message that is still streaming is replayed as far as it got, and goes on live", async () => {
    const { open, join, gate } = await serve({
      async script(t) {
        await t.say("One two ");
        await t.gate("hold");
        await t.say("three");
      },
    });
    const { client, id } = await open();
    await client.prompt(id, "hi");
    await gate().reached;
    const late = await join(id, { replayFrom: START }, "plain");
    gate().open();
    await late.update({ stopReason: "end_turn" });
    expect(
      late
        .updates()
        .filter(({ sessionUpdate }) => sessionUpdate.startsWith("agent_"))
        .map(({ content }) => content),
    ).toEqual([[text("One two ")], text("three"), [text("One two three")]]);
  });

  test("without a replay there is no replay_complete", async () => {
    const { id, join } = await chatted();
    expect((await join(id, {}, "plain")).outline).toEqual([
      "state_update",
      "result",
      "session_info_update",
      "state_update",
    ]);
  });

  test("a cursor is refused", async () => {
    const { id, join } = await chatted();
    await expect(join(id, { replayFrom: after("3.0") }, "plain")).rejects.toEqual(
      invalid("Unsupported replayFrom"),
    );
  });
});

test("a client that is behind is sent one small burst, holds nobody up, and then catches up", async () => {
  const { open, join } = await serve({ script: (t) => t.say(Array(300).fill("x".repeat(10_000))) });
  const { client, id } = await open();
  await client.turn(id, "hi");
  const behind = await join(id);
  const slow = latch();
  behind.backlog = slow.pass();
  const resuming = behind.resume(id, { replayFrom: START });
  await client.turn(id, "more");
  expect(JSON.stringify(behind.frames).length).toBeLessThan(100_000);
  slow.open();
  await resuming;
  await behind.update(cursored(client).at(-1));
  expect(cursored(behind).map(cursorOf)).toEqual(cursored(client).map(cursorOf));
});
