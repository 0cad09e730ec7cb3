import { describe, expect, test, vi } from "vitest";
import {
  advance,
  connectApp,
  createApp,
  gate,
  settle,
  startServer,
  startSession,
  track,
} from "./harness.js";

const waitOf = ({ client }) => client.state.nextRetryAt - Date.now();
const sitOutWait = (app) => advance(waitOf(app));
const longestWaits = () => vi.spyOn(Math, "random").mockReturnValue(1);

describe("backoff", () => {
  test.each([
    [0, 0.5],
    [1, 1],
  ])(
    "waits double up to the cap, and the tenth failure is the last (random %i)",
    async (random, factor) => {
      const acp = await startServer();
      await acp.refuseConnections();
      vi.spyOn(Math, "random").mockReturnValue(random);
      const app = createApp(acp);
      const connected = track(app.client.connect());
      await settle();
      for (const [n, seconds] of [1, 2, 4, 8, 16, 30, 30, 30, 30].entries()) {
        expect(app.client.state).toMatchObject({
          connection: "connecting",
          attempt: n + 1,
          error: { code: "closed" },
        });
        expect(waitOf(app)).toBe(seconds * 1000 * factor);
        await advance(waitOf(app) - 1);
        expect(app.wires).toHaveLength(n + 1);
        await advance(1);
      }
      await advance(600_000);
      expect(app.wires).toHaveLength(10);
      expect(connected.status).toBe("dial_failed");
      expect(app.errors).toMatchObject([{ code: "dial_failed" }]);
      expect(app.client.state).toMatchObject({
        connection: "failed",
        nextRetryAt: null,
        error: app.errors[0],
      });
    },
  );

  test("connections that end within ten seconds count as failed dials", async () => {
    const app = await connectApp(await startServer());
    for (let n = 1; n <= 10; n++) {
      expect(app.client.state.connection).toBe("open");
      await advance(9_999);
      app.wire.drop();
      if (n < 10) await sitOutWait(app);
    }
    expect(app.client.state.connection).toBe("failed");
  });

  test.each([
    ["a stable connection", () => advance(10_000)],
    ["connect()", (client) => client.connect()],
  ])("%s starts the count again", async (_, startAgain) => {
    const app = await connectApp(await startServer());
    longestWaits();
    for (let n = 0; n < 9; n++) await app.reconnect();
    await startAgain(app.client);
    app.wire.drop();
    expect(app.client.state).toMatchObject({ connection: "connecting", attempt: 1 });
    expect(waitOf(app)).toBe(1_000);
  });

  test("timing can be set in part", async () => {
    const timing = { reconnectBaseMs: 100, reconnectCapMs: 150, dialTimeoutMs: undefined };
    const app = await connectApp(await startServer(), { timing });
    longestWaits();
    app.wire.drop();
    expect(waitOf(app)).toBe(100);
    await sitOutWait(app);
    app.wire.drop();
    expect(waitOf(app)).toBe(150);
  });

  test.each([1000, 1008, 1011, 1012])(
    "a close with %i from the server is redialled",
    async (code) => {
      const acp = await startServer();
      const app = await connectApp(acp);
      await acp.dropSockets(code);
      await settle();
      expect(app.client.state.error.message).toContain(code);
      await advance(1_000);
      expect(app.client.state).toMatchObject({ connection: "open", attempt: 0, error: null });
    },
  );
});

