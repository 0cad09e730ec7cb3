import { inspect } from "node:util";
import { PublicError, scenario } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { record } from "../../src/testing/recording/record.js";
import { call, permit, puppet, say, script, stage, startPuppet } from "../agents/support.js";
import { forever, startSession } from "../runtime/harness.js";

const MI = 1024 * 1024;
const KEY = "sk-FAKE-123";
const nested = (depth: number) => JSON.parse("[".repeat(depth) + "]".repeat(depth));
const failureOf = async (session) => (await session.all("turn_failed")).at(-1)?.error;

describe("what an agent writes", () => {
  const tool = (callId, args?) => ({ type: "tool_call_requested", callId, name: "x", args });
  test.each([
    [
      "a result too large to send",
      (turn) => turn.emit(tool("c", "x".repeat(16 * MI))),
      "The output tool_call_requested is larger than 16,777,216 characters",
    ],
    [
      "an input nested 501 deep",
      (turn) => turn.emit(tool("c", nested(501))),
      "The output tool_call_requested is nested more than 500 levels deep",
    ],
    [
      "a message that never ends, from an agent that ignores errors",
      async (turn) => {
        const text = "x".repeat(MI);
        for (let count = 0; count < 20; count++)
          await turn.emit({ type: "text_delta", text }).catch(() => {});
        await forever;
      },
      "The agent's message is longer than 16,777,216 characters",
    ],
    [
      "more open calls than a header should list",
      (turn) => Promise.all(Array.from({ length: 20_001 }, (_, n) => turn.emit(tool(`c${n}`)))),
      "The agent has more than 20,000 tool calls open at once",
    ],
    [
      "more asks than anyone can answer",
      (turn) =>
        Promise.all(
          Array.from({ length: 1001 }, () => turn.ask({ kind: "free_text", prompt: "Name?" })),
        ),
      "A turn may have 1,000 asks pending, of 16,777,216 characters in all",
    ],
    [
      "a memory that grows by each patch",
      async (turn) => {
        for (const key of "ab") await turn.patch({ memory: { [key]: "x".repeat(0.6 * MI) } });
      },
      "What a session holds as metadata, options and memory is larger than 1,048,576 characters",
    ],
    [
      "a thrown value that is no text",
      () => Promise.reject(Object.create(null)),
      "The agent failed. The server's log has the cause.",
    ],
    [
      "an error of a megabyte",
      () => Promise.reject(new PublicError("x".repeat(MI))),
      `${"x".repeat(15_999)}…`,
    ],
  ])("%s fails its turn with the cause, and the next turn runs", async (_name, run, cause) => {
    const { session } = await startSession({
      async run(turn) {
        if (turn.number === 1) await run(turn);
      },
    });
    await session.prompt("first");
    await session.prompt("second");
    await expect
      .poll(async () => (await session.headers())[0].lastTurn?.type, { timeout: 25_000 })
      .toBe("turn_completed");
    expect(await failureOf(session)).toBe(cause);
  });

  test("messages that are each within the limit are all kept", async () => {
    const { session } = await startSession(
      scenario(async (t) => {
        for (const letter of "ab") await t.say([letter.repeat(9 * MI)]).then(() => t.endMessage());
      }),
    );
    await session.run("go");
    expect((await session.texts()).map(({ length }) => length)).toEqual([9 * MI, 9 * MI]);
  });

  test("a long title is cut short", async () => {
    const { session } = await startSession(scenario((t) => t.title("x".repeat(5000))));
    await session.run("go");
    expect((await session.headers())[0].title).toBe(`${"x".repeat(999)}…`);
  });

  test("a message to a child whose queue is full fails as a call", async () => {
    const subagents = { helper: { run: () => forever } };
    const { session } = await startSession({
      subagents,
      async run(turn) {
        const child = await turn.spawn("helper", "wait");
        for (;;) await turn.send(child, "x".repeat(5 * MI));
      },
    });
    await session.prompt("go");
    await expect.poll(() => failureOf(session)).toMatch(/^A queue holds at most/);
  });
});

