import { TantraAcpClient } from "tantra-acp/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { basics } from "../support/scenarios.js";
import { goOffline, openTab, promptsIn, startServer, tabStorage } from "../support/tabs.js";

const KEY = "tantra-acp:ws://test/acp";

const OWN_CHATS = {
  scenario: basics,
  scope: ({ principal }) => ({ owner: principal }),
  policy: ({ auth, root }) => root.metadata.owner === auth.principal,
};

async function setUp(options = {}, serverOptions = OWN_CHATS) {
  const acp = await startServer(serverOptions);
  await acp.signIn("ada");
  const id = await acp.seed({ prompts: ["one"] });
  return { acp, id, tab: openTab(acp, options) };
}

const texts = async (acp) => (await acp.prompts()).map(({ text }) => text);
const sent = async (acp) =>
  JSON.stringify((await acp.frames()).filter(({ from }) => from === "client"));

async function comeBackAs(acp, tab, user) {
  await acp.signIn(user);
  await acp.acceptConnections();
  tab.store.retry();
  await tab.untilConnection("open");
}

describe.each([
  ["a storage", {}],
  ["storage: false", { storage: false }],
])("with %s", (_name, options) => {
  test("a reconnect as another user starts empty, and the first finds their prompt again", async () => {
    // This policy would let Bob send it.
    const { acp, id, tab } = await setUp(options, { scenario: basics });
    const session = await tab.open(id);
    await goOffline(acp, tab);
    session.send("secret");
    await comeBackAs(acp, tab, "bob");
    await session.until({ phase: "live", outbox: [] });
    // An action that was kept from Ada's page does not act for Bob.
    session.send("late secret");
    tab.store.session(id).send("two");
    await session.untilSaid("Got two.");
    expect(await sent(acp)).not.toContain("secret");

    await acp.signIn("ada");
    await expect.poll(() => texts(acp)).toContain("secret");
  });
});

test("signing out empties the store and says so, and signing in brings the session back", async () => {
  const { acp, id, tab } = await setUp();
  const session = await tab.open(id);
  await acp.signOut();
  await expect.poll(() => tab.store.getState().connection.error?.code).toBe("unauthorized");
  expect(JSON.stringify([...tab.store.getState().sessions])).not.toContain("Got one");
  await acp.signIn("ada");
  await session.untilSaid("Got one.");
});

test("a user who is refused right after replacing another has their words hidden, and kept", async () => {
  // The first dial is Ada's, the second names Bob, and the third is that of Bob's own store.
  let dials = 0;
  let release;
  const held = new Promise((resolve) => (release = resolve));
  async function url() {
    if (++dials === 3) await held;
    return "ws://test/acp";
  }
  const { acp, id, tab } = await setUp({ url }, { scenario: basics });
  const shown = () => JSON.stringify([...tab.store.getState().sessions]);
  await tab.open(id);
  await acp.signIn("bob");
  await expect.poll(() => dials).toBe(3);
  tab.store.session(id).send("secret");
  await expect.poll(shown).toContain("secret");

  await acp.signOut();
  release();
  await expect.poll(() => tab.store.getState().connection.error?.code).toBe("unauthorized");
  expect(shown()).not.toContain("secret");
  await comeBackAs(acp, tab, "bob");
  await expect.poll(() => texts(acp)).toContain("secret");
});

test("what a user sends while signed out waits for them, through a reload and another user", async () => {
  const { acp, id, tab } = await setUp({}, { scenario: basics });
  await tab.open(id);
  await acp.signOut();
  await expect.poll(() => tab.store.getState().connection.error?.code).toBe("unauthorized");
  tab.store.session(id).send("secret");
  await acp.signIn("bob");
  const next = tab.reload();
  await next.open(id);
  expect(await sent(acp)).not.toContain("secret");
  await acp.signIn("ada");
  await expect.poll(() => texts(acp)).toEqual(["secret"]);
});

test("a user who is disconnected, and still signed in, keeps their page", async () => {
  const { acp, id, tab } = await setUp();
  const session = await tab.open(id);
  const before = session.history().length;
  await acp.disconnect("ada");
  session.send("two");
  await session.untilSaid("Got two.");
  for (const state of session.history().slice(before)) expect(promptsIn(state)).toContain("one");
});

test("a stored prompt goes ahead of one that is sent before the handshake", async () => {
  const { acp, id, tab } = await setUp();
  const session = await tab.open(id);
  await goOffline(acp, tab);
  session.send("first");
  const next = tab.reload();
  next.store.session(id).send("second");
  await comeBackAs(acp, next, "ada");
  await expect.poll(() => texts(acp)).toEqual(["first", "second"]);
});

test("against a server that names no user, the app's `user` tells them apart", async () => {
  const { acp, id, tab } = await setUp({ user: "ada" }, { scenario: basics, extensions: false });
  const session = await tab.open(id);
  await goOffline(acp, tab);
  session.send("secret");
  tab.store.close();
  await acp.acceptConnections();
  await openTab(acp, { storage: tab.storage, user: "bob" }).open(id);
  expect(await sent(acp)).not.toContain("secret");
  const again = await openTab(acp, { storage: tab.storage, user: "ada" }).open(id);
  again.claimWriter();
  await again.untilSaid("Got secret.");
});

test("an earlier release's prompt goes only to a user who may open its session", async () => {
  const { acp, id } = await setUp();
  const content = [{ type: "text", text: "secret" }];
  const prompts = [{ sessionId: id, commandId: crypto.randomUUID(), content }];
  const storage = tabStorage(new Map([[KEY, JSON.stringify({ version: 1, prompts })]]));
  await acp.signIn("bob");
  const tab = openTab(acp, { storage });
  await tab.watch(id).until({ phase: "not_found", outbox: [] });
  expect(await sent(acp)).not.toContain("secret");
  await acp.signIn("ada");
  await expect.poll(() => texts(acp)).toEqual(["secret"]);
  expect(storage.items.has(KEY)).toBe(false);
});

test("the bare client fails rather than go on as another user", async () => {
  const { acp, id } = await setUp({}, { scenario: basics });
  const client = new TantraAcpClient({
    url: "ws://test/acp",
    webSocketFactory: acp.webSocketFactory,
    timing: { reconnectBaseMs: 1 },
  });
  onTestFinished(() => client.disconnect());
  await client.connect();
  await client.resume(id, { mode: "write" });
  await acp.signIn("bob");
  await expect.poll(() => client.state.error?.message).toContain("Another user has signed in");
  expect(client.state.connection).toBe("failed");
});

test("the test server says what is wrong with a sign-in or a sign-out", async () => {
  const acp = await startServer();
  await expect(acp.signOut()).rejects.toThrow("Nobody is signed in");
  await expect(acp.signIn({ principal: {} })).rejects.toThrow("takes a user's id");
});
