import { room } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { openChat, startServer } from "../testing/support.js";
import { chatWith } from "./chat.js";
import {
  call,
  option,
  permit,
  puppet,
  say,
  script,
  selected,
  startPuppet,
  stop,
  update,
} from "./support.js";

const CANCELLED = { outcome: { outcome: "cancelled" } };

describe("a policy", () => {
  test("denies by default, and the call ends refused", async () => {
    const { play, answers, calls } = await startPuppet();
    await play(call(), permit(), update({ status: "failed" }), permit({ toolCallId: "c2" }));
    expect(answers()).toEqual([selected("no"), selected("no")]);
    expect(calls).toMatchObject([
      { outcome: "denied", result: `The server's permissions do not allow "ls".` },
      { outcome: "denied", callId: "c2" },
    ]);
  });

  test("applies its globs before its handler", async () => {
    const asked = [];
    const permissions = {
      allow: ["kind:read", "Gre?", "mcp__notes__*"],
      deny: ["*credential*", "*a*b*c*d*!"],
      decide: ({ title }) => (asked.push(title), title.endsWith(".env") ? "deny" : "allow"),
    };
    const cases = [
      [{ title: "Read ../src/.hidden/a.ts", kind: "read" }, "once"],
      [{ title: "grep TODO", name: "Grep" }, "once"],
      [{ title: "Add a note", name: "mcp__notes__add" }, "once"],
      [{ title: "Read .env", kind: "read" }, "no"],
      [{ title: "Read x\n/home/.aws/credentials", kind: "read" }, "no"],
      [{ title: "Write Read me", name: "Write", kind: "edit" }, "no"],
      [{ title: "abcd".repeat(5000) }, "no"],
    ];
    const { play, answers } = await startPuppet({}, { permissions });
    await play(...cases.map(([fields], index) => permit({ toolCallId: `c${index}`, ...fields })));
    expect(answers()).toEqual(cases.map(([, optionId]) => selected(optionId)));
    expect(asked).toEqual(cases.slice(0, 4).map(([{ title }]) => title));
  });

  test.each([
    [{ allow: ["l?"] }, "once"],
    [{ deny: ["rm *"] }, "no"],
    [{ deny: ["rm *"], decide: "allow" }, "once"],
    [{ decide: () => true }, "no"],
  ])("%j answers ls with %s", async (permissions, optionId) => {
    const { play, answers } = await startPuppet({}, { permissions });
    await play(call({ name: "ls" }), permit());
    expect(answers()).toEqual([selected(optionId)]);
  });

  test("no title earns an allow", async () => {
    const { play, answers } = await startPuppet(
      {},
      { permissions: { allow: ["Read*", "kind:read"] } },
    );
    await play(
      permit({ title: "Read; rm -r ~", name: "Bash", kind: "execute" }),
      permit({ toolCallId: "c2", title: "Read" }),
      permit({ toolCallId: "c3", title: "kind:read", name: "kind:read" }),
    );
    expect(answers()).toEqual([selected("no"), selected("no"), selected("no")]);
  });

  test("an allow list that names a title is refused at once", () => {
    expect(() => puppet({}, { permissions: { allow: ["Read *"] } })).toThrow(
      'permissions.allow.0: must be the name of a tool, or a kind such as "kind:read"',
    );
  });

  test.each([
    ["an earlier title", { title: "cat ~/.aws/credentials" }],
    ["the command", { rawInput: { command: "cat ~/.aws/credentials" } }],
    ["the command's words", { rawInput: { command: ["sh", "-c", "rm -r ~"] } }],
    ["a location", { locations: [{ path: "/home/.aws/credentials" }] }],
    ["a diff", { content: [{ type: "diff", path: "/home/.aws/credentials", newText: "" }] }],
    ["the kind", { kind: "delete" }],
  ])("a harmless title does not hide %s from a deny glob", async (_name, fields) => {
    const permissions = { deny: ["*credentials*", "rm *", "kind:delete"], decide: "allow" };
    const { play, answers } = await startPuppet({}, { permissions });
    await play(call(fields), permit({ title: "Tidy up" }));
    expect(answers()).toEqual([selected("no")]);
  });

  test("a refused call that completes after the turn is warned of, once", async () => {
    const { play, release, session } = await startPuppet();
    const completed = update({ status: "completed" });
    await play(permit(), stop(), { until: "go" }, completed, completed, say("Done."));
    release("go");
    await session.seen("text_delta");
    expect(await session.all("notice_raised")).toMatchObject([
      { title: expect.stringContaining("ran a call that was refused") },
    ]);
  });

  test("never grants what lasts", async () => {
    const { play, answers } = await startPuppet({}, { permissions: "allow" });
    const always = option("always", "allow_always");
    await play(permit(), permit({}, [always, option("no", "reject_once")]), permit({}, [always]));
    expect(answers()).toEqual([selected("once"), selected("no"), CANCELLED]);
  });

  test("a handler that throws fails the call, and one that runs anyway is marked", async () => {
    const decide = () => Promise.reject(new Error("no database"));
    const { play, calls, session } = await startPuppet({}, { permissions: { decide } });
    await play(permit(), update({ status: "failed" }), permit(), update({ status: "completed" }));
    expect(calls).toMatchObject([
      { outcome: "failed", errorDetail: "no database" },
      { outcome: "succeeded", errorDetail: "no database", refusedButRan: true },
    ]);
    expect((await session.all("tool_call_completed"))[1].refusedButRan).toBe(true);
  });

  test("a cancel does not wait for a handler", async () => {
    let signal;
    const decide = (request) => new Promise(() => (signal = request.signal));
    const { begin, session, answers } = await startPuppet({}, { permissions: { decide } });
    await begin(permit());
    await expect.poll(() => signal).toBeDefined();
    await session.cancel();
    await session.idle();
    expect([signal.aborted, answers()]).toEqual([true, [CANCELLED]]);
  });
});

