import { agent as v1Agent } from "@agentclientprotocol/sdk";
import { RequestError } from "@agentclientprotocol/sdk/experimental/v2";
import { apply, empty, reset, TantraAcpClient } from "tantra-acp/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { text } from "../../../../../e2e/support/plain-agent.js";
import { until } from "../../support/paging.js";
import {
  FAST,
  plainAgent,
  plainChat,
  storeOn,
  watch,
  webSocketFactory,
} from "../../support/plain.js";

const never = () => new Promise(() => {});

function echo(session, words) {
  session.say(`re ${session.history.length}`, `You said ${words}`);
  session.end();
}

describe("a reconnect", () => {
  test("replaces the transcript at once, with no row missing or doubled at any moment", async () => {
    const { agent, chat, session } = await plainChat((it) => it.say("a", "Hel"));
    chat.send("hi");
    await until(() => chat.rows().includes("Hel"));
    const since = chat.drawn.length;
    let goOn;
    agent.once("replayed", () => new Promise((resolve) => (goOn = resolve)));
    agent.drop();
    session.say("a", "lo");
    await until(() => goOn);
    expect(chat.now().phase).toBe("stale");
    goOn();
    await until(() => chat.now().phase === "live");

    expect(new Set(chat.drawn.slice(since).map(String))).toEqual(new Set(["hi,Hel", "hi,Hello"]));
    expect(chat.now()).toMatchObject({ running: true, writer: true });
  });

  test("keeps what no replay has: the title, the usage and how the last turn ended", async () => {
    const { chat, session, reconnect } = await plainChat((it) => it.say("a", "Half"));
    chat.send("hi");
    await until(() => chat.now().running);
    session.send("session_info_update", { title: "Greeting" });
    session.send("usage_update", { used: 5, size: 10 });
    session.end("error", { code: -32603, message: "Overloaded" });
    session.end("error", { code: -32603, message: "Overloaded" });
    await until(() => !chat.now().running);
    await reconnect();
    expect(chat.now()).toMatchObject({ title: "Greeting", usage: { used: 5 } });
    expect(chat.rows()).toEqual(["hi", "Half", "error"]);
  });

  test("keeps a usage that came in patches", async () => {
    const { chat, session, reconnect } = await plainChat(echo);
    const cost = { amount: 2, currency: "EUR" };
    session.send("usage_update", { used: 5, size: 10, cost });
    session.send("usage_update", { used: 7 });
    await expect.poll(() => chat.now().usage).toEqual({ used: 7, size: 10, cost });
    session.send("usage_update", { cost: null });
    await expect.poll(() => chat.now().usage).toEqual({ used: 7, size: 10 });
    await reconnect();
    expect(chat.now().usage).toEqual({ used: 7, size: 10 });
  });

  test("keeps the title that the agent stored for a rename", async () => {
    const { agent, store, chat, reconnect } = await plainChat(echo, {
      capabilities: { title: {} },
    });
    expect(store.getState().connection.canRename).toBe(true);
    chat.rename(" Trip ");
    await until(() => chat.now().title === "Trip");
    expect(agent.heard("session/set_title")).toEqual([{ sessionId: chat.id, title: " Trip " }]);
    await reconnect();
    expect(chat.now().title).toBe("Trip");
  });

  test("keeps how each turn ended, where the replay does not say", async () => {
    const reasons = { 1: "error", 2: "end_turn", 3: "cancelled" };
    const { chat, reconnect, session } = await plainChat((it, words) => {
      it.say(words, "Half");
      it.end(reasons[words]);
    });
    for (const words of Object.keys(reasons)) chat.send(words);
    await until(() => chat.now().state?.stopReason === "cancelled");
    session.state = { state: "idle" };
    await reconnect();
    expect(chat.rows()).toEqual(["1", "Half", "error", "2", "Half", "3", "Half", "cancelled"]);
  });

  test("ends the earlier turns of a replay that has no states, and not the one that runs", async () => {
    const { chat, reconnect } = await plainChat((it, words) =>
      words === "one" ? echo(it, words) : it.say("b", "Working"),
    );
    chat.send("one");
    chat.send("two");
    await until(() => chat.rows().includes("Working"));
    await reconnect();
    expect(chat.now().entries.map(({ final }) => final)).toEqual([
      undefined,
      true,
      undefined,
      false,
    ]);
  });
});