describe("an external agent", () => {
  test("that asks about an input nested 5,000 deep gets a card, a notice and a refusal", async () => {
    const { play, session, answers } = await startPuppet({}, { permissions: "ask" });
    const request = { jsonrpc: "2.0", id: "deep", method: "session/request_permission" };
    const { params } = permit({ title: "Run", rawInput: "<deep>" });
    const line = JSON.stringify({ ...request, params: { ...params, sessionId: "<session>" } });
    const stdout = `${line.replace('"<deep>"', "[".repeat(5000) + "]".repeat(5000))}\n`;
    await play(say("Hello"));
    const sessionId = (await session.headers())[0].memory.external.sessionId;
    await play(
      { stdout: stdout.replace("<session>", sessionId) },
      permit({ toolCallId: "c1" }, []),
    );

    expect(await session.all("tool_call_requested")).toMatchObject([{ title: "Run" }]);
    expect(await session.all("notice_raised")).toMatchObject([
      { title: "Part of what the agent sent cannot be shown", body: /deep/ },
    ]);
    expect(await session.all("ask_raised")).toEqual([]);
    expect(answers()[0]).toEqual({ outcome: { outcome: "selected", optionId: "no" } });
  });

  test("whose call has an input too deep to store keeps the card and what follows", async () => {
    const { play, session } = await startPuppet();
    await play(call({ rawInput: nested(600), status: "completed" }), say("Done"));
    expect(await session.all("tool_call_completed")).toMatchObject([{ outcome: "succeeded" }]);
    expect(await session.all("notice_raised")).toHaveLength(1);
    expect(await session.texts()).toEqual(["Done"]);
  });

  test.each([
    ["an argument", { args: ["--api-key", KEY] }],
    ["a flag's value", { args: [`--api-key=${KEY}`] }],
    ["a variable", { env: { API_KEY: KEY } }],
    [
      "an MCP server's variable",
      { mcpServers: [{ name: "m", command: "m", args: [], env: [{ name: "K", value: KEY }] }] },
    ],
  ])("that repeats %s has it in no event, log line or recording", async (_name, given) => {
    const { args = [], ...options } = given;
    const place = stage();
    const { agent } = puppet({}, { command: [...place.command(), ...args], ...options }, place);
    const { session, logger, store } = await startSession(agent);
    // The prompt holds the key in pieces, as the agent's output may.
    const said = (stream) => [{ [stream]: "bad key sk-FA" }, { [stream]: "KE-123\n" }];
    await session.run(script(...said("stdout"), ...said("stderr"), { exit: 1 }));

    expect(await failureOf(session)).toBe(
      "The agent `node` exited with code 1\n\nThe server's log has its last output.",
    );
    expect(logger.error.mock.calls.join()).toContain("Its stderr ends:\nbad key [hidden]");
    const all = [
      await session.events(),
      await record(store),
      logger.warn.mock.calls,
      logger.error.mock.calls,
    ];
    expect(inspect(all, { depth: null })).toContain("not ACP: bad key [hidden]");
    expect(inspect(all, { depth: null })).not.toContain(KEY);
  });
});

describe("describeError", () => {
  const agent = {
    run: () => Promise.reject(new Error(`401: bad key ${KEY}`)),
    configure: () => Promise.reject(new Error(`401: bad key ${KEY}`)),
  };

  test("decides the text of a failed turn and of a refused option", async () => {
    const describeError = (error) => error.message.replace(/sk-\S+/, "…");
    const { session, runtime } = await startSession(agent, { describeError });
    await session.run("go");
    expect(await failureOf(session)).toBe("401: bad key …");
    await expect(runtime.configure(session.id, "mode", "x")).rejects.toThrow(/^401: bad key …$/);
  });

  test("shows nothing of the error if it fails itself", async () => {
    const { session } = await startSession(agent, { describeError: (error) => error.no.such });
    await session.run("go");
    expect(await failureOf(session)).toBe("The agent failed. The server's log has the cause.");
  });
});
