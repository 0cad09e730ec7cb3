import { randomUUID } from "node:crypto";
import { AccessDeniedError } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { ownChats } from "../../src/acp/index.js";
import { drained, latch, serve, UNKNOWN } from "./support/serve.js";
import { select, WRITE } from "./support/wire-client.js";

const as = (id) => ({ principal: id, submittedBy: id });

/** A manager approves refunds above 100, and may open nobody's chat. */
async function shop(options = {}) {
  const [managers, paid] = [new Set(["max"]), []];
  const shared = ({ principal }) => (managers.has(principal) ? [{}] : []);
  const policy = ({ operation, root, ask, auth }) =>
    operation === "answer"
      ? ask.call.input.sum <= 100 || managers.has(auth.principal)
      : root.metadata.owner === auth.principal;
  async function script(t) {
    if (t.text.startsWith("child")) return t.spawn("helper", t.text.slice(6), "clerk");
    const run = ({ input }) => void paid.push([t.user, input.sum]);
    const approval = { editable: true };
    const refund = (sum) => ({ name: "refund", input: { sum: Number(sum) }, approval, run });
    await t.tools(t.text.split(" ").map(refund));
  }
  const served = await serve({ script, shared, ...ownChats({ shared, policy }), ...options });

  async function chat(text, owner = "ada") {
    const { id } = await served.runtime.create({ agent: "assistant", metadata: { owner } });
    await served.runtime.post(id, { text, submittedBy: owner });
    const count = text.replace("child ", "").split(" ").length;
    while ((await served.runtime.asks({ rootId: id })).length < count) await drained();
    return id;
  }

  async function inbox(user, limit = 50) {
    const client = await served.connect("extended", as(user));
    const watch = (count) => client.request("_tantra_acp/inbox/watch", { limit: count });
    await watch(limit);
    const pushes = () =>
      client.frames
        .filter(({ method }) => method === "_tantra_acp/inbox/changed")
        .map((it) => it.params);
    const entries = () => {
      const known = new Map(
        pushes()
          .flatMap((it) => it.entries)
          .map((it) => [it.askId, it]),
      );
      return pushes()
        .at(-1)
        .askIds.map((askId) => known.get(askId));
    };
    const sums = () => entries().map(({ message }) => callOf(message).rawInput.sum);
    return { client, watch, pushes, entries, sums, count: () => pushes().at(-1).count };
  }
  return { ...served, managers, paid, chat, inbox };
}

const callOf = (message) => Object.assign({}, ...message.params._meta["tantra-acp"].call);
const answer = (client, { sessionId, askId }, result = select("allow"), more = {}) =>
  client.request("_tantra_acp/ask/answer", {
    sessionId,
    askId,
    commandId: randomUUID(),
    result,
    ...more,
  });
const listed = (client) => [
  ...client.ofKind("_tantra_acp_asks").flatMap(({ asks }) => asks),
  ...client.ofKind("_tantra_acp_asks_change").flatMap(({ added }) => added),
];
const verdicts = (client) =>
  listed(client).map(({ params }) => params._meta["tantra-acp"].canAnswer);

describe("an answer", () => {
  test("counts from one who may not open the chat, and takes nobody's writer", async () => {
    const { open, connect, runtime, paid, rested, writerOf, events } = await shop();
    const { client: ada, id } = await open("extended", as("ada"));
    await ada.prompt(id, "500");
    await drained();
    const [[ask], writer] = [await runtime.asks(), await writerOf(id)];
    expect(verdicts(ada)).toEqual([false]);
    expect(await answer(ada, ask)).toEqual({ counted: false });

    const max = await connect("extended", as("max"));
    const commandId = randomUUID();
    expect(await answer(max, ask, select("allow"), { commandId })).toEqual({ counted: true });
    await rested(id);
    expect(paid).toEqual([["ada", 500]]);
    expect(await events(id, "ask_answered")).toMatchObject([{ submittedBy: "max" }]);
    expect(await writerOf(id)).toEqual(writer);

    expect(await answer(max, ask, select("allow"), { commandId })).toEqual({ counted: true });
    expect(await answer(ada, ask, select("allow"), { commandId })).toEqual({ counted: false });
    expect(await answer(max, ask, select("deny"))).toEqual({ counted: false });
  });

  test("tells a stranger the same of an ask that waits as of one that never was", async () => {
    const { chat, connect, runtime } = await shop();
    await chat("5");
    const [[ask], eve] = [await runtime.asks(), await connect("extended", as("eve"))];
    for (const target of [ask, { sessionId: UNKNOWN, askId: UNKNOWN }])
      for (const result of [select("allow"), select("nonsense")])
        expect(await answer(eve, target, result)).toEqual({ counted: false });
    expect(await runtime.asks()).toEqual([ask]);
  });

  test("cannot edit its way past a limit, nor go to a later ask with the same id", async () => {
    const { chat, connect, runtime } = await shop();
    await chat("5");
    const [[ask], ada] = [await runtime.asks(), await connect("extended", as("ada"))];
    const edit = { ...select("allow"), _meta: { "tantra-acp": { input: { sum: 500 } } } };
    await expect(answer(ada, ask, edit)).rejects.toMatchObject({
      data: { "tantra-acp": { reason: "You may not give that answer." } },
    });
    const earlier = { raisedAt: "2020-01-01T00:00:00.000Z" };
    expect(await answer(ada, ask, select("allow"), earlier)).toEqual({ counted: false });
    expect(await runtime.asks()).toEqual([ask]);
  });

  test("that a slow policy holds is not lost to its sender's next claim", async () => {
    const slow = latch();
    const policy = async ({ response }) => (response && (await slow.pass()), true);
    const { open, paid } = await shop({ policy });
    const { client, id } = await open("profile", as("ada"));
    await client.prompt(id, "5");
    await expect.poll(() => client.asks).toHaveLength(1);
    client.respond(client.asks[0], select("allow"));
    const resumed = client.resume(id, WRITE);
    await drained();
    slow.open();
    await resumed;
    await expect.poll(() => paid).toEqual([["ada", 5]]);
  });

  test("is offered to a reader once they have the right", async () => {
    const { chat, join, managers } = await shop({ recheckMs: 200 });
    const ada = await join(await chat("500"), {}, "extended", as("ada"));
    managers.add("ada");
    await expect.poll(() => verdicts(ada)).toEqual([false, true]);
  });
});