describe("a prompt", () => {
  test.each(["before", "after"])("runs once if the socket drops %s it is taken", async (when) => {
    const { agent, chat } = await plainChat(echo);
    agent.once(`${when} session/prompt`, () => (agent.drop(), never()));
    const commandId = chat.send("hi");
    await until(() => chat.rows().length === 2 && chat.now().outbox.length === 0);

    const keys = agent.heard("session/prompt").map(({ idempotencyKey }) => idempotencyKey);
    expect(keys).toEqual(when === "before" ? [commandId, commandId] : [commandId]);
    expect(agent.prompts).toEqual(["hi"]);
    expect(chat.now().entryKeys[0]).toBe(`user:${commandId}`);
    expect(chat.drawn.filter((rows) => rows.lastIndexOf("hi") > 0)).toEqual([]);
  });

  test("that repeats an earlier one is not mistaken for it in a replay", async () => {
    const { agent, chat } = await plainChat(echo);
    chat.send("yes");
    await until(() => chat.rows().length === 2);
    agent.once("before session/prompt", () => (agent.drop(), never()));
    const second = chat.send("yes");
    await until(() => chat.now().entries.length === 4);
    expect(agent.prompts).toEqual(["yes", "yes"]);
    expect(chat.now().entryKeys[2]).toBe(`user:${second}`);
  });

  test("that the agent echoes in other words ends as one row, under its command id", async () => {
    const { chat } = await plainChat(echo, { echo: () => [text("Reworded")] });
    const commandId = chat.send("hi");
    await until(() => chat.now().entryKeys[0] === `user:${commandId}`);
    await until(() => chat.now().outbox.length === 0);
    expect(chat.rows()).toEqual(["Reworded", "You said hi"]);
  });

  test("that the agent holds does not hold up a Stop", async () => {
    const { agent, chat } = await plainChat(() => {});
    chat.send("first");
    await until(() => chat.now().running);
    agent.once("before session/prompt", never);
    chat.send("second");
    await until(() => agent.heard("session/prompt").length === 2);
    chat.cancel();
    await until(() => !chat.now().running);
    expect(chat.now().entries.at(-1)).toMatchObject({ kind: "status", stopReason: "cancelled" });
  });

  test("whose response was lost is stopped by a Stop made offline", async () => {
    const { agent, chat } = await plainChat(() => {});
    agent.once("after session/prompt", () => (agent.drop(), never()));
    agent.once("before initialize", () => chat.cancel());
    chat.send("work");
    await until(() => chat.rows().includes("cancelled"));
    expect(chat.now().notices).toEqual([]);
  });
});

test("a late Stop is not sent once another tab has prompted", async () => {
  const { agent, chat, session, reconnect } = await plainChat(() => {});
  chat.send("mine");
  await until(() => chat.now().running);
  agent.once("before initialize", () => {
    chat.cancel();
    session.send("user_message", { messageId: "other", content: [text("theirs")] });
  });
  await reconnect();
  chat.send("next");
  await until(() => agent.prompts.includes("next"));
  expect(chat.now()).toMatchObject({ running: true, pending: [] });
  expect(agent.heard("session/cancel")).toEqual([]);
});

test("leaving a session never closes it, which would cancel its work", async () => {
  const agent = await plainAgent((it) => it.say("a", "Hel"));
  const store = storeOn(agent, { timing: { sessionGraceMs: 0 } });
  store.retain();
  const chat = await watch(store);
  chat.send("hi");
  await until(() => chat.rows().includes("Hel"));
  chat.release();
  await until(() => !chat.now());
  agent.sessions.get(chat.id).say("a", "lo");
  const again = await watch(store, chat.id);
  await until(() => again.rows().includes("Hello"));
  expect(agent.heard("session/close")).toEqual([]);
});

