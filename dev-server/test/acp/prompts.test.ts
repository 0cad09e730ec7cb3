import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { coded, drained, invalid, latch, notFound, serve, UNKNOWN } from "./support/serve.js";
import { START, tantra, text, WRITE } from "./support/wire-client.js";

const CONFLICT = coded(-32602, "Command conflict", "command_conflict");
const queues = (client) =>
  client
    .ofKind("_tantra_queue_update")
    .map(({ entries }) => entries.map(({ content }) => content[0].text));

test("a prompt is answered once it is stored, and its message waits for its turn", async () => {
  const { open, gate } = await serve();
  const { client, id } = await open("plain");
  await client.prompt(id, "hold");
  await gate().reached;
  const { messageId } = await client.prompt(id, "next");
  await drained();
  expect(client.ofKind("user_message")).toHaveLength(1);
  gate().open();
  expect(await client.update({ messageId })).toEqual({
    sessionUpdate: "user_message",
    messageId,
    content: [text("next")],
  });
});

test("prompts keep their order, however slow a hook is for the first", async () => {
  const slow = latch();
  const { open, rested } = await serve({
    encodePrompt: async (_auth, [block]) => (
      block.text === "first" && (await slow.pass()),
      block.text
    ),
  });
  const { client, id } = await open();
  const both = [client.prompt(id, "first"), client.prompt(id, "second")];
  await drained();
  slow.open();
  await Promise.all(both);
  await rested(id);
  expect(client.ofKind("user_message").map(({ content }) => content[0].text)).toEqual([
    "first",
    "second",
  ]);
});

test("a session that exists but is not open here takes no prompt and no cancel", async () => {
  const { open, connect, events } = await serve();
  const { id } = await open();
  const stranger = await connect("plain");
  stranger.cancel(id);
  await expect(stranger.prompt(id, "hi")).rejects.toEqual(notFound(id));
  expect(await events(id, "cancellation_requested")).toEqual([]);
});

describe("command ids", () => {
  test("a retry on a new connection gets the same message id, and runs once", async () => {
    const { open, join, rested, events } = await serve();
    const { client, id } = await open();
    const commandId = randomUUID();
    expect(await client.turn(id, "hi", tantra({ commandId }))).toBe(commandId);
    client.close();
    expect(await (await join(id, WRITE)).prompt(id, "hi", tantra({ commandId }))).toEqual({
      messageId: commandId,
    });
    await rested(id);
    expect(await events(id, "turn_started")).toHaveLength(1);
  });

  test("other text, another user or another kind of command conflicts", async () => {
    const { open, join } = await serve();
    const { client, id } = await open();
    const command = tantra({ commandId: randomUUID() });
    await client.turn(id, "hi", command);
    await expect(client.prompt(id, "other", command)).rejects.toEqual(CONFLICT);
    client.cancel(id, command);
    expect(await client.update({ sessionUpdate: "_tantra_notice" })).toEqual({
      sessionUpdate: "_tantra_notice",
      level: "warning",
      code: "command_conflict",
      message: "Command conflict",
    });
    const bob = await join(id, WRITE, "profile", { principal: "bob", submittedBy: "bob" });
    await expect(bob.prompt(id, "hi", command)).rejects.toEqual(CONFLICT);
  });

  test.each(["x", 5, "AAAAAAAA-1111-4111-8111-111111111111", UNKNOWN.replaceAll("-", "")])(
    "%j fails a prompt, and is only logged for a cancel",
    async (commandId) => {
      const { open, logs, events } = await serve();
      const { client, id } = await open();
      client.cancel(id, tantra({ commandId }));
      await expect(client.prompt(id, "hi", tantra({ commandId }))).rejects.toEqual(
        invalid("Invalid commandId"),
      );
      expect([client.updates(), await events(id, "cancellation_requested")]).toEqual([[], []]);
      expect(logs).toEqual([expect.stringContaining("invalid commandId")]);
    },
  );

  test("a repeated cancel spares the turn that has started since", async () => {
    const { open, gate } = await serve();
    const { client, id } = await open();
    const command = tantra({ commandId: randomUUID() });
    client.cancel(id, command);
    await client.prompt(id, "hold");
    client.cancel(id, command);
    await drained();
    gate().open();
    expect((await client.update({ state: "idle" })).stopReason).toBe("end_turn");
  });

  test("a plain client's are ignored", async () => {
    const { client, id } = await (await serve()).open("plain");
    await client.turn(id, "hi", tantra({ commandId: "x" }));
    expect(await client.turn(id, "hi", tantra({ commandId: UNKNOWN }))).not.toBe(UNKNOWN);
  });
});

