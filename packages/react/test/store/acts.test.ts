/** Every act waits through an outage and a reload, and then takes effect once. */
import { mkdtempSync, openAsBlob, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { scenario } from "tantra-acp/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { basics } from "../support/scenarios.js";
import { goOffline, goOnline, openTab, openTappedTab, promptsIn } from "../support/tabs.js";
import { said, startServer, tabStorage } from "../support/tabs.js";

const MODELS = ["small", "medium", "large"];
const rootsOf = (acp) => acp.runtime.listRoots({ limit: 10 });

async function holding(options = {}) {
  const acp = await startServer({ scenario: basics, models: MODELS, ...options });
  const tab = openTappedTab(acp);
  const session = await tab.open();
  session.send("hold");
  await session.untilSaid("Holding.");
  return { acp, tab, session };
}

describe.each(["more failed dials", "a reload"])("through %s", (trial) => {
  async function comeBack(acp, tab) {
    if (trial === "a reload") {
      tab = tab.reload();
      tab.store.retain();
    } else {
      tab.store.retry();
      await tab.untilConnection("connecting");
    }
    await tab.untilConnection("failed");
    await goOnline(acp, tab);
    return tab;
  }

  test.each([true, false])("a Stop waits, with extensions %s", async (extensions) => {
    const { acp, tab, session } = await holding({ extensions });
    await goOffline(acp, tab);
    session.cancel();
    const again = await (await comeBack(acp, tab)).open(session.id);
    await again.until({ running: false, state: { stopReason: "cancelled" }, pending: [] });
    expect(again.now().notices).toEqual([]);
  });

  test("a rename, an option, a withdrawal and a deletion wait", async () => {
    const { acp, tab, session } = await holding();
    const spareId = await acp.seed({ prompts: [] });
    const queuedId = session.send("queued");
    await session.until({ queue: { length: 1 } });
    await goOffline(acp, tab);
    session.rename("Renamed");
    session.setModel("large");
    session.withdraw(queuedId);
    void tab.store.list.delete(spareId);
    const again = await (await comeBack(acp, tab)).open(session.id);
    await again.until({ title: "Renamed", queue: [], pending: [] });
    await expect.poll(() => rootsOf(acp)).toMatchObject([{ id: session.id, model: "large" }]);
  });

  test("first prompts wait, and run in one session with the option that was picked", async () => {
    const acp = await startServer({ scenario: basics, models: MODELS });
    const tab = openTab(acp);
    tab.store.retain();
    await expect.poll(() => tab.store.getState().newSession.configOptions).toHaveLength(1);
    await goOffline(acp, tab);
    const chat = tab.store.session(null);
    chat.send("one", { metadata: { page: "orders" } });
    chat.send("two", { metadata: { page: "orders" } });
    chat.setModel("large");
    await expect.poll(() => tab.store.getState().newSession.outbox).toHaveLength(2);

    const back = await comeBack(acp, tab);
    await expect.poll(() => back.store.getState().newSession.created?.prompted).toBe(true);
    const session = await back.open(back.store.getState().newSession.created.sessionId);
    await session.untilSaid("Got one.Got two.");
    expect(await rootsOf(acp)).toMatchObject([
      { id: session.id, model: "large", clientMetadata: { page: "orders" } },
    ]);
    expect(back.store.getState().newSession.outbox).toEqual([]);
  });
});

test("a Stop that has waited out a reload spares what another tab has sent since", async () => {
  const { acp, tab, session } = await holding();
  await goOffline(acp, tab);
  session.cancel();
  tab.store.close();
  await acp.acceptConnections();
  const other = await openTab(acp).open(session.id);
  other.send("later");
  await other.until({ queue: { length: 1 } });
  await tab.reload().open(session.id);
  await other.untilSaid("Got later.");
  expect(said(other.now())).not.toContain("Released.");
});

test("a Stop that has waited out a reload spares what the new page has written", async () => {
  const { acp, tab, session } = await holding();
  await goOffline(acp, tab);
  session.cancel();
  const again = tab.reload().watch(session.id);
  again.send("later");
  await acp.acceptConnections();
  await again.untilSaid("Got later.");
});

test("a subagent that the server had lost is opened again once it asks, with its call", async () => {
  const helper = scenario(async (t) => {
    await t.say("Starting.");
    await t.gate("ask");
    await t.tool({ name: "deploy", approval: true });
  });
  const lead = scenario((t) => t.spawn("helper", "go"), { subagents: { helper } });
  const acp = await startServer({ scenario: lead });
  const tab = openTappedTab(acp);
  const session = await tab.open();
  session.send("go");
  await session.until({ roster: { length: 1 } });
  const child = await tab.open(session.now().roster[0].sessionId);
  // As after a restored backup, whose turn then spawns the same subagent again.
  tab.tap.hear(child.id, { sessionUpdate: "_tantra_notice", code: "session_deleted" });
  await child.until({ phase: "not_found" });
  await acp.release("ask");
  await session.until({ ask: { toolCall: { name: "deploy" } } });
});

test("a double click on Stop is one Stop, and Undo takes it back", async () => {
  const { acp, tab, session } = await holding();
  await goOffline(acp, tab);
  session.cancel();
  session.cancel();
  await session.until({ pending: [{ kind: "stop", status: "held" }] });
  expect(session.discard(session.now().pending[0].commandId)).toBe(true);
  await goOnline(acp, tab);
  await session.until({ writer: true, pending: [] });
  await acp.release("held");
  await session.untilSaid("Released.");
});

test.each([
  ["_tantra_acp/session/rename", "rename", "title"],
  ["session/set_config_option", "setModel", "model"],
])("a repeat of %s does not undo what another tab has set since", async (method, act, field) => {
  const acp = await startServer({ scenario: basics, models: MODELS });
  const tab = openTappedTab(acp);
  const session = await tab.open();
  const stored = async () => (await acp.runtime.header(session.id))[field];
  tab.tap.mute = () => true;
  session[act]("medium");
  await expect.poll(stored).toBe("medium");
  (await openTab(acp).open(session.id))[act]("large");
  await expect.poll(stored).toBe("large");
  tab.tap.mute = () => false;
  tab.tap.cut();
  await expect.poll(() => tab.tap.count(method)).toBe(2);
  await session.until({ pending: [] });
  expect(await stored()).toBe("large");
});

describe("a first prompt", () => {
  async function offline(options = {}) {
    const acp = await startServer({ scenario: basics, ...options });
    const tab = openTab(acp);
    tab.store.retain();
    await tab.untilConnection("open");
    await goOffline(acp, tab);
    const commandId = tab.store.session(null).send("one");
    return { acp, tab, commandId };
  }

  test("makes one session, though the server restarts before it has answered", async () => {
    const acp = await startServer({ scenario: basics });
    const tab = openTappedTab(acp);
    tab.tap.mute = ({ result }) => result?.sessionId !== undefined;
    const chat = tab.store.session(null);
    chat.send("one");
    const started = chat.start();
    await expect.poll(() => rootsOf(acp)).toHaveLength(1);
    tab.tap.mute = () => false;
    await acp.restart();
    const session = await tab.open(await started);
    await session.untilSaid("Got one.");
    expect(await rootsOf(acp)).toMatchObject([{ id: session.id }]);
  });

  test("that a duplicated tab has copied runs once, in one session", async () => {
    const { acp, tab } = await offline();
    const copy = openTab(acp, { storage: tabStorage(tab.storage.items) });
    copy.store.retain();
    await Promise.all([goOnline(acp, tab), goOnline(acp, copy)]);
    for (const { store } of [tab, copy])
      await expect.poll(() => store.getState().newSession.created).not.toBeNull();
    const [{ id }, ...others] = await rootsOf(acp);
    const session = await copy.open(id);
    await session.until({ outbox: [], entries: [{ kind: "user" }, { text: "Got one." }] });
    expect([others, promptsIn(session.now())]).toEqual([[], ["one"]]);
  });

  test("waits for a retry after a reload, where the server could make its session twice", async () => {
    const { acp, tab, commandId } = await offline({ extensions: false });
    const { store } = tab.reload();
    await acp.acceptConnections();
    store.retain();
    await expect.poll(() => store.getState().newSession.outbox[0]?.status).toBe("failed");
    expect(await rootsOf(acp)).toEqual([]);
    store.session(null).retry(commandId);
    await expect.poll(() => acp.prompts()).toMatchObject([{ text: "one" }]);
  });

  test("that is taken back leaves no session", async () => {
    const { acp, tab, commandId } = await offline();
    tab.store.session(null).discard(commandId);
    await goOnline(acp, tab);
    const own = await tab.store.list.create();
    expect(await rootsOf(acp)).toMatchObject([{ id: own }]);
    expect(await acp.prompts()).toEqual([]);
  });
});

describe("a file", () => {
  const reader = scenario(
    async (t) => {
      const links = t.content.filter(({ uri }) => uri);
      const bytes = await Promise.all(links.map((link) => t.readFile(link)));
      await t.say([`<${bytes.map((each) => new TextDecoder().decode(each)).join()}>`]);
    },
    { accepts: ["text/plain"] },
  );

  test("that is attached to an edit reaches the agent", async () => {
    const acp = await startServer({ scenario: reader });
    const tab = openTab(acp);
    const session = await tab.open(await acp.seed({ prompts: ["a"] }));
    const link = tab.store.files.attach(new File(["notes"], "a.txt", { type: "text/plain" }));
    const edited = await tab.open(await session.edit(session.now().entryKeys[0], [link]));
    await edited.untilSaid("<notes>");
  });

  test("reads as it was sent, after the original has gone from the disk", async () => {
    const directory = mkdtempSync(join(tmpdir(), "tantra-acp-"));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    const path = join(directory, "a.txt");
    writeFileSync(path, "notes");
    const file = new File([await openAsBlob(path)], "a.txt", { type: "text/plain" });
    const tab = openTab(await startServer({ scenario: reader }));
    const session = await tab.open();
    session.send("", { files: [file] });
    await session.untilSaid("<notes>");
    rmSync(path);
    const blob = await tab.store.files.read(session.id, session.now().entries[0].content[0]);
    expect(await blob.text()).toBe("notes");
  });
});