test("a session from another directory opens there, with the title that the list has", async () => {
  const listed = { additionalDirectories: ["/shared"] };
  const agent = await plainAgent(echo, { listed });
  const first = await watch(storeOn(agent, { cwd: "/project" }));
  first.send("hi");
  await until(() => first.rows().length === 2);
  const second = await watch(storeOn(agent), first.id);
  expect([second.now().title, second.rows()]).toEqual(["hi", ["hi", "You said hi"]]);
  expect(agent.heard("session/resume")).toMatchObject([{ cwd: "/project", ...listed }]);
});

test("a session and its row show one title, whether an update or the list tells of it", async () => {
  const { store, chat, session } = await plainChat(echo);
  const list = () => store.getState().list;
  async function titlesAfterRefresh() {
    const before = list();
    store.list.refresh();
    await until(() => list() !== before && !list().loading);
    return [chat.now().title, list().sessions[0].title];
  }
  session.title = "First";
  expect(await titlesAfterRefresh()).toEqual(["First", "First"]);
  session.send("session_info_update", { title: "Not in the list yet" });
  await until(() => chat.now().title !== "First");
  expect(await titlesAfterRefresh()).toEqual(["Not in the list yet", "Not in the list yet"]);
  session.title = "Only in the list";
  expect(await titlesAfterRefresh()).toEqual(["Only in the list", "Only in the list"]);

  for (const title of ["Draft", "Final"]) session.send("session_info_update", { title });
  await until(() => chat.now().title === "Final");
  // The list catches up a step at a time, and then another tab renames the session.
  for (const [listed, shown] of [
    ["Draft", "Final"],
    ["Final", "Final"],
    ["Draft", "Draft"],
  ]) {
    session.title = listed;
    expect(await titlesAfterRefresh()).toEqual([shown, shown]);
  }
});

test("a session that is opened again shows the option that was picked", async () => {
  const configOptions = [{ configId: "fast", name: "Fast", type: "boolean", currentValue: false }];
  const agent = await plainAgent(echo, { opened: { configOptions } });
  const store = storeOn(agent, { timing: { sessionGraceMs: 0 } });
  store.retain();
  const chat = await watch(store);
  chat.setConfigOption("fast", true);
  await until(() => chat.now().configOptions[0].currentValue);
  chat.release();
  await until(() => !chat.now());
  expect((await watch(store, chat.id)).now().configOptions[0].currentValue).toBe(true);
});

describe("a session that the agent has lost", () => {
  test.each([
    ["says so", () => {}],
    ["calls its id invalid", () => Promise.reject(RequestError.invalidParams())],
  ])("is not found if the agent %s, and leaves nothing to its id's next owner", async (_, act) => {
    const { agent, chat, session, store } = await plainChat(echo);
    session.send("session_info_update", { title: "Old" });
    await until(() => chat.now().title);
    agent.sessions.clear();
    agent.once("before session/resume", act);
    agent.drop();
    chat.send("hi");
    await until(() => chat.now().outbox[0]?.status === "failed");
    expect([chat.now().phase, chat.rows()]).toEqual(["not_found", ["hi"]]);

    expect(await store.list.create()).toBe(chat.id);
    agent.drop();
    await until(() => agent.heard("session/resume").length === 2 && chat.now().phase === "live");
    expect(chat.now().title).toBeNull();
  });

  test("only on this socket is resumed, so that its prompt can be retried", async () => {
    const { agent, chat, session } = await plainChat(echo);
    session.clients.clear();
    agent.once("before session/prompt", () => Promise.reject(new RequestError(-32002, "Closed")));
    const commandId = chat.send("hi");
    await until(() => agent.heard("session/resume").length === 1);
    chat.retry(commandId);
    await until(() => chat.rows().includes("You said hi"));
    expect(chat.rows()).toEqual(["hi", "You said hi"]);
  });
});

