import { randomUUID } from "node:crypto";
import { createAcpStore } from "tantra-acp/react";
import { room, scenario } from "tantra-acp/server";
import { expect, test, vi } from "vitest";
import { pagedServer, until } from "../support/paging.js";

const counting = scenario(async (t) => {
  for (let n = 1; n <= 8; n++) {
    await t.say([`${n}`]);
    await t.endMessage();
  }
});
const texts = (session) =>
  session.now().entries.map(({ text, content }) => text ?? content[0].text);

async function played(agent, options?, prompts = ["go"]) {
  const server = await pagedServer(agent, options);
  for (const text of prompts)
    await server.runtime.post(server.id, { commandId: randomUUID(), text });
  await server.rested();
  return server;
}

test("a session opens at its last entries, and each call adds a page", async () => {
  const tab = (await played(counting)).openTab("recent");
  await tab.live();
  expect(texts(tab)).toEqual(["6", "7", "8"]);
  const last = tab.now().entries.at(-1);

  await Promise.all([tab.loadEarlier(), tab.loadEarlier()]);
  expect(texts(tab)).toEqual(["3", "4", "5", "6", "7", "8"]);
  expect(tab.now()).toMatchObject({ hasEarlier: true, loadingEarlier: false });
  await tab.loadEarlier();
  expect(texts(tab).slice(0, 3)).toEqual(["go", "1", "2"]);
  expect(tab.now().hasEarlier).toBe(false);
  expect(tab.now().entries.at(-1)).toBe(last);
});

test.each([
  ["by default", "all", {}],
  ["from a server without the feature", "recent", { extensions: false }],
])("everything loads %s", async (_name, history, options) => {
  const tab = (await played(counting, options)).openTab(history);
  await tab.live();
  await tab.loadEarlier();
  expect(tab.now()).toMatchObject({ hasEarlier: false, entries: { length: 9 } });
});

test("a session that ends in many notices does not open empty", async () => {
  const server = await played({
    async run(turn) {
      for (const title of "abcdefgh")
        await turn.emit({ type: "notice_raised", severity: "info", title });
    },
  });
  const tab = server.openTab("recent");
  await tab.live();
  expect(texts(tab)).toEqual(["go"]);
});

test("an unknown mode is refused", () => {
  expect(() => createAcpStore({ url: "ws://test", history: "last" })).toThrow(/"all" or "recent"/);
});

test("a page that is lost with the socket is asked for again, and one that fails says so", async () => {
  const server = await played(counting);
  const tab = server.openTab("recent");
  await tab.live();
  tab.holdPages();
  const loaded = tab.loadEarlier();
  await until(() => tab.now().loadingEarlier);
  tab.drop();
  tab.releasePages();
  await loaded;
  expect(texts(tab)).toHaveLength(6);

  vi.spyOn(server.runtime, "readOutline").mockRejectedValueOnce(new Error("broken"));
  await tab.loadEarlier();
  expect(tab.now()).toMatchObject({ hasEarlier: true, notices: [{ level: "error" }] });
  await tab.loadEarlier();
  expect(texts(tab)).toHaveLength(9);
});

test("a pending ask shows its call, and what changes it, though its page is not loaded", async () => {
  let turn;
  const server = await pagedServer({
    async run(running) {
      turn = running;
      for (const callId of "abcdefgh")
        await turn.emit({ type: "tool_call_requested", callId, name: "refund", args: { callId } });
      await turn.ask({ kind: "approval", title: "Refund?" }, { callId: "a" });
      await turn.emit({
        type: "tool_call_completed",
        callId: "a",
        outcome: "succeeded",
        result: "ok",
      });
    },
  });
  await server.runtime.post(server.id, { commandId: randomUUID(), text: "go" });
  await until(async () => (await server.runtime.header(server.id)).pendingAsks.length > 0);

  const tab = server.openTab("recent");
  await until(() => tab.now()?.ask?.status === "answerable");
  const { toolCall } = tab.now().ask;
  expect(toolCall).toMatchObject({ name: "refund", rawInput: { callId: "a" } });
  expect(tab.now().entryKeys).not.toContain(`tool:${toolCall.id}`);

  await turn.emit({ type: "tool_call_revised", callId: "a", args: { sum: 20 } });
  await expect.poll(() => tab.now().ask.toolCall.rawInput).toEqual({ sum: 20 });
  tab.now().ask.respond(true);
  await server.rested();
  await tab.loadAll();
  expect(tab.now().entries[1]).toMatchObject({ id: toolCall.id, rawOutput: "ok" });
});

test("a child is in the roster from an unloaded page, and pages too", async () => {
  const parent = scenario(
    async (t) => {
      if (t.text === "spawn") await t.spawn("helper", "count");
      else await t.say(t.text);
    },
    { subagents: { helper: counting } },
  );
  const server = await played(parent, {}, ["spawn", "one", "two"]);
  const [, { id: childId }] = (await server.runtime.readTree(server.id)).headers;
  const tab = server.openTab("recent");
  const child = tab.watch(childId);
  await child.live();
  expect(tab.now()).toMatchObject({ hasEarlier: true, roster: [{ sessionId: childId }] });
  expect(texts(child)).toEqual(["6", "7", "8"]);
  await child.loadAll();
  expect(texts(child).slice(0, 2)).toEqual(["count", "1"]);
});

test("in a room, the entries of earlier pages have their authors", async () => {
  const agent = room({ members: { ann: counting, bob: counting } });
  const server = await played(agent, {}, ["@ann go", "@bob go"]);
  const [paged, whole] = [server.openTab("recent"), server.openTab()];
  await Promise.all([paged.live(), whole.live()]);
  await paged.loadAll();
  expect(paged.shown()).toEqual(whole.shown());
  expect(paged.shown().infos[1].author.id).toBe("ann");
});
