import { randomUUID } from "node:crypto";
import { MemoryStore } from "tantra-acp/server";
import { expect, test } from "vitest";
import { drained, family, invalid, serve } from "./support/serve.js";
import { select, START, text } from "./support/wire-client.js";

const as = (id) => ({ principal: id, submittedBy: id });
const ALWAYS = "_tantra_acp_always";

/** Each word of a prompt is a call, such as `refund:5`, and all are made at once. */
async function shop(options = {}) {
  const ran = [];
  const script = (t) =>
    t.tools(
      t.text.split(" ").map((word) => {
        const [name, sum] = word.split(":");
        const approval = { remember: name !== "wipe" };
        return { name, input: { sum: Number(sum) }, approval, run: () => void ran.push(word) };
      }),
    );
  const world = await serve({ agent: family(script, { durable: true }), ...options });
  const { runtime } = world;
  const { client: ada, id } = await world.open("extended", as("ada"));

  /** Resolves with the asks that wait, once nothing more happens without an answer. */
  async function waiting(sessionId = id) {
    for (;;) {
      await drained();
      const { status, turn } = await runtime.header(sessionId);
      if (status === "idle" || turn?.durable?.state === "waiting")
        return runtime.asks({ rootId: sessionId });
    }
  }
  async function post(words, submittedBy = "ada", sessionId = id) {
    await runtime.post(sessionId, { text: words, submittedBy });
    return waiting(sessionId);
  }
  const answer = (client, { sessionId, askId }, optionId) =>
    client.request("_tantra_acp/ask/answer", {
      sessionId,
      askId,
      commandId: randomUUID(),
      result: select(optionId),
    });
  async function allowAlways(words) {
    await answer(ada, (await post(words))[0], ALWAYS);
    await world.rested(id);
  }
  const reader = (user, sessionId = id) =>
    world.join(sessionId, { replayFrom: START }, "extended", as(user));
  return { ...world, ada, id, ran, post, answer, allowAlways, reader };
}

const allowancesOf = (client) => client.ofKind("_tantra_acp_allowances").at(-1)?.allowances ?? [];
const optionsOf = (client) =>
  client.ofKind("_tantra_acp_asks")[0].asks[0].params.options.map(({ name }) => name);
const revoke = (client, sessionId, { id: allowanceId }) =>
  client.request("_tantra_acp/allowance/revoke", { sessionId, allowanceId });

test("it is offered only where the agent says so, to the turn's user, and with the extensions", async () => {
  const { post, reader, answer, join, id, rested } = await shop();
  const [ask] = await post("refund:5");
  const bob = await reader("bob");
  expect(optionsOf(await reader("ada"))).toEqual(["Allow", "Always allow", "Deny"]);
  expect(optionsOf(bob)).toEqual(["Allow", "Deny"]);
  await expect(answer(bob, ask, ALWAYS)).rejects.toMatchObject(invalid());
  const profile = await join(id, {}, "profile", as("ada"));
  await profile.claim(id);
  expect((await profile.approval()).params.options).toHaveLength(2);

  await answer(bob, ask, "deny");
  await rested(id);
  await post("wipe:0");
  expect(optionsOf(await reader("ada"))).toEqual(["Allow", "Deny"]);
});

test("it covers one tool in one conversation, for the user who gave it", async () => {
  const { allowAlways, post, ran, runtime, ada, reader, answer, rested, id, events } = await shop();
  await allowAlways("refund:1");
  expect(await post("refund:2")).toEqual([]);
  expect(ran).toEqual(["refund:1", "refund:2"]);
  const [given] = allowancesOf(ada);
  expect(given.tool).toBe("refund");
  expect((await events(id, "ask_answered"))[1]).toMatchObject({
    submittedBy: "ada",
    response: { rememberedFrom: given.id },
  });
  expect(allowancesOf(await reader("bob"))).toEqual([]);

  for (const [words, user] of [
    ["mail:3", "ada"],
    ["refund:4", "bob"],
  ]) {
    await answer(ada, (await post(words, user))[0], "deny");
    await rested(id);
  }
  const other = await runtime.create({ agent: "assistant" });
  expect(await post("refund:5", "ada", other.id)).toHaveLength(1);
  expect(ran).toHaveLength(2);
});

test("it answers the other calls of that tool that wait, and no others", async () => {
  const { post, answer, ada, runtime } = await shop();
  const asks = await post("refund:1 refund:2 mail:3");
  expect(asks).toHaveLength(3);
  await answer(
    ada,
    asks.find(({ call }) => call.name === "refund"),
    ALWAYS,
  );
  await expect.poll(() => runtime.asks()).toMatchObject([{ call: { name: "mail" } }]);
});