describe("a sign-in", () => {
  const authMethods = [{ type: "agent", methodId: "sso", name: "Company login" }];

  test("holds what was refused, survives a wrong try, and is repeated on the next socket", async () => {
    const agent = await plainAgent(echo, { authMethods });
    const store = storeOn(agent);
    const opening = watch(store);
    await until(() => store.getState().connection.signIn);
    const { methods, start } = store.getState().connection.signIn;
    expect(methods).toEqual([{ methodId: "sso", name: "Company login", description: null }]);

    agent.once("before auth/login", () => Promise.reject(new Error("Wrong")));
    await expect(start("sso")).rejects.toMatchObject({ code: "internal" });
    await start("sso");
    const chat = await opening;
    expect(store.getState().connection.signIn).toBeNull();

    agent.drop();
    chat.send("hi");
    await until(() => chat.rows().includes("You said hi"));
    expect(agent.heard("auth/login")).toHaveLength(3);
  });

  test("that hangs when it is repeated gives the choice back to its user", async () => {
    const agent = await plainAgent(echo, { authMethods });
    const store = storeOn(agent);
    const signIn = async () => {
      await until(() => store.getState().connection.signIn);
      await store.getState().connection.signIn.start("sso");
    };
    const [chat] = await Promise.all([watch(store), signIn()]);
    agent.once("before auth/login", never);
    agent.drop();
    chat.send("hi");
    await signIn();
    await until(() => chat.rows().includes("You said hi"));
    expect(agent.heard("auth/login")).toHaveLength(3);
  });

  test("that a page cannot do is an error that says so", async () => {
    const agent = await plainAgent(echo, { authMethods: [] });
    await expect(storeOn(agent).list.create()).rejects.toMatchObject({ code: "unauthorized" });
    expect(agent.heard("auth/login")).toEqual([]);
  });
});

describe("the bare client", () => {
  function clientOn({ url }, options?) {
    const client = new TantraAcpClient({ url, webSocketFactory, timing: FAST, ...options });
    onTestFinished(() => client.disconnect());
    return client;
  }

  test("refuses a plain agent unless it is asked to accept one, and can reset", async () => {
    const agent = await plainAgent(echo);
    await expect(clientOn(agent).connect()).rejects.toMatchObject({ code: "profile_unsupported" });
    expect(() => clientOn(agent, { acceptPlain: true })).toThrow("acceptPlain needs onReset");
  });

  test("that accepts one keeps its transcript through a lost response", async () => {
    const agent = await plainAgent(echo);
    let transcript = empty();
    const client = clientOn(agent, {
      acceptPlain: true,
      onUpdate: async (id, update) => void (transcript = apply(transcript, id, update)),
      onReset: (id) => (transcript = reset(transcript, id)),
    });
    await client.connect();
    const { sessionId } = await client.newSession();
    await client.prompt(sessionId, [text("one")]);
    agent.once("after session/prompt", () => (agent.drop(), never()));
    const { messageId } = await client.prompt(sessionId, [text("two")]);
    expect(transcript.sessions[sessionId].entries).toMatchObject([
      { kind: "user" },
      { text: "You said one", final: true },
      { kind: "user", id: messageId },
      { text: "You said two", final: true },
    ]);
  });
});

test("a v1 agent gets an error that says to put the CLI in front of it", async () => {
  const createAgent = () => v1Agent().onRequest("initialize", () => ({ protocolVersion: 1 }));
  const store = storeOn(await plainAgent(echo, { createAgent }));
  store.retain();
  await until(() => store.getState().connection.status === "failed");
  expect(store.getState().connection.error).toMatchObject({
    code: "profile_unsupported",
    message: expect.stringMatching(/ACP v1.*npx tantra-acp -- /),
  });
});
