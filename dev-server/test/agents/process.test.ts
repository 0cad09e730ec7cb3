import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { externalAgent } from "tantra-acp/server/node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startSession } from "../runtime/harness.js";
import { call, can, isRunning, permit, puppet, say, stage, startPuppet } from "./support.js";

describe("options are refused", () => {
  const transport = { name: "relay", open() {}, close() {} };
  const valid = { command: ["agent"], cwd: "/work" };
  test.each([
    [{ cwd: "/work" }, "either command or transport"],
    [{ ...valid, transport }, "either command or transport"],
    [{ cwd: "/work", transport, env: {} }, "not to a transport"],
    [{ cwd: "/work", transport, inheritEnv: [] }, "not to a transport"],
    [{ ...valid, command: [] }, "command: must be a program and its arguments"],
    [{ ...valid, command: "agent --stdio" }, "command: must be a program and its arguments"],
    [{ ...valid, cwd: "" }, "cwd: must be an absolute path"],
    [{ ...valid, additionalDirectories: ["lib"] }, "additionalDirectories.0: must be an absolute"],
    [{ ...valid, permissions: "yes" }, "permissions: must be"],
    [{ ...valid, permissions: { allow: ["*"], denied: ["rm *"] } }, "permissions"],
    [{ ...valid, session_config: {} }, "session_config"],
    [{ ...valid, roomHistory: -1 }, "roomHistory"],
  ])("%j", (options, cause) => expect(() => externalAgent(options)).toThrow(cause));
});

describe("starting", () => {
  test("waits for the first prompt, and happens once for all rooms", async () => {
    const { session, open, starts, heard } = await startPuppet();
    const other = await open();
    expect(starts()).toEqual([]);
    await Promise.all([session.run("a"), other.run("b")]);
    expect(starts()).toHaveLength(1);
    expect(heard("session/new")).toHaveLength(2);
    expect(heard("initialize")).toMatchObject([
      { protocolVersion: 1, clientInfo: { name: "tantra-acp" }, clientCapabilities: {} },
    ]);
  });

  test("a path with spaces and awkward arguments arrive as they are", async () => {
    const place = stage();
    const program = join(place.cwd, "my node");
    symlinkSync(process.execPath, program);
    const args = ["two words", "$HOME", "a;b|c", '"quoted"', "*", ""];
    const command = [program, ...place.command().slice(1), ...args];
    await (await startSession(puppet({}, { command }, place).agent)).session.run("hi");
    expect(place.starts()[0].started).toMatchObject({ args, cwd: place.cwd });
  });

  test("the environment is trimmed, and what is inherited is read at each start", async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv("PGPASSWORD", "not for agents").stubEnv("SOCK", "first").stubEnv("LANG", "C");
    const options = { inheritEnv: ["SOCK", "LANG", "UNSET_NAME"], env: { LANG: "fr" } };
    const { play, starts } = await startPuppet({}, options);
    await play({ exit: 0 });
    vi.stubEnv("SOCK", "second");
    await play();
    const [first, second] = starts().map(({ started }) => started.env);
    expect(first).toMatchObject({ SOCK: "first", LANG: "fr", PATH: process.env.PATH });
    expect(second.SOCK).toBe("second");
    const expected = /^(HOME|LOGNAME|PATH|SHELL|TERM|USER|SOCK|LANG|__CF_.*)$/;
    expect(Object.keys(first).filter((name) => !expected.test(name))).toEqual([]);
  });

  test("a missing command is named, and the next prompt tries again", async () => {
    const place = stage();
    const program = join(place.cwd, "late");
    const command = [program, ...place.command().slice(1)];
    const { session } = await startSession(puppet({}, { command }, place).agent);
    await session.run("hi");
    symlinkSync(process.execPath, program);
    await session.run("hi");
    expect(await session.endings()).toMatchObject([
      { error: expect.stringContaining(`could not be started: there is no command ${program}`) },
      { stopReason: "completed" },
    ]);
  });

  test("a missing workspace is not taken for a missing command", async () => {
    const { play, failure } = await startPuppet({}, { cwd: join(stage().cwd, "gone") });
    await play();
    expect(await failure()).toMatch(/could not be started: there is no directory .*gone$/);
  });

  test("another protocol version is refused, and the process ended", async () => {
    const { play, failure, starts } = await startPuppet({ hello: { protocolVersion: 2 } });
    await play();
    expect(await failure()).toContain("speaks ACP version 2, not 1");
    expect(isRunning(starts()[0].pid)).toBe(false);
  });

  test("no answer to initialize is a timeout that names the program", async () => {
    const character = { holds: { initialize: "never" } };
    const { play, failure, starts } = await startPuppet(character, { timeoutMs: 200 });
    await play();
    expect(await failure()).toMatch(/^The agent `node` did not answer initialize within 0\.2 s/);
    expect(starts().filter(({ pid }) => isRunning(pid))).toEqual([]);
  });
});

