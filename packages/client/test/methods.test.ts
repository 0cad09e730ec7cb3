import { TantraAcpClient, TantraAcpError } from "tantra-acp/client";
import { describe, expect, test, vi } from "vitest";
import {
  advance,
  connectApp,
  createApp,
  interruptible,
  settle,
  startServer,
  startSession,
  text,
} from "./harness.js";

const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;
const UNKNOWN = "00000000-0000-4000-8000-000000000000";

describe("the handshake", () => {
  test("it asks for the profile, forms and the extensions, under one id on every socket", async () => {
    const app = await connectApp(await startServer());
    await app.reconnect();
    const [first, second] = app.wires.map((wire) => wire.calls("initialize")[0].params);
    expect(first).toMatchObject({
      protocolVersion: 2,
      capabilities: {
        elicitation: { form: {} },
        _meta: {
          tantra: { version: 1 },
          "tantra-acp": { version: 2, clientId: expect.stringMatching(UUID) },
        },
      },
    });
    expect(second).toEqual(first);
  });

  test.each([true, false])(
    "the state says whether the server has extensions: %s",
    async (extensions) => {
      const app = await connectApp(await startServer({ extensions }));
      expect(app.states.map((state) => state.connection)).toContain("connecting");
      expect(app.states.at(-1)).toBe(app.client.state);
      expect(app.client.state).toEqual({
        connection: "open",
        sessions: {},
        extensions,
        versionMismatch: false,
        attempt: 0,
        nextRetryAt: null,
        error: null,
      });
    },
  );

  test("with a server of another version it speaks the profile, and says so", async () => {
    const onWire = (wire) =>
      (wire.rewrite = (frame) => {
        const meta = frame.result?.capabilities?._meta;
        if (meta) meta["tantra-acp"] = { version: 3 };
        return frame;
      });
    const app = createApp(await startServer({ extensions: false }), { onWire });
    await app.client.connect();
    expect(app.client.state).toMatchObject({ extensions: false, versionMismatch: true });
    expect(await app.client.newSession()).toHaveProperty("sessionId");
  });

  test("a server without the profile fails the client, which does not redial", async () => {
    const onWire = (wire) =>
      (wire.rewrite = (frame) => ({ ...frame, result: { ...frame.result, capabilities: {} } }));
    const app = createApp(await startServer(), { onWire });
    await expect(app.client.connect()).rejects.toMatchObject({ code: "profile_unsupported" });
    await advance(600_000);
    expect(app.client.state.connection).toBe("failed");
    expect(app.errors).toMatchObject([{ code: "profile_unsupported" }]);
    expect(app.wires).toMatchObject([{ closedWith: 1000 }]);
  });

  test("the global WebSocket is read at the dial, and its absence is explained", async () => {
    const acp = await startServer();
    const client = new TantraAcpClient({ url: "ws://test/acp" });
    vi.stubGlobal("WebSocket", undefined);
    await expect(client.connect()).rejects.toThrow("pass webSocketFactory");
    vi.stubGlobal("WebSocket", function (url) {
      return acp.webSocketFactory(url);
    });
    await client.connect();
    expect(client.state.connection).toBe("open");
    client.disconnect();
  });

  test("a missing url is refused at once", () => {
    expect(() => new TantraAcpClient({})).toThrow("url must be");
  });
});

describe("methods", () => {
  test("a new session is open, and this client writes it", async () => {
    const { app, client, id } = await startSession();
    expect(app.wire.calls("session/new")[0].params).toEqual({ cwd: "/" });
    expect(client.state.sessions[id]).toEqual({ writer: true, cursor: null, paused: false });
  });

  test("sessions are listed whatever their cwd, a page at a time", async () => {
    const { acp, id } = await startSession({}, { cwd: "/work" });
    const { client } = await connectApp(acp);
    expect(await client.listSessions()).toMatchObject({
      sessions: [{ sessionId: id, cwd: "/work" }],
    });
    for (let n = 0; n < 50; n++) await client.close((await client.newSession()).sessionId);
    const first = await client.listSessions();
    const second = await client.listSessions(first.nextCursor);
    expect([first.sessions.length, second.sessions.length]).toEqual([50, 1]);
  });

  test("a prompt knows its command id at once, even without a secure context", async () => {
    const { app, client, id } = await startSession();
    vi.stubGlobal("crypto", {
      getRandomValues: crypto.getRandomValues.bind(crypto),
      randomUUID: undefined,
    });
    const prompt = client.prompt(id, text("hi"));
    vi.unstubAllGlobals();
    expect(prompt.commandId).toMatch(UUID);
    expect(await prompt).toEqual({ messageId: prompt.commandId });
    await advance(100);
    expect(app.transcript.sessions[id].entries[0]).toMatchObject({ id: prompt.commandId });
  });

  test("cancel stops the turn, under a command id", async () => {
    const { acp, app, client, id } = await startSession({ scenario: interruptible });
    await client.prompt(id, text("go"));
    await acp.reached("middle");
    await client.cancel(id, { commandId: UNKNOWN });
    await advance(100);
    expect(app.wire.calls("session/cancel")[0].params._meta.tantra).toEqual({ commandId: UNKNOWN });
    expect(app.lines(id)).toEqual(["user: go", "agent: Hel", "status: cancelled"]);
  });

  test("a resume reads by default, and a claim moves the writer", async () => {
    const { acp, client, id } = await startSession();
    const other = await connectApp(acp);
    const writers = () => [client, other.client].map(({ state }) => state.sessions[id].writer);
    await other.client.resume(id);
    expect(await other.client.tryClaimWriter(id)).toBe(false);
    expect(writers()).toEqual([true, false]);

    await other.client.claimWriter(id);
    await settle();
    expect(writers()).toEqual([false, true]);
    expect(client.state.sessions[id].paused).toBe(false);

    await other.client.resume(id, { mode: "read" });
    expect(await client.tryClaimWriter(id)).toBe(true);
    expect(writers()).toEqual([true, false]);
  });

  test("setModel answers with the options, and a boolean option is sent as one", async () => {
    const { app, client, id } = await startSession({ models: ["a", "b"] });
    expect(await client.setModel(id, "b")).toMatchObject({
      configOptions: [{ currentValue: "b" }],
    });
    await expect(client.setConfigOption(id, "fast", true)).rejects.toMatchObject({
      code: "invalid_params",
    });
    expect(app.wire.calls("session/set_config_option").map(({ params }) => params)).toEqual([
      { sessionId: id, configId: "model", type: "id", value: "b" },
      { sessionId: id, configId: "fast", type: "boolean", value: true },
    ]);
  });

  test("rename sets the title", async () => {
    const { app, client, id } = await startSession();
    await client.rename(id, "Release");
    await advance(1_000);
    expect(app.transcript.sessions[id].title).toBe("Release");
  });

  test("a queued prompt can be withdrawn, and a started one cannot", async () => {
    const { acp, client, id } = await startSession({ scenario: interruptible });
    const started = await client.prompt(id, text("one"));
    const queued = await client.prompt(id, text("two"));
    await acp.reached("middle");
    expect(await client.withdrawPrompt(id, queued.messageId)).toBe(true);
    expect(await client.withdrawPrompt(id, started.messageId)).toBe(false);
  });
});

