import { expect, test } from "vitest";
import { AWKWARD, onEachStore } from "../journal/fixtures.js";
import { serve } from "./support/serve.js";
import { START } from "./support/wire-client.js";

const WATCH = "_tantra_acp/session/watch_list";
const CHANGED = "_tantra_acp/session/list_changed";
const ALL = { prompt: true, cancel: true, fork: true, configure: true, rename: true, delete: true };
const as = (name) => ({ principal: name, submittedBy: name });
const scope = ({ principal }) => ({ owner: principal });
const titlesOf = ({ sessions }) => sessions.map(({ title }) => title);

onEachStore("shared chats", (newStore) => {
  test("the list has a user's own chats and the shared ones, paged, searched and live", async () => {
    const { runtime, connect } = await serve({
      store: await newStore(),
      scope,
      shared: () => [{ org: AWKWARD, team: "a" }, { team: "open" }],
      policy: ({ operation, root, auth }) =>
        root.metadata.owner === auth.principal || (operation === "resume" && !root.metadata.secret),
    });
    const create = (title, metadata) => runtime.create({ agent: "assistant", title, metadata });
    await create("own and shared", { owner: "bob", org: AWKWARD, team: "a" });
    await create("half of a filter", { owner: "ada", org: AWKWARD, team: "b" });
    await create("team plan", { owner: "ada", org: AWKWARD, team: "a" });
    await create("refused by policy", { owner: "ada", team: "open", secret: "yes" });
    await create("open plan", { owner: "cy", team: "open" });
    await create("own", { owner: "bob" });

    const bob = await connect("extended", as("bob"));
    const first = await bob.request(WATCH, { limit: 2 });
    const rest = await bob.request(WATCH, { cursor: first.nextCursor });
    const titles = ["own", "open plan", "team plan", "own and shared"];
    expect([...titlesOf(first), ...titlesOf(rest)]).toEqual(titles);
    expect(titlesOf(await bob.request("session/list"))).toEqual(titles);
    expect(titlesOf(await bob.request(WATCH, { query: "plan" }))).toEqual(titles.slice(1, 3));
    expect(first.sessions.map(({ shared, can }) => ({ shared, can }))).toEqual([
      {},
      { shared: true, can: { rename: false, delete: false } },
    ]);

    await create("another team", { owner: "ada", team: "b" });
    const { id } = await create("news", { owner: "ada", team: "open" });
    expect(titlesOf((await bob.frame({ method: CHANGED })).params)).toEqual(["news"]);
    await runtime.patchHeader(id, { metadata: { team: "b" } });
    expect((await bob.frame({ method: CHANGED })).params).toEqual({ sessions: [], removed: [id] });
  });
});

test("chats that policy hides leave no gap in a page, and no trace in its cursor", async () => {
  const { runtime, connect } = await serve({
    policy: ({ root }) => !root?.metadata.secret,
  });
  const create = (title, metadata) => runtime.create({ agent: "assistant", title, metadata });
  const shown = [];
  for (let nth = 0; nth < 51; nth++) {
    shown.unshift(await create(`chat ${nth}`, {}));
    await create("hidden", { secret: "yes" });
    await create("hidden", { secret: "yes" });
  }
  const bob = await connect("extended", as("bob"));
  const live = await bob.request(WATCH, {});
  const plain = await bob.request("session/list");
  for (const page of [live, plain])
    expect(titlesOf(page)).toEqual(shown.slice(0, 50).map(({ title }) => title));
  expect(live.nextCursor).toBe(live.sessions[49].order);
  expect(plain.nextCursor).toBe(shown[49].id.replaceAll("-", ""));
  expect(titlesOf(await bob.request("session/list", { cursor: plain.nextCursor }))).toEqual([
    "chat 0",
  ]);
  expect(await bob.request(WATCH, { cursor: live.nextCursor })).toEqual({
    sessions: [expect.objectContaining({ title: "chat 0" })],
  });
});

test("a list is told to reload when what is shared with its user changes", async () => {
  let teams = [];
  const { connect } = await serve({ scope, shared: () => teams, recheckMs: 50 });
  const bob = await connect("extended", as("bob"));
  await bob.request(WATCH, {});
  teams = [{ team: "a" }];
  expect((await bob.frame({ method: CHANGED })).params).toMatchObject({ reload: true });
});

test.each([
  ["prompt", ["prompt", "fork"]],
  ["claim_writer", ["prompt", "cancel"]],
  ["cancel", ["cancel"]],
  ["new", ["fork"]],
  ["set_model", ["configure"]],
  ["rename", ["rename"]],
  ["delete", ["delete"]],
])("a reader who is refused %s cannot %j", async (refused, lacking) => {
  const policy = ({ operation, auth }) => auth.principal === "ada" || operation !== refused;
  const { open, join: joinAs } = await serve({ policy });
  const { id } = await open("extended", as("ada"));
  const bob = await joinAs(id, {}, "extended", as("bob"));
  const can = { ...ALL, ...Object.fromEntries(lacking.map((right) => [right, false])) };
  expect(bob.ofKind("_tantra_acp_access")).toMatchObject([{ can, userId: "bob" }]);
});

test("rights follow a chat's metadata at once, and a policy that fails hides no control", async () => {
  const previews = new Set();
  function policy({ operation, root, preview }) {
    if (operation === "delete") throw new Error("The database is down");
    if (operation === "prompt") previews.add(preview);
    return operation !== "prompt" || !root.metadata.archived;
  }
  const { runtime, connect } = await serve({ policy });
  const ada = await connect("extended", as("ada"));
  const id = await ada.newSession();
  expect(await ada.update({ sessionUpdate: "_tantra_acp_access" })).toMatchObject({ can: ALL });
  await ada.turn(id, "hi");
  expect([...previews]).toEqual([true, undefined]);
  await runtime.patchHeader(id, { metadata: { archived: "yes" } });
  expect((await ada.update({ sessionUpdate: "_tantra_acp_access" })).can.prompt).toBe(false);
});

test("a prompt names its sender, unless view removes that, and only to our own client", async () => {
  function view(logged) {
    if (logged.event.input?.text === "anonymous") delete logged.event.input.submittedBy;
    return logged;
  }
  const { open, join: joinAs } = await serve({ view });
  const { client, id } = await open("extended", as("ada"));
  await client.turn(id, "signed");
  await client.turn(id, "anonymous");
  const senders = client.ofKind("user_message").map(({ _meta }) => _meta["tantra-acp"].sentBy);
  expect(senders).toEqual(["ada", undefined]);
  const other = await joinAs(id, { replayFrom: START }, "profile", as("bob"));
  expect(other.ofKind("user_message")).toHaveLength(2);
  expect(JSON.stringify(other.frames)).not.toContain("sentBy");
});
