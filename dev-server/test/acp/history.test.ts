import fc from "fast-check";
import { apply, empty } from "tantra-acp/client";
import { describe, expect, test, vi } from "vitest";
import { censor, drive, player, prompts } from "./support/generated.js";
import { drained, invalid, NOT_FOUND, serve } from "./support/serve.js";
import { after, cursorOf, START, withReason } from "./support/wire-client.js";

const HISTORY = {
  _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2 } },
};
const LOAD = "_tantra_acp/session/load_earlier";
const asking = (history, replayFrom = START) => ({
  replayFrom,
  _meta: { "tantra-acp": { history } },
});

const batches = (client) => client.ofKind("_tantra_acp_replay");
/** As a client does, it leaves out an update whose entry is on an earlier page. */
const unpacked = (updates) =>
  updates.flatMap(
    (update) =>
      update.updates?.filter(({ _meta }) => !(_meta["tantra-acp"]?.entrySeq <= update.earlier)) ??
      update,
  );
const kinds = (updates) => updates.map(({ sessionUpdate }) => sessionUpdate);

function entriesOf(updates) {
  const { sessions } = unpacked(updates).reduce((t, update) => apply(t, "s", update), empty());
  return JSON.parse(JSON.stringify(sessions.s?.entries ?? []));
}

/** The recent part and then each earlier page, newest first. */
async function pagesOf(client, sessionId) {
  const [recent] = batches(client);
  const pages = [recent];
  for (let { earlier } = recent; earlier; { earlier } = pages.at(-1)) {
    pages.push(await client.request(LOAD, { sessionId, earlier, cursor: cursorOf(recent) }));
  }
  return pages;
}

describe("a whole replay", () => {
  test("sends each finished message and call once, and reads no chunk", async () => {
    const { open, join, store } = await serve({
      async script(t) {
        await t.think(Array(600).fill("hm "));
        await t.say(Array(2000).fill("word "));
        await t.tools(["a", "b"].map((name) => ({ name, progress: ["1", "2"], result: "ok" })));
      },
    });
    const { client, id } = await open();
    await client.turn(id, "go");

    const reads = [vi.spyOn(store, "readEvents"), vi.spyOn(store, "readOutline")];
    const late = await join(id, asking("all"), HISTORY);
    const read = await Promise.all(reads.flatMap(({ mock }) => mock.results.map((r) => r.value)));
    expect(read.flat().length).toBeLessThan(30);
    expect(kinds(unpacked(batches(late)))).toEqual([
      "user_message",
      "state_update",
      "cursor_update",
      "agent_thought",
      "agent_message",
      "tool_call_update",
      "tool_call_update",
      "state_update",
    ]);
    expect(entriesOf(late.updates())).toEqual(entriesOf(client.updates()));
  });

  test.each(["all", "recent"])("of %s joins a message that is still streaming", async (history) => {
    const { open, join, gate, rested } = await serve({
      async script(t) {
        await t.say(["a", "b", "c"]);
        await t.gate("hold");
        await t.say(["d"]);
      },
    });
    const { client, id } = await open();
    await client.prompt(id, "go");
    await client.update({ content: { text: "c" } });
    const late = await join(id, asking(history), HISTORY);
    expect(entriesOf(late.updates()).at(-1)).toMatchObject({ text: "abc", final: false });
    gate().open();
    await rested(id);
    expect(entriesOf(late.updates())).toEqual(entriesOf(client.updates()));
  });

  test("is only for a client that has the extensions and asks", async () => {
    const { open, join } = await serve();
    const { client, id } = await open();
    await client.turn(id, "go");
    const others = [
      await join(id, { replayFrom: START }, HISTORY),
      await join(id, asking("all"), "profile"),
    ];
    for (const other of others) expect(other.outline).toContain("agent_message_chunk");
    await expect(join(id, asking("some"), HISTORY)).rejects.toEqual(withReason(invalid()));
  });
});

