import { describe, expect, test } from "vitest";
import { drained, NOT_FOUND, notFound, serve } from "./support/serve.js";
import { cursorOf, START, text, withReason } from "./support/wire-client.js";

const hidingSecret = (logged) => (logged.event.name === "secret" ? null : logged);
const retypingSecret = (logged) =>
  logged.event.name === "secret"
    ? { ...logged, event: { type: "usage_reported", used: 1, size: 2 } }
    : logged;

test("redacts a copy: clients see the change, live and in the snapshot, and the journal does not", async () => {
  const { open, join, events } = await serve({
    script: async (t) => {
      await t.say("hunter2");
      await t.gate("hold");
    },
    view(logged) {
      Object.assign(logged, JSON.parse(JSON.stringify(logged).replaceAll("hunter2", "***")));
      return logged;
    },
  });
  const { client, id } = await open();
  await client.prompt(id, "hunter2");
  await client.prompt(id, "hunter2 again");
  await client.update({ content: text("***") });
  const late = await join(id, { replayFrom: START });
  expect(late.ofKind("_tantra_queue_update")[0].entries[0].content).toEqual([text("*** again")]);
  expect(JSON.stringify([client.frames, late.frames])).not.toContain("hunter2");
  expect(await events(id, "text_delta")).toMatchObject([{ text: "hunter2" }]);
});

test("redacts asks, for the writer and for readers", async () => {
  const { open, join } = await serve({
    script: (t) => t.approve("Pay?", "card 4242"),
    view: (logged) => JSON.parse(JSON.stringify(logged).replace("card 4242", "a card")),
  });
  const { client, id } = await open();
  await client.prompt(id, "hi");
  expect((await client.approval()).params.description).toBe("a card");
  const [{ asks }] = (await join(id, {}, "extended")).ofKind("_tantra_acp_asks");
  expect(asks[0].params.description).toBe("a card");
});

test("redacts a child's error in the mirror", async () => {
  const { open, rested } = await serve({
    script: (t) =>
      t.session.parentId ? Promise.reject(new Error("hunter2")) : t.spawn("helper", "go"),
    view: (logged) => JSON.parse(JSON.stringify(logged).replaceAll("hunter2", "***")),
  });
  const { client, id } = await open();
  await client.prompt(id, "hi");
  await rested(id);
  expect(client.ofKind("subagent_update").at(-1).state.error.message).toBe("***");
  expect(JSON.stringify(client.frames)).not.toContain("hunter2");
});

test("a hidden event leaves a gap in the cursors", async () => {
  const { open } = await serve({
    view: (logged) => (logged.event.type === "text_delta" ? null : logged),
  });
  const { client, id } = await open();
  await client.turn(id, "hi");
  expect(client.updates().flatMap((update) => cursorOf(update) ?? [])).toEqual([
    "3.0",
    "3.1",
    "6.0",
    "7.0",
  ]);
});

test("a prompt leaves the queue even when the start of its turn is hidden", async () => {
  const { open, rested } = await serve({
    view: (logged) => (logged.event.type === "turn_started" ? null : logged),
  });
  const { client, id } = await open();
  await client.prompt(id, "hi");
  await rested(id);
  expect(client.ofKind("_tantra_queue_update").map(({ entries }) => entries.length)).toEqual([
    1, 0,
  ]);
});

describe.each([
  ["dropping", hidingSecret],
  ["retyping", retypingSecret],
])("%s a child's creation", (_name, view) => {
  async function script(t) {
    if (t.session.depth === 0) {
      const childId = await t.spawn("helper", "classified", "secret");
      await t.status(childId);
      await t.send(childId, "classified");
    } else if (t.session.depth === 2) await t.finish("classified");
    else if (t.turn === 1) {
      await t.send(t.session.parentId, "classified");
      await t.spawn("helper", "classified");
    }
  }

  test.each(["profile", "plain", "extended"])(
    "hides its subtree, and all about it, from a %s client",
    async (dialect) => {
      const { open, join, rested } = await serve({ script, view });
      const { client, id } = await open(dialect);
      await client.prompt(id, "hi");
      const hidden = await rested(id);
      expect(hidden).toHaveLength(2);

      for (const each of [
        client,
        await join(id, { replayFrom: START }, dialect),
        await join(id, {}, dialect),
      ]) {
        expect(JSON.stringify(each.frames)).not.toMatch(
          new RegExp(["classified", "secret", "tool_call", ...hidden].join("|")),
        );
        for (const childId of hidden)
          await expect(each.resume(childId)).rejects.toEqual(
            { plain: notFound(childId), profile: NOT_FOUND, extended: withReason(NOT_FOUND) }[
              dialect
            ],
          );
      }
    },
  );
});

test.each(["finish", "hi"])(
  "the turn that a hidden child's %s starts runs at index 1, with no message",
  async (input) => {
    const { open, rested } = await serve({ view: hidingSecret });
    const { client, id } = await open();
    await client.prompt(id, `spawn secretly ${input}`);
    await rested(id);
    expect(
      client
        .updates()
        .filter(({ state }) => state === "running")
        .map(cursorOf),
    ).toEqual(["3.1", expect.stringMatching(/\.1$/)]);
    expect(client.ofKind("session_message")).toEqual([]);
  },
);

test("a hidden child's ask is sent to nobody", async () => {
  const { open, runtime } = await serve({ view: hidingSecret });
  const { client, id } = await open("extended");
  await client.prompt(id, "spawn secretly deploy");
  await expect
    .poll(async () => (await runtime.readTree(id)).headers[1]?.status)
    .toBe("awaiting_input");
  await drained();
  expect([client.asks, client.ofKind("_tantra_acp_asks")]).toEqual([[], []]);
});
