import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openTab, said, startServer } from "../support/tabs.js";

const echo = scenario((t) => t.say(`<${t.text}>`));

async function talked(prompts = ["a", "b"], options = {}) {
  const acp = await startServer({ scenario: echo, ...options });
  const tab = openTab(acp);
  const session = await tab.open(await acp.seed({ prompts }));
  const roots = async () => (await acp.runtime.listRoots({ limit: 10 })).map(({ id }) => id);
  return { acp, tab, session, roots, keys: session.now().entryKeys };
}

test("edit makes a version from that prompt on, and leaves the session as it is", async () => {
  const { acp, tab, session, keys } = await talked(["a", "b", "c"]);
  const edited = await tab.open(await session.edit(keys[2], "B"));
  await edited.untilSaid("<a><B>");
  expect(said(session.now())).toBe("<a><b><c>");
  expect(await acp.prompts()).toMatchObject([{ sessionId: edited.id, text: "B" }]);
});

test("regenerate runs again the prompt that an entry followed from, or the last", async () => {
  const { tab, session, keys } = await talked();
  await (await tab.open(await session.regenerate())).untilSaid("<a><b>");
  const first = await tab.open(await session.regenerate(keys[1]));
  await first.until({ running: false, entries: [{ kind: "user" }, { text: "<a>" }] });
});

test("a double click, and a response that is lost, make one version", async () => {
  const { acp, session, roots } = await talked();
  await acp.loseResponse("session/fork");
  const [first, second] = await Promise.all([session.regenerate(), session.regenerate()]);
  expect(second).toBe(first);
  expect(await roots()).toEqual([first, session.id]);
  expect(await acp.prompts()).toHaveLength(1);
});

test("an edit made offline waits, and goes out after a reload", async () => {
  const { acp, tab, session, keys, roots } = await talked();
  await acp.refuseConnections();
  await acp.dropSockets();
  await session.until({ phase: "stale" });
  void session.edit(keys[0], "A");
  await session.until({ pending: [{ kind: "fork", key: keys[0], status: "held" }] });
  const again = tab.reload();
  await acp.acceptConnections();
  await again.open(session.id);
  await expect.poll(() => acp.prompts()).toMatchObject([{ text: "A" }]);
  await expect.poll(() => [...tab.storage.items.keys()].join()).not.toContain("fork");
  expect(await roots()).toHaveLength(2);
});

test("an edit that waits can be taken back", async () => {
  const { acp, session, keys, roots } = await talked();
  await acp.refuseConnections();
  await acp.dropSockets();
  await session.until({ phase: "stale" });
  const editing = session.edit(keys[0], "A");
  await session.until({ pending: [{ kind: "fork" }] });
  session.discard(session.now().pending[0].commandId);
  await expect(editing).rejects.toMatchObject({ code: "closed" });
  await acp.acceptConnections();
  await session.until({ phase: "live" });
  expect(await roots()).toHaveLength(1);
});

test("an edit keeps the prompt's files, which outlive the first version", async () => {
  const reader = scenario(
    async (t) => t.say(`${t.text} ${new TextDecoder().decode(await t.readFile(t.content[1]))}`),
    { accepts: ["text/plain"] },
  );
  const { acp, tab, session } = await talked([], { scenario: reader });
  session.send("read", { files: [new File(["notes"], "a.txt", { type: "text/plain" })] });
  await session.untilSaid("read notes");
  const edited = await tab.open(await session.edit(session.now().entryKeys[0], "sum up"));
  await edited.untilSaid("sum up notes");
  await acp.deleteSession(session.id);
  await (await tab.open(await edited.regenerate())).untilSaid("sum up notes");
});

test("a server without forks refuses with a notice", async () => {
  const { session } = await talked(["a"], { extensions: false });
  await expect(session.regenerate()).rejects.toMatchObject({ code: "invalid_params" });
  await session.until({ notices: [{ level: "error" }] });
});
