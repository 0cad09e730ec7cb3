import { askForm, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { Journal, OutageLog } from "../../src/runtime/commits/journal.js";
import { AWKWARD, onEachStore } from "../journal/fixtures.js";
import { postedChat, startSession, startWorker } from "./harness.js";

const refunds = (ran: unknown[] = [], durable = true) => {
  const refund = async (t, sum) => {
    const approval = { editable: true };
    await t.tool({
      name: "refund",
      input: { sum },
      approval,
      run: ({ input }) => void ran.push(input),
    });
  };
  const child = scenario((t) => refund(t, 7), { durable });
  return scenario(
    async (t) => {
      if (t.text === "delegate") await t.spawn("child", "go");
      else await Promise.all(t.text.split(" ").map((sum) => refund(t, Number(sum))));
    },
    { durable, subagents: { child }, onChild: () => {} },
  );
};

async function pending(runtime, count, query?) {
  await expect.poll(() => runtime.asks(query), { timeout: 10_000 }).toHaveLength(count);
  return runtime.asks(query);
}

onEachStore("pending asks", (newStore) => {
  test("a child's ask says who asked and what will run, and is found by its root", async () => {
    const { runtime } = await startWorker(refunds(), { store: await newStore() });
    const rootId = await postedChat(runtime, "delegate", { org: AWKWARD, team: "a" });
    await postedChat(runtime, "5", { org: "other", team: "a" });
    await pending(runtime, 2, { metadata: { team: "a" } });

    const [ask, ...rest] = await runtime.asks({ metadata: { org: AWKWARD, team: "a" } });
    expect(rest).toEqual([]);
    expect(ask).toMatchObject({
      rootId,
      sessionId: (await runtime.readTree(rootId)).headers[1]!.id,
      request: { kind: "approval" },
      call: { name: "refund", input: { sum: 7 } },
      requestedBy: "ada",
      raisedAt: expect.stringMatching(/^\d{4}-.*Z$/),
    });
    expect(await runtime.asks({ agent: "another" })).toEqual([]);
    expect(await runtime.asks({ limit: 1 })).toHaveLength(1);

    await runtime.patchHeader(rootId, { metadata: { org: "moved" } });
    expect(await runtime.asks({ metadata: { org: AWKWARD } })).toEqual([]);
    expect(await runtime.asks({ metadata: { org: "moved" } })).toEqual([ask]);
  });

  test("answers race from two workers, and one counts for each ask", async () => {
    const [store, ran] = [await newStore(), []];
    const first = await startWorker(refunds(ran), { store });
    const second = await startWorker(refunds(ran), { store });
    const session = await first.open();
    await session.prompt("1 2 3 4 5");
    const asks = await pending(second.runtime, 5);
    expect(asks.map(({ call }) => call.input.sum).toSorted((a, b) => a - b)).toEqual([
      1, 2, 3, 4, 5,
    ]);

    const race = ({ askId }) =>
      Promise.all(
        [first, second].map(({ runtime }) => runtime.answerAsk(askId, true, { by: "max" })),
      );
    for (const counted of await Promise.all(asks.map(race)))
      expect(counted.toSorted()).toEqual([false, true]);
    await session.idle();
    expect(ran.map(({ sum }) => sum).toSorted((a, b) => a - b)).toEqual([1, 2, 3, 4, 5]);
    expect(await session.all("ask_answered")).toMatchObject(
      asks.map(() => ({ submittedBy: "max" })),
    );
    expect((await store.readTree(session.id, 0))!.tree.writer.epoch).toBe(session.writer.epoch);
    expect(await store.asks.query({ limit: 9 })).toEqual([]);
  });

  test.each(["cancelled", "deleted"])("an ask of a %s chat leaves the index", async (how) => {
    const { runtime, session, store } = await startSession(refunds(), { store: await newStore() });
    await session.prompt("1");
    const [{ askId }] = await pending(runtime, 1);
    await (how === "deleted" ? runtime.delete(session.id) : session.cancel());
    expect(await store.asks.query({ limit: 9 })).toEqual([]);
    expect(await runtime.answerAsk(askId, true)).toBe(false);
  });

  test("the index pages, takes any of several filters, and gives the asks that are due", async () => {
    const { runtime, store } = await startWorker(refunds(), { store: await newStore() });
    const journal = new Journal(store, () => new Date(), new OutageLog(console));
    const deadlines = {
      a: "2030-01-01T00:00:00.000Z",
      b: "2040-01-01T00:00:00.000Z",
      c: undefined,
    };
    const { id } = await runtime.create({ agent: "main", metadata: { org: "x" } });
    await journal.commit(id, async (draft) => {
      const request = { kind: "approval", title: "?" } as const;
      for (const [askId, expiresAt] of Object.entries(deadlines))
        draft.append(await draft.root(), { type: "ask_raised", askId, request, expiresAt });
    });
    const ids = async (query) =>
      (await store.asks.query({ limit: 9, ...query })).map(({ askId }) => askId).join("");

    const [after] = await store.asks.query({ limit: 1 });
    expect(await ids({ after })).toBe("bc");
    expect(await ids({ expiredBy: deadlines.a })).toBe("a");
    expect(await ids({ filters: [{ org: "y" }, { org: "x" }] })).toBe("abc");
    expect(await ids({ filters: [{ org: "x", team: "a" }] })).toBe("");
    expect(await ids({ filters: [] })).toBe("");
  });
});

test("an answer whose commit landed counts, though the store's reply was lost", async () => {
  const { runtime, session, line } = await startSession(refunds([], false));
  await session.prompt("1");
  const [{ askId }] = await pending(runtime, 1);
  line.repliesToLose = 1;
  expect(await runtime.answerAsk(askId, false)).toBe(true);
});

test("the backend edits an input, and is told why an answer does not fit", async () => {
  const ran = [];
  const { runtime, session } = await startSession(refunds(ran));
  await session.prompt("500");
  const [{ askId }] = await pending(runtime, 1);
  for (const wrong of ["yes", { allow: "true" }, { allow: true, inputs: {} }, undefined])
    await expect(runtime.answerAsk(askId, wrong)).rejects.toThrow("An approval takes");
  await expect(runtime.asks({ metadata: { org: undefined } })).rejects.toThrow("strings");

  expect(await runtime.answerAsk(askId, { allow: true, input: { sum: 20 } })).toBe(true);
  await session.idle();
  expect(ran).toEqual([{ sum: 20 }]);
});

test("the backend answers a choice, a text and a form", async () => {
  const heard = [];
  const schema = {
    type: "object",
    properties: { n: { type: "integer" } },
    required: ["n"],
  } as const;
  const { runtime, session } = await startSession({
    async run(turn) {
      heard.push(await turn.ask({ kind: "choice", title: "?", options: ["a", "b"] }));
      heard.push(await turn.ask({ kind: "free_text", prompt: "?" }));
      heard.push(await askForm(turn, "?", schema));
    },
  });
  await session.prompt("go");
  for (const [wrong, why, right] of [
    ["c", 'one of ["a","b"]', "b"],
    [true, "takes a string", "words"],
    [{ n: "x" }, "n must be", { n: 3 }],
  ]) {
    const [{ askId }] = await pending(runtime, 1);
    await expect(runtime.answerAsk(askId, wrong)).rejects.toThrow(why);
    expect(await runtime.answerAsk(askId, right)).toBe(true);
  }
  await session.idle();
  expect(heard).toMatchObject([{ selected: "b" }, { text: "words" }, { n: 3 }]);
});
