import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { upload, withFiles } from "../acp/support/files.js";
import { family, serve } from "../acp/support/serve.js";
import { AWKWARD, closing, tempDirectory, times, onEachStore } from "../journal/fixtures.js";
import { latch, startWorker } from "./harness.js";

const ORGS = { ada: AWKWARD, ben: AWKWARD, cy: "other" };
const scope = ({ principal }) => ({ owner: principal, org: ORGS[principal] });
const idOf = ({ uri }) => uri.split(":")[1];
const quiet = scenario(() => {});

onEachStore("erasure", (newStore) => {
  test("a user's chats go with their forks, children, files and running turns, and then a tenant's", async () => {
    const store = await newStore();
    const stopped: string[] = [];
    const script = async (t) => {
      if (t.text.startsWith("start")) await t.spawn("helper", "wait");
      if (t.text !== "wait") return;
      t.signal.addEventListener("abort", () => stopped.push(t.user));
      await t.tool({ name: "refund", approval: true });
    };
    const agent = family(script, { accepts: ["*/*"], onChild: () => {} });
    const app = await serve({ agent, store, scope });
    const { runtime } = app;

    async function user(name) {
      const { client, id } = await app.open("extended", { principal: name, submittedBy: name });
      const sent = await upload(client, "sent.txt", "text/plain", "sent");
      const unsent = await upload(client, `"labels":[]${AWKWARD}`, "text/plain", "unsent");
      await client.request("session/prompt", { sessionId: id, ...withFiles("start", sent) });
      await expect.poll(() => runtime.asks({ rootId: id })).toHaveLength(1);
      const [{ sessionId: childId }] = await runtime.asks({ rootId: id });
      const fork = await runtime.fork(id, { commandId: randomUUID() });
      return async () => {
        const sessions = [id, childId, fork.id].map((each) => runtime.header(each));
        const files = [sent, unsent].map((link) => store.files.find(idOf(link)));
        return (await Promise.all([...sessions, ...files])).filter(Boolean).length;
      };
    }
    const users = [await user("ada"), await user("ben"), await user("cy")];
    const left = () => Promise.all(users.map((count) => count()));
    expect(await left()).toEqual([5, 5, 5]);

    expect(await runtime.erase({ metadata: { owner: "ada", org: "other" } })).toBe(0);
    expect(await runtime.erase({ metadata: { owner: "ada" } })).toBe(2);
    expect(await left()).toEqual([0, 5, 5]);
    await expect.poll(() => stopped).toEqual(["ada"]);
    expect(await runtime.erase({ metadata: { org: AWKWARD } })).toBe(2);
    expect(await left()).toEqual([0, 0, 5]);
    expect(await runtime.asks()).toMatchObject([{ requestedBy: "cy" }]);
  });

  test("events that wait lose an erased user's words, and still say who did what", async () => {
    const heard = [];
    const handler = latch();
    const onEvent = (event) => handler.opened.then(() => heard.push(event));
    const agent = scenario(async (t) => {
      const { text } = t;
      for (let n = 0; n < 8; n++) await t.tool({ name: "look", title: text, result: text });
      await t.tool({ name: "refund", input: { text }, approval: { title: text } });
      await t.ask(text);
    });
    const { runtime } = await startWorker(agent, { store: await newStore(), onEvent });
    async function chat(owner) {
      const { id } = await runtime.create({ agent: "main", metadata: { owner } });
      const text = `${owner}'s words`;
      await runtime.post(id, { text, submittedBy: owner });
      for (const answer of [{ allow: false, reason: text }, text]) {
        await expect.poll(() => runtime.asks({ rootId: id })).toHaveLength(1);
        const [{ askId }] = await runtime.asks({ rootId: id });
        await runtime.answerAsk(askId, answer, { by: "max" });
      }
      await expect.poll(async () => (await runtime.header(id)).status).toBe("idle");
      return id;
    }
    const [deletedBefore, erased, kept] = [await chat("ada"), await chat("ada"), await chat("ben")];
    await runtime.delete(deletedBefore);
    await runtime.erase({ metadata: { owner: "ada" } });
    handler.open();
    const of = (id) => heard.filter(({ rootId }) => rootId === id);
    const typesOf = (id) => of(id).map(({ type }) => type);
    await expect.poll(() => typesOf(kept).at(-1)).toBe("turn_ended");
    for (const id of [deletedBefore, erased]) {
      await expect.poll(() => typesOf(id)).toEqual([...typesOf(kept), "session_deleted"]);
      // The handler had the first before the erasure began.
      expect(JSON.stringify(of(id).slice(1))).not.toContain("words");
      expect(of(id).find(({ type }) => type === "ask_settled")).toMatchObject({
        erased: true,
        requestedBy: "ada",
        answeredBy: "max",
        call: { name: "refund" },
        response: { allow: false },
      });
    }
    expect(of(kept).at(-2).response).toEqual({ kind: "free_text", text: "ben's words" });
  }, 30_000);

  test("it goes through several pages, and takes a chat that is made meanwhile", async () => {
    const { runtime } = await startWorker(quiet, { store: await newStore() });
    const create = (owner) => runtime.create({ agent: "main", metadata: { owner } });
    await times(110, (n) => create(n % 22 ? "ada" : "ben"));
    const [erased] = await Promise.all([
      runtime.erase({ metadata: { owner: "ada" } }),
      create("ada"),
    ]);
    expect(erased).toBe(106);
    expect(await runtime.listRoots({ limit: 500 })).toHaveLength(5);
  }, 30_000);
});

test.each([
  [undefined, "at least one pair"],
  [{}, "at least one pair"],
  [{ metadata: {} }, "at least one pair"],
  [{ metadata: "ada" }, "at least one pair"],
  [{ metadata: new Map([["owner", "ada"]]) }, "at least one pair"],
  [{ owner: "ada" }, "only `metadata`"],
  [{ metadata: { org: "acme" }, owner: "ben" }, "only `metadata`"],
  [{ metadata: { org: "acme", owner: undefined } }, "metadata.owner"],
  [{ metadata: { owner: "" } }, "metadata.owner"],
  [{ metadata: { owner: 7 } }, "metadata.owner"],
])("the filter %o is refused, and nothing is deleted", async (filter, message) => {
  const { runtime } = await startWorker(quiet);
  const { id } = await runtime.create({ agent: "main", metadata: { org: "acme", owner: "ada" } });
  await expect(runtime.erase(filter)).rejects.toThrow(message);
  expect(await runtime.header(id)).toBeDefined();
});

test("an erased chat's words leave the SQLite file at once, and the rest with its last event", async () => {
  const path = join(tempDirectory(), "sessions.db");
  const store = closing(await openStore(path));
  const handler = latch();
  const agent = scenario((t) => t.tool({ name: "look", input: { for: t.text } }));
  const { runtime, open } = await startWorker(agent, { store, onEvent: () => handler.opened });
  const { id } = await runtime.create({ agent: "main", metadata: { owner: "ada-lovelace" } });
  await (await open(id)).run("a private word");
  const onDisk = () =>
    readdirSync(dirname(path))
      .map((name) => readFileSync(join(dirname(path), name), "latin1"))
      .join();

  expect(onDisk()).toContain("a private word");
  await runtime.erase({ metadata: { owner: "ada-lovelace" } });
  await expect.poll(onDisk).not.toContain("a private word");
  handler.open();
  await expect.poll(() => onDisk()).not.toContain("ada-lovelace");
});