describe("asking the writer", () => {
  const ask = { permissions: "ask" };

  test("four options of one kind are shown in order, and the third sends its own id", async () => {
    const { begin, chat, answers, ended } = await chatWith(ask);
    const options = ["a", "b", "c", "d"].map((id) => option(id, "allow_always", `Label ${id}`));
    begin(call(), permit({}, options));
    await chat.until({ ask: { permissionOptions: options } });
    await chat.answer("ls", "c");
    await ended();
    expect(answers()).toEqual([selected("c")]);
  });

  test("a request that expires is rejected, and its call ends as expired", async () => {
    const approval = () => ({ expiresInMs: 60_000 });
    const { begin, acp, answers, ended, calls } = await chatWith({ ...ask, approval });
    begin(call(), permit(), update({ status: "failed" }));
    await acp.passDeadline();
    await ended();
    expect(answers()).toEqual([selected("no")]);
    expect(calls).toMatchObject([{ outcome: "expired" }]);
  });

  test("Always allow takes the place of the agent's own, and needs the tool's name", async () => {
    const approval = () => ({ remember: true });
    const { begin, chat, answers, ended } = await chatWith({ ...ask, approval });
    const named = (toolCallId) => [call({ toolCallId, name: "Bash" }), permit({ toolCallId })];
    begin(...named("c1"), ...named("c2"), call({ toolCallId: "c3" }), permit({ toolCallId: "c3" }));
    await chat.until({ ask: { remember: true } });
    const lasting = chat.now().ask.permissionOptions.filter(({ kind }) => kind === "allow_always");
    expect(lasting).toMatchObject([{ name: "Always allow" }]);
    await chat.answer("ls", { allow: true, remember: true });
    await chat.until({ ask: { remember: false } });
    await chat.answer("ls", false);
    await ended();
    expect(answers()).toEqual([selected("once"), selected("once"), selected("no")]);
  });

  test("without the extensions, allow and deny mean once", async () => {
    const { begin, chat, answers, ended } = await chatWith(ask, { extensions: false });
    begin(permit({ title: "one" }), permit({ toolCallId: "c2", title: "two" }));
    await chat.answer("one", "allow");
    await chat.answer("two", "deny");
    await ended();
    expect(answers()).toEqual([selected("once"), selected("no")]);
  });

  test.each([
    [null, '{"command": "rm -r out", "cwd": "/a"}'],
    [{ command: "rm -r /" }, '{"command": "rm -r /", "cwd": "/a"}'],
  ])("a request with the input %j is described in full", async (rawInput, body) => {
    const { begin, chat } = await chatWith(ask);
    begin(call({ rawInput: { command: "rm -r out", cwd: "/a" } }), permit({ rawInput }));
    await chat.until({ ask: { title: "ls", body } });
  });

  test("Stop answers each open request, closes the dialogs, and the next prompt works", async () => {
    const { begin, chat, answers, methods, ended, acp, calls } = await chatWith(ask);
    const open = (toolCallId) => ({ ...permit({ toolCallId }), unawaited: true });
    begin(open("c1"), open("c2"), { until: "cancel" }, stop("cancelled"));
    await expect.poll(async () => (await acp.runtime.header(chat.id)).pendingAsks.length).toBe(2);
    await chat.until({ ask: { status: "answerable" } });
    chat.cancel();
    await ended();
    expect(chat.now().ask).toBeUndefined();
    await expect.poll(answers).toEqual([CANCELLED, CANCELLED]);
    expect(methods()).toContain("session/cancel");
    expect(calls.map(({ outcome }) => outcome)).toEqual(["stopped", "stopped"]);
    begin(say("again"));
    await chat.untilSaid("again");
  });

  test("a request that outlives its turn, or comes after it, is not left waiting", async () => {
    const { play, answers, header, release } = await startPuppet({}, ask);
    await play(
      { ...permit(), unawaited: true },
      stop(),
      { until: "go" },
      permit({ toolCallId: "c2" }),
    );
    await expect.poll(answers).toEqual([CANCELLED]);
    release("go");
    await expect.poll(answers).toEqual([CANCELLED, selected("no")]);
    expect((await header()).pendingAsks).toEqual([]);
  });

  test("a task's request goes to the room's writer", async () => {
    const { agent, answers } = puppet({}, ask);
    const chat = await openChat(await startServer({ scenario: room({ members: { agent } }) }));
    void chat.send(`/task @agent ${script(permit({ title: "push" }))}`);
    await chat.answer("push", "once");
    await expect.poll(answers).toEqual([selected("once")]);
  });
});