describe("dialling", () => {
  test("url is asked at every dial, and its failure is a failed dial", async () => {
    const acp = await startServer();
    const url = vi
      .fn()
      .mockRejectedValueOnce(new Error("no ticket"))
      .mockResolvedValue("ws://test/acp?ticket=2");
    const webSocketFactory = vi.fn((address) => acp.webSocketFactory(address));
    const app = createApp(acp, { url, webSocketFactory });
    const connected = track(app.client.connect());
    await settle();
    expect(app.client.state.error.message).toContain("no ticket");
    await sitOutWait(app);
    expect(connected.status).toBe("resolved");
    expect(webSocketFactory.mock.calls).toEqual([["ws://test/acp?ticket=2"]]);
  });

  test.each([
    ["a url that never comes", { url: () => new Promise(() => {}) }],
    ["a handshake that is never answered", { onWire: (wire) => wire.hold() }],
  ])("%s times out", async (_, options) => {
    const app = createApp(await startServer(), options);
    track(app.client.connect());
    await advance(9_999);
    expect(app.client.state.attempt).toBe(0);
    await advance(1);
    expect(app.client.state).toMatchObject({
      attempt: 1,
      error: { message: "The dial timed out" },
    });
  });

  test("two calls of connect() share one socket", async () => {
    const app = createApp(await startServer());
    await Promise.all([app.client.connect(), app.client.connect()]);
    await app.client.connect();
    expect(app.wires).toHaveLength(1);
  });

  test("disconnect() during a dial ends it, and a connect() right after starts its own", async () => {
    const ticket = gate();
    const app = createApp(await startServer(), { url: () => ticket.opened });
    const first = track(app.client.connect());
    app.client.disconnect();
    const second = track(app.client.connect());
    ticket.open("ws://test/acp");
    await settle();
    expect([first.status, second.status]).toEqual(["closed", "resolved"]);
    expect(app.wires).toHaveLength(1);
  });

  test.each(["open", "waiting"])(
    "disconnect() while %s is final, even for retryNow()",
    async (phase) => {
      const app = await connectApp(await startServer());
      if (phase === "waiting") app.wire.drop();
      app.client.disconnect();
      app.client.retryNow();
      await advance(600_000);
      expect(app.client.state).toMatchObject({
        connection: "closed",
        error: null,
        nextRetryAt: null,
      });
      expect(app.wires).toMatchObject([{ closedWith: 1000 }]);
    },
  );

  test("onState may disconnect", async () => {
    const onState = ({ nextRetryAt }) => nextRetryAt && app.client.disconnect();
    const app = createApp(await startServer(), { onState });
    await app.client.connect();
    app.wire.drop();
    await advance(600_000);
    expect(app.wires).toHaveLength(1);
  });

  test("retryNow() starts over after a failure", async () => {
    const app = await connectApp(await startServer());
    for (let n = 0; n < 9; n++) await app.reconnect();
    app.wire.drop();
    expect(app.client.state.connection).toBe("failed");
    app.client.retryNow();
    await settle();
    expect(app.client.state.connection).toBe("open");
  });
});

describe("half-open sockets", () => {
  test("an unanswered probe makes the client redial and resume, with no close event", async () => {
    const { acp, app, client, id } = await startSession();
    await acp.goHalfOpen();
    await advance(24_999);
    expect(client.state.connection).toBe("open");
    await advance(1);
    expect(client.state.error.message).toBe("The server stopped answering");
    await sitOutWait(app);
    expect(client.state.connection).toBe("open");
    expect(app.wire.calls("session/resume")).toMatchObject([{ params: { sessionId: id } }]);
  });

  test("a refusal of the probe proves life", async () => {
    const app = await connectApp(await startServer());
    await advance(60_000);
    expect(app.wire.received.slice(1).map(({ error }) => error.code)).toEqual(
      Array(4).fill(-32601),
    );
    expect(app.wires).toHaveLength(1);
    expect(app.errors).toEqual([]);
  });

  test("a busy socket is not probed", async () => {
    const app = await connectApp(await startServer());
    for (let n = 0; n < 5; n++) {
      await advance(14_000);
      await app.client.listSessions();
    }
    expect(app.wire.sent).toHaveLength(6);
  });

  test("retryNow() probes at once, and repeating it does not move the deadline", async () => {
    const app = await connectApp(await startServer());
    app.wire.hold();
    app.client.retryNow();
    await advance(5_000);
    app.client.retryNow();
    await advance(5_000);
    expect(app.client.state.connection).toBe("connecting");
  });
});