describe("errors", () => {
  test.each([
    ["writer_required", -32603, true],
    ["command_conflict", -32602, true],
    ["unavailable", -32603, true],
    ["model_busy", -32603, true],
    ["not_found", -32002, false],
    ["invalid_params", -32602, false],
    ["internal", -32603, false],
    ["internal", -32601, false],
  ])(
    "%s stands for %i, names its session and command, and is not retried",
    async (code, rpcCode, named) => {
      const { app, client, id } = await startSession();
      const data = { tantra: { code: named ? code : "from_a_later_release" } };
      app.wire.refuse("session/prompt", { code: rpcCode, message: "No", data });
      const prompt = client.prompt(id, text("hi"));
      await expect(prompt).rejects.toBeInstanceOf(TantraAcpError);
      await expect(prompt).rejects.toMatchObject({
        code,
        rpcCode,
        message: "No",
        sessionId: id,
        commandId: prompt.commandId,
      });
      await advance(5_000);
      expect(app.wire.calls("session/prompt")).toHaveLength(1);
    },
  );

  test("a command id is good for one content only", async () => {
    const { client, id } = await startSession();
    const { messageId } = await client.prompt(id, text("hi"));
    const again = (words) => client.prompt(id, text(words), { commandId: messageId });
    expect(await again("hi")).toEqual({ messageId });
    await expect(again("bye")).rejects.toMatchObject({ code: "command_conflict" });
  });

  test("calls are refused as closed when not connected, or when the session is not open", async () => {
    const { client, id } = await startSession();
    const needSession = (id) => [
      client.prompt(id, []),
      client.cancel(id),
      client.claimWriter(id),
      client.tryClaimWriter(id),
      client.withdrawPrompt(id, UNKNOWN),
    ];
    const codesOf = (calls) => Promise.all(calls.map((call) => call.catch((error) => error.code)));
    expect(new Set(await codesOf(needSession(UNKNOWN)))).toEqual(new Set(["closed"]));
    client.disconnect();
    const calls = [
      ...needSession(id),
      client.newSession(),
      client.listSessions(),
      client.resume(id),
      client.delete(id),
      client.setModel(id, "a"),
      client.rename(id, "T"),
    ];
    expect(new Set(await codesOf(calls))).toEqual(new Set(["closed"]));
  });

  test("a frame over 1 MiB of UTF-8 is never sent, and one of exactly 1 MiB is", async () => {
    const { app, client, id } = await startSession({ scenario: interruptible });
    await client.prompt(id, text("x"));
    const room = 2 ** 20 - JSON.stringify(app.wire.calls("session/prompt")[0]).length + 1;
    for (const words of ["x".repeat(room + 1), "é".repeat(room / 2 + 1)]) {
      await expect(client.prompt(id, text(words))).rejects.toMatchObject({
        code: "too_large",
        sessionId: id,
      });
    }
    await expect(client.rename(id, "x".repeat(2 ** 20))).rejects.toMatchObject({
      code: "too_large",
    });
    await client.prompt(id, text("x".repeat(room)));
    expect(app.wire.calls("session/prompt")).toHaveLength(2);
    expect(app.wires).toHaveLength(1);
  });

  test("a session named __proto__ is like any other", async () => {
    const app = await connectApp(await startServer());
    app.wire.rewrite = (frame) =>
      frame.result ? { ...frame, result: { sessionId: "__proto__" } } : frame;
    await app.client.newSession();
    expect(Object.keys(app.client.state.sessions)).toEqual(["__proto__"]);
    expect(app.client.state.sessions.constructor).toBeUndefined();
  });
});