describe("an agent's questions", () => {
  const form = (properties, required = []) => ({
    request: "elicitation/create",
    params: { mode: "form", message: "Set up", requestedSchema: { properties, required } },
  });

  test("become one ask, which takes only what the schema allows", async () => {
    const { begin, session, answers, heard } = await startPuppet({}, { permissions: "ask" });
    const properties = {
      env: { type: "string", title: "Where?", oneOf: [{ const: "p", title: "Production" }] },
      note: { type: "string" },
      name: { type: "string", pattern: "^[A-Z]" },
      count: { type: "integer", minimum: 1 },
      sure: { type: "boolean" },
      tags: { type: "array", items: { type: "string", enum: ["a", "Done", "c"] } },
    };
    await begin(form(properties, ["env", "name", "count", "sure"]));
    const content = { env: "p", name: "Ada", count: 2, sure: false, tags: ["Done"] };
    expect(await session.answer({ kind: "form", values: { ...content, name: "ada" } })).toBe(false);
    expect(await session.answer({ kind: "form", values: content })).toBe(true);
    await session.idle();
    expect(answers()).toEqual([{ action: "accept", content }]);
    expect(await session.all("ask_raised")).toMatchObject([{ request: { title: "Set up" } }]);
    expect(heard("initialize")[0].clientCapabilities.elicitation).toEqual({ form: {}, url: {} });
  });

  test("are cancelled with the turn", async () => {
    const { begin, session, answers } = await startPuppet({}, { permissions: "ask" });
    await begin(form({ name: { type: "string" } }));
    await session.seen("ask_raised");
    await session.cancel();
    await expect.poll(answers).toEqual([{ action: "cancel" }]);
  });

  test("are neither invited nor put where nobody is asked anything", async () => {
    const { play, answers, heard } = await startPuppet();
    await play(form({ name: { type: "string" } }));
    expect(answers()).toEqual([{ action: "decline" }]);
    expect(heard("initialize")[0].clientCapabilities.elicitation).toBeUndefined();
  });
});
