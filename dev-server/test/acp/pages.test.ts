import { expect, test, vi } from "vitest";
import { drained, latch, serve } from "./support/serve.js";
import { cursorOf, START } from "./support/wire-client.js";

const cursored = (client) => client.updates().filter(cursorOf);

test("a stalled replay of large events holds few of them, and then sends them all", async () => {
  const result = "x".repeat(100_000);
  const { open, connect, store } = await serve({
    async script(t) {
      await t.tools(Array(40).fill({ name: "read", result }));
    },
  });
  const { client, id } = await open();
  await client.turn(id, "go");

  const late = await connect();
  const reads = vi.spyOn(store, "readEvents");
  const slow = latch();
  late.backlog = slow.pass();
  const resuming = late.resume(id, { replayFrom: START });
  await late.update({ sessionUpdate: "user_message" });
  const held = await Promise.all(reads.mock.results.map(({ value }) => value));
  expect(JSON.stringify(held).length).toBeLessThan(4 * result.length);

  slow.open();
  await resuming;
  await drained();
  expect(cursored(late)).toEqual(cursored(client));
  expect(cursored(late).filter(({ status }) => status === "completed")).toHaveLength(40);
});

test("chunks keep their kind, their message and any text", async () => {
  const texts = ['""', '"}}}}', "\\", "\0\n\u2028", "\ud800", "😀"];
  const { open } = await serve({
    async script(t) {
      await t.think(texts);
      await t.say(texts);
      await t.endMessage();
      await t.say(texts);
    },
  });
  const { client, id } = await open();
  await client.turn(id, "go");

  const wholes = [...client.ofKind("agent_thought"), ...client.ofKind("agent_message")];
  expect(wholes).toHaveLength(3);
  expect(client.updates().filter(({ sessionUpdate }) => sessionUpdate.endsWith("_chunk"))).toEqual(
    wholes.flatMap(({ sessionUpdate, messageId }) =>
      texts.map((text) => ({
        sessionUpdate: `${sessionUpdate}_chunk`,
        messageId,
        content: { type: "text", text },
        _meta: { tantra: { cursor: expect.stringMatching(/^\d+\.0$/) } },
      })),
    ),
  );
});