describe("signing in", () => {
  const hello = { authMethods: [{ id: "api-key", name: "API key" }] };

  test("listed methods are left alone, unless one is chosen", async () => {
    const [signedIn, byKey] = [
      await startPuppet({ hello }),
      await startPuppet({ hello }, { authMethod: "api-key" }),
    ];
    await Promise.all([signedIn.play(), byKey.play()]);
    expect(signedIn.methods()).toEqual(["initialize", "session/new", "session/prompt"]);
    expect(byKey.methods().slice(0, 3)).toEqual(["initialize", "authenticate", "session/new"]);
    expect(byKey.heard("authenticate")).toEqual([{ methodId: "api-key" }]);
  });

  test.each(["session/new", "session/prompt"])(
    "-32000 from %s asks for it, and the next prompt starts the agent afresh",
    async (method) => {
      const errors = { [method]: { code: -32000, message: "Authentication required" } };
      const { play, failure, starts, logger } = await startPuppet({
        hello,
        errors,
        stderr: "run login",
      });
      await play();
      expect(await failure()).toMatch(
        /^Sign in needed\..*Authentication required.*API key \(api-key\)\.\n\n.*log has its last output\.$/,
      );
      expect(logger.error.mock.calls[0][0]).toMatch(/\nrun login$/);
      await play();
      expect(starts().map(({ pid }) => isRunning(pid))).toEqual([false, true]);
    },
  );

  test.each([
    { message: "Internal error: token expired" },
    { message: "Internal error", data: "token expired" },
    { message: "Internal error", data: { details: "token expired" } },
    { message: "Internal error", data: { error: { message: "token expired", status: 401 } } },
  ])("the reason in %j is shown", async (error) => {
    const { play, failure } = await startPuppet({
      errors: { "session/prompt": { code: -32603, ...error } },
    });
    await play();
    expect((await failure()).split("refused session/prompt")[1]).toContain("token expired");
  });
});

describe("its output", () => {
  test("lines that are not ACP are logged and skipped", async () => {
    const { play, session, logger, answers } = await startPuppet();
    await play(say("a"), { stdout: 'Welcome!\r\n\n"text"\n{"level":30}\nnull\n' }, say("b"));
    expect(await session.texts()).toEqual(["ab"]);
    expect(logger.warn.mock.calls.map(([line]) => line.split("ACP: ")[1])).toEqual([
      "Welcome!",
      '"text"',
      '{"level":30}',
      "null",
    ]);
    expect(answers()).toEqual([]);
  });

  test("unknown notifications and updates are ignored, and unknown requests refused", async () => {
    const printed = vi.spyOn(console, "error");
    onTestFinished(() => printed.mockRestore());
    const { play, session, answers } = await startPuppet();
    await play(
      { stdout: '{"jsonrpc":"2.0","method":"_auth/status_update","params":{}}\n' },
      { sessionUpdate: "weather_update" },
      { request: "fs/read_text_file", params: { path: "/project/a.txt" } },
      say("fine"),
    );
    expect(await session.texts()).toEqual(["fine"]);
    expect(answers()).toMatchObject([{ code: -32601 }]);
    expect(printed).not.toHaveBeenCalled();
  });

  test("a line of 5 MB is read whole", async () => {
    const { play, session } = await startPuppet();
    await play({ image: 5_000_000 });
    const [{ content }] = await session.all("tool_call_completed");
    expect(content[0].content.size).toBe((5_000_000 / 4) * 3);
  });

  test("a line past the cap fails the turn, and the next one works", async () => {
    const { play, session, failure } = await startPuppet();
    await play({ stdout: "x", times: 33 * 2 ** 20 }, { until: "never" });
    expect(await failure()).toContain("sent a line of more than 32 MiB");
    await play(say("back"));
    expect(await session.texts()).toEqual(["back"]);
  });
});

describe("its end", () => {
  test("a crash keeps what was said, ends the open call, and only logs the end of stderr", async () => {
    const { logger, play, session, failure, calls, turns } = await startPuppet();
    const stderr = `${"noise\n".repeat(50)}\x1b[31mout of memory\x1b[0m\n`;
    const words = Array.from({ length: 500 }, (_, index) => `${index} `);
    await play(call(), ...words.map((word) => say(word)), { stderr }, { exit: 7 });
    expect(await session.texts()).toEqual([words.join("")]);
    expect(await failure()).toMatch(
      /exited with code 7\n\nThe server's log has its last output\.$/,
    );
    expect(logger.error.mock.calls[0][0]).toMatch(/code 7\n.*\n(noise\n){19}out of memory$/);
    expect(calls).toMatchObject([
      { outcome: "unknown", result: "no result: this call was still open when its turn ended" },
    ]);
    expect(await session.all("tool_call_completed")).toHaveLength(1);
    expect(turns).toEqual([]);
  });

  test("a write to an agent that no longer reads fails the turn, not the server", async () => {
    const { play, session, failure, calls, starts } = await startPuppet({ stubborn: true });
    await play(call(), { closeStdin: true }, permit());
    expect(await failure()).toContain("closed its end of the connection");
    expect(calls).toHaveLength(1);
    expect(await session.all("tool_call_completed")).toHaveLength(1);
    expect(isRunning(starts()[0].pid)).toBe(false);
  });

  test("a crash is noticed even if a helper holds its pipes, and the helper is ended", async () => {
    const { play, failure, entries } = await startPuppet();
    await play({ helper: true }, { exit: 1 });
    expect(await failure()).toContain("exited with code 1");
    await expect.poll(() => isRunning(entries().find(({ helper }) => helper).helper)).toBe(false);
  });

  test("shutdown closes the sessions, and goes from EOF to SIGTERM to SIGKILL", async () => {
    const fake = await startPuppet({ stubborn: true, hello: can("close") });
    await fake.play({ helper: true });
    await fake.runtime.close();
    const entries = fake.entries();
    expect(entries.slice(-3).map(({ method, signal }) => method ?? signal)).toEqual([
      "session/close",
      "EOF",
      "SIGTERM",
    ]);
    const pids = [entries[0].pid, entries.find(({ helper }) => helper).helper];
    expect(pids.map(isRunning)).toEqual([false, false]);
  });

  test("shutdown does not wait for an agent that is still starting", async () => {
    const fake = await startPuppet({ holds: { initialize: "never" } });
    await fake.begin();
    await fake.untilHeard("initialize");
    await fake.runtime.close();
    expect(fake.starts().map(({ pid }) => isRunning(pid))).toEqual([false]);
  });
});