test("policy judges each call that it would cover", async () => {
  const policy = ({ operation, ask }) => operation !== "answer" || ask.call.input.sum <= 100;
  const { allowAlways, post, ran } = await shop({ policy });
  await allowAlways("refund:1");
  expect(await post("refund:100")).toEqual([]);
  expect(await post("refund:101")).toHaveLength(1);
  expect(ran).toEqual(["refund:1", "refund:100"]);
});

test("it does not answer an ask that view hides from its user", async () => {
  const view = (logged) => (logged.event.request?.title === "Large" ? undefined : logged);
  const script = (t) => t.tool({ name: "refund", approval: { title: t.text, remember: true } });
  const { allowAlways, post } = await shop({ view, agent: family(script, { durable: true }) });
  await allowAlways("Small");
  expect(await post("Small")).toEqual([]);
  expect(await post("Large")).toHaveLength(1);
});

test("given for a tool that has changed since, it does not answer the approval that is asked again", async () => {
  let version = "dollars";
  const ran = [];
  const run = () => void ran.push(version);
  const script = (t) => t.tool({ name: "refund", approval: { remember: true, version }, run });
  const store = new MemoryStore();
  const before = await shop({ store, agent: family(script, { durable: true }) });
  const [ask] = await before.post("50");
  await before.runtime.close();

  version = "cents";
  const { runtime, answer, ada } = await shop({ store, agent: family(script, { durable: true }) });
  await answer(ada, ask, ALWAYS);
  const titles = async () => (await runtime.asks()).map(({ request }) => request.title);
  await expect.poll(titles).toEqual([expect.stringContaining("has changed")]);
  expect(ran).toEqual([]);
});

test("it is absent where policy would refuse it", async () => {
  const { post, reader } = await shop({ policy: ({ response }) => !response?.remember });
  await post("refund:1");
  expect(optionsOf(await reader("ada"))).toEqual(["Allow", "Deny"]);
});

test("it counts in every version, and only its user can take it back, from any of them", async () => {
  const { allowAlways, reader, ada, id, post, ran } = await shop();
  await allowAlways("refund:1");
  const [{ cursorId }] = (await reader("ada")).ofKind("cursor_update");
  const _meta = {
    tantra: { commandId: randomUUID() },
    "tantra-acp": { prompt: [text("refund:2")] },
  };
  const fork = await ada.request("session/fork", { sessionId: id, cwd: "/", cursorId, _meta });
  await expect.poll(() => ran).toEqual(["refund:1", "refund:2"]);

  const there = await reader("ada", fork.sessionId);
  const [given] = allowancesOf(there);
  await revoke(await reader("bob"), id, given);
  expect(await post("refund:3")).toEqual([]);
  await revoke(there, fork.sessionId, given);
  await expect.poll(() => [allowancesOf(ada), allowancesOf(there)]).toEqual([[], []]);
  expect(await post("refund:4")).toHaveLength(1);
});

test("with its user away, a call waits until they are back", async () => {
  const { allowAlways, ada, post, reader, ran } = await shop();
  await allowAlways("refund:1");
  ada.close();
  expect(await post("refund:2")).toHaveLength(1);
  const back = await reader("ada");
  await expect.poll(() => ran).toEqual(["refund:1", "refund:2"]);
  expect(back.ofKind("_tantra_acp_asks")[0].asks).toEqual([]);
});

test("with authOf, it goes on while its user is away", async () => {
  const { allowAlways, ada, post, ran } = await shop({ authOf: as });
  await allowAlways("refund:1");
  ada.close();
  await post("refund:2");
  await expect.poll(() => ran).toEqual(["refund:1", "refund:2"]);
});

test("it is not offered for a tool that view renames, or to a user whom the journal does not name", async () => {
  const view = (logged) =>
    logged.event.name === "secret"
      ? { ...logged, event: { ...logged.event, name: "tool" } }
      : logged;
  const { post, reader, runtime, join } = await shop({ view });
  await post("secret:1");
  expect(optionsOf(await reader("ada"))).toEqual(["Allow", "Deny"]);

  const [named, unnamed] = await Promise.all(
    [1, 2].map(() => runtime.create({ agent: "assistant" })),
  );
  await post("refund:1", "ada", named.id);
  expect(optionsOf(await reader("ada", named.id))).toHaveLength(3);
  await runtime.post(unnamed.id, { text: "refund:1" });
  await expect.poll(() => runtime.asks({ rootId: unnamed.id })).toHaveLength(1);
  expect(optionsOf(await join(unnamed.id, {}, "extended", { principal: "ada" }))).toHaveLength(2);
});