describe("the recent part", () => {
  test("has the plan and the usage of the whole session", async () => {
    const { open, join } = await serve({
      pageEntries: 2,
      async script(t) {
        if (t.text === "first") {
          await t.plan([{ content: "Look" }]);
          await t.usage({ used: 1, size: 9 });
          await t.usage({ used: 2, size: 9 });
        }
        await t.say("Done");
      },
    });
    const { client, id } = await open();
    for (const words of ["first", "second"]) await client.turn(id, words);
    const [recent] = batches(await join(id, asking("recent"), HISTORY));
    expect(recent.updates.slice(0, 2)).toMatchObject([{ plan: {} }, { used: 2 }]);
    expect(entriesOf([recent])).toMatchObject([
      { content: [{ text: "second" }] },
      { text: "Done" },
    ]);
  });

  test("of one turn of many calls, all open at once, is a page of whole calls", async () => {
    const calls = Array.from({ length: 1000 }, (_, n) => ({ name: "read", input: n, result: n }));
    const { open, join } = await serve({ script: (t) => t.tools(calls) });
    const { client, id } = await open();
    await client.turn(id, "go");
    const pages = await pagesOf(await join(id, asking("recent"), HISTORY), id);
    expect(pages).toHaveLength(21);
    expect(pages[0].updates).toHaveLength(51);
    expect(pages.toReversed().flatMap((page) => entriesOf([page]))).toEqual(
      entriesOf(client.updates()),
    );
  });

  test("has fewer entries when they are large", async () => {
    const calls = Array(20).fill({ name: "read", result: "x".repeat(100_000) });
    const { open, join } = await serve({ script: (t) => t.tools(calls) });
    const { client, id } = await open();
    await client.turn(id, "go");
    const pages = await pagesOf(await join(id, asking("recent"), HISTORY), id);
    for (const page of pages) expect(JSON.stringify(page).length).toBeLessThan(300_000);
    expect(pages.flatMap((page) => entriesOf([page]))).toHaveLength(21);
  });

  test("pages only a session that is open, and only within its journal", async () => {
    const { open, connect } = await serve();
    const { client, id } = await open(HISTORY);
    const params = { sessionId: id, earlier: 1, cursor: "1.0" };
    await expect((await connect(HISTORY)).request(LOAD, params)).rejects.toEqual(
      withReason(NOT_FOUND),
    );
    for (const wrong of [{ earlier: 0 }, { earlier: 2 }, { cursor: "x" }, { cursor: "9.0" }]) {
      await expect(client.request(LOAD, { ...params, ...wrong })).rejects.toMatchObject({
        code: -32602,
      });
    }
    expect(await client.request(LOAD, params)).toEqual({ updates: [] });
  });
});

describe.each([
  ["without a view", undefined],
  ["with a view", censor],
])("over generated scenarios, %s", (_name, view) => {
  test("a whole replay from any cursor, and the pages of any size, equal the live stream", async () => {
    await fc.assert(
      fc.asyncProperty(prompts, fc.integer({ min: 1, max: 5 }), async (texts, pageEntries) => {
        const { open, join, runtime } = await serve({ agent: player(), view, pageEntries });
        const { client, id } = await open(HISTORY);
        await drive(runtime, id, texts);
        const live = client.updates(id).filter(cursorOf);
        const expected = entriesOf(live);

        const reader = await join(id, asking("recent"), HISTORY);
        const pages = await pagesOf(reader, id);
        expect(pages.toReversed().flatMap((page) => entriesOf([page]))).toEqual(expected);

        for (const [at, update] of live.entries()) {
          reader.forget();
          await reader.resume(id, asking("all", after(cursorOf(update))));
          expect(entriesOf([...live.slice(0, at + 1), ...batches(reader)])).toEqual(expected);
          await drained();
        }
      }),
      { seed: 20_260_102, numRuns: 20 },
    );
  });
});