describe("an inbox", () => {
  test("follows what its user may answer, and shows nothing else of a chat", async () => {
    const { chat, inbox, runtime } = await shop();
    const small = await chat("5");
    await runtime.patchHeader(small, { title: "Private" });
    const [ada, max, eve] = [await inbox("ada"), await inbox("max"), await inbox("eve")];
    const large = await chat("child 500");
    await expect.poll(() => max.sums().toSorted()).toEqual([5, 500]);

    expect(max.entries()).toMatchObject([{ requestedBy: "ada" }, { requestedBy: "ada" }]);
    expect(JSON.stringify(max.client.frames)).not.toMatch(new RegExp(`Private|clerk|${large}`));
    expect(ada.entries()).toMatchObject([{ chat: { sessionId: small, title: "Private" } }]);
    expect(ada.pushes()).toHaveLength(1);
    expect(eve.pushes()).toEqual([{ askIds: [], entries: [], count: 0, capped: false }]);

    await runtime.answerAsk(ada.entries()[0].askId, false);
    await expect.poll(max.sums).toEqual([500]);
    await runtime.delete(large);
    await expect.poll(max.count).toBe(0);
  });

  test("shows the oldest, counts the rest, and moves them up", async () => {
    const { chat, inbox, runtime } = await shop();
    await chat("1 2 3 4");
    const { sums, count, entries, watch, pushes } = await inbox("max", 2);
    expect([sums(), count()]).toEqual([[1, 2], 4]);
    await runtime.answerAsk(entries()[0].askId, true);
    await expect.poll(sums).toEqual([2, 3]);
    await watch(3);
    expect([sums(), count()]).toEqual([[2, 3, 4], 3]);
    expect(pushes().flatMap((push) => push.entries)).toHaveLength(4);
  });

  test("stops counting at 1,000, and counts on as asks end", async () => {
    const { chat, inbox, runtime } = await shop();
    const ids = [];
    for (let count = 0; count < 42; count++) ids.push(await chat(Array(24).fill(1).join(" ")));
    const { pushes } = await inbox("max", 0);
    expect(pushes()).toEqual([{ askIds: [], entries: [], count: 1000, capped: true }]);
    await runtime.delete(ids[0]);
    await expect.poll(() => pushes().at(-1)).toMatchObject({ count: 984, capped: false });
  }, 30_000);

  test("empties when the right is taken away, and hears of no later ask", async () => {
    const { chat, inbox, managers } = await shop({ recheckMs: 200 });
    await chat("500");
    const max = await inbox("max");
    managers.delete("max");
    await chat("600");
    await expect.poll(max.count).toBe(0);
    expect(max.pushes().map(({ count }) => count)).toEqual([1, 0]);
  });

  test("is empty for a user whom scope turns away", async () => {
    const scope = () => Promise.reject(new AccessDeniedError());
    const { chat, inbox } = await shop({ scope });
    await chat("500");
    expect((await inbox("max")).count()).toBe(0);
  });

  test("lacks what view hides, which cannot be answered either", async () => {
    const { chat, inbox, runtime } = await shop({
      view: (logged) => {
        const { event } = logged;
        if (event.type === "turn_started") event.input.submittedBy = "someone";
        const isHidden = event.type === "child_created" || event.request?.body?.includes("13");
        return isHidden ? undefined : logged;
      },
    });
    const max = await inbox("max");
    await chat("child 500");
    await chat("13");
    for (const ask of await runtime.asks())
      expect(await answer(max.client, ask)).toEqual({ counted: false });
    await chat("7");
    await expect.poll(max.entries).toMatchObject([{ requestedBy: "someone" }]);
    expect(max.pushes().map(({ count }) => count)).toEqual([0, 1]);
    expect(await runtime.asks()).toHaveLength(3);
  });

  test("refuses a shared filter that lacks a value", async () => {
    const { inbox, logs } = await shop({ shared: () => [{ org: undefined }] });
    await expect(inbox("max")).rejects.toMatchObject({ message: "Internal error" });
    expect(logs).toEqual([expect.stringContaining("shared must return")]);
  });
});

test("with no policy, serveAcp lets a shared chat be read and no more", async () => {
  const { policy } = ownChats({ shared: () => [{ org: "acme" }] });
  const may = (operation, org) =>
    policy({ operation, root: { metadata: { owner: "ada", org } }, auth: as("ben") });
  expect(await may("resume", "acme")).toBe(true);
  expect(await may("answer", "acme")).toBe(false);
  expect(await may("resume", "other")).toBe(false);
});