describe("idempotencyKey", () => {
  test("makes a retry a duplicate, across connections and within one session", async () => {
    const { open, join, rested, events } = await serve();
    const [first, second] = [await open("plain"), await open("plain")];
    const key = { idempotencyKey: "Key" };
    const messageId = await first.client.turn(first.id, "hi", key);
    const again = await join(first.id, {}, "plain");
    expect(await again.prompt(first.id, "hi", key)).toEqual({ messageId });
    await expect(again.prompt(first.id, "other", key)).rejects.toEqual(CONFLICT);
    await again.prompt(first.id, "hi", { idempotencyKey: "key" });
    expect(await second.client.turn(second.id, "hi", key)).not.toBe(messageId);
    await rested(first.id);
    expect(await events(first.id, "turn_started")).toHaveLength(2);
  });

  test("has 1 to 255 characters", async () => {
    const { client, id } = await (await serve()).open("plain");
    for (const idempotencyKey of ["", "x".repeat(256), 5])
      await expect(client.prompt(id, "hi", { idempotencyKey })).rejects.toEqual(invalid());
    for (const idempotencyKey of [null, "\n", "😀".repeat(255)])
      await client.prompt(id, "hi", { idempotencyKey });
  });
});

describe("the queue", () => {
  test("is sent whole on each change and in the snapshot, with no cursor", async () => {
    const { open, join, gate, rested } = await serve();
    const { client, id } = await open("profile", { principal: 1, submittedBy: "ada" });
    await client.prompt(id, "hold");
    await gate().reached;
    const { messageId } = await client.prompt(id, "a");
    const late = await join(id, { replayFrom: START });
    expect(late.ofKind("_tantra_queue_update")).toEqual([
      {
        sessionUpdate: "_tantra_queue_update",
        entries: [{ commandId: messageId, content: [text("a")], submittedBy: "ada" }],
      },
    ]);
    await client.prompt(id, "b");
    gate().open();
    await rested(id);
    expect(queues(client)).toEqual([["hold"], [], ["a"], ["a", "b"], ["b"], []]);
    expect(queues(late)).toEqual(queues(client).slice(2));
  });

  test("holds no input of a child's", async () => {
    const { open, rested } = await serve();
    const { client, id } = await open();
    await client.prompt(id, "spawn finish");
    await rested(id);
    expect(queues(client)).toEqual([["spawn finish"], []]);
  });

  test("refuses the prompt that would overfill it", async () => {
    const { open, gate } = await serve({
      encodePrompt: (_auth, [block]) => block.text.padEnd(block.size),
    });
    const { client, id } = await open("plain");
    await client.prompt(id, "hold");
    await gate().reached;
    const prompt = [{ ...text("x"), size: 9 * 1024 * 1024 }];
    await client.prompt(id, "", { prompt });
    await expect(client.prompt(id, "", { prompt })).rejects.toEqual(invalid());
  });
});

test("a cancel stops the whole tree, empties the queue and starts no turn", async () => {
  const { open, gate, rested, events } = await serve();
  const { client, id } = await open();
  await client.turn(id, "spawn hold");
  await gate().reached;
  await client.prompt(id, "deploy");
  await client.approval();
  await client.prompt(id, "queued");
  client.cancel(id);
  await rested(id);
  expect(client.ofKind("state_update").at(-1)).toMatchObject({
    state: "idle",
    stopReason: "cancelled",
  });
  expect(client.ofKind("subagent_update").at(-1).state).toEqual({
    state: "idle",
    stopReason: "cancelled",
  });
  expect(queues(client).at(-1)).toEqual([]);
  expect(await events(id, "turn_started")).toHaveLength(2);
});

test("a cancel lands even if the client leaves right after it", async () => {
  const { open, gate, rested, events } = await serve();
  const { client, id } = await open();
  await client.prompt(id, "hold");
  await gate().reached;
  client.cancel(id);
  client.close();
  await rested(id);
  expect(await events(id, "turn_cancelled")).toHaveLength(1);
});

test("the agent works in only so many of one user's chats at once", async () => {
  const agent = {
    run: (turn) => new Promise((stop) => turn.signal.addEventListener("abort", stop)),
  };
  const { open, rested } = await serve({ agent, maxBusyChatsPerUser: 2 });
  const [first, second, third] = [await open("extended"), await open(), await open("extended")];
  for (const { client, id } of [first, second, second]) await client.prompt(id, "work");
  const reason = expect.stringContaining("already working in 2 of your chats");
  await expect(third.client.prompt(third.id, "work")).rejects.toMatchObject({
    data: { "tantra-acp": { reason, retry: true } },
  });

  const ben = await open("profile", { principal: "ben" });
  await ben.client.prompt(ben.id, "work");
  first.client.cancel(first.id);
  await rested(first.id);
  await third.client.prompt(third.id, "work");
  for (const { client, id } of [second, third, ben]) client.cancel(id);
});
