import { expect, test } from "vitest";
import { deferred } from "../../src/support/timing.js";
import { serve } from "./support/serve.js";
import { CAPABILITIES, START } from "./support/wire-client.js";

const WITH_HISTORY = {
  _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2 } },
};

test.each([
  ["each update", CAPABILITIES.profile, {}],
  ["whole messages", WITH_HISTORY, { "tantra-acp": { history: "all" } }],
])("stalled readers of %s hold one copy of a large result", async (_name, capabilities, _meta) => {
  const script = (t) => t.tool({ name: "read", result: "x".repeat(1_000_000) });
  const { server, open } = await serve({ script });
  const { client, id: sessionId } = await open();
  await client.turn(sessionId, "go");

  /** Opens the session, stalls at the result, and returns what the transport was given. */
  async function stall() {
    const stalled = deferred<readonly string[]>();
    const send = (frames) => {
      if (frames.some(({ length }) => length > 1_000_000)) {
        stalled.resolve(frames);
        return new Promise<void>(() => {});
      }
      return undefined;
    };
    const connection = server.connect({ send, abort() {} }, { principal: "ada" });
    const call = (method, params) =>
      connection.receive(JSON.stringify({ jsonrpc: "2.0", id: method, method, params }));
    await call("initialize", { protocolVersion: 2, capabilities });
    void call("session/resume", { sessionId, cwd: "/", replayFrom: START, _meta });
    return stalled.promise;
  }
  const first = await stall();
  expect((await stall()) === first).toBe(true);
});

test.each([
  ["each update", CAPABILITIES.profile, {}],
  ["whole messages", WITH_HISTORY, { "tantra-acp": { history: "all" } }],
])(
  "a user who replays %s on many sockets does not go before others",
  async (_name, capabilities, _meta) => {
    const script = (t) => t.tool({ name: "read", result: "x".repeat(1_000_000) });
    const { server, open } = await serve({ script });
    const { client, id: sessionId } = await open();
    await client.turn(sessionId, "go");

    const served: string[] = [];
    async function replayAs(principal: string) {
      const send = (frames) => {
        if (frames.some(({ length }) => length > 1_000_000)) served.push(principal);
      };
      const connection = server.connect({ send, abort() {} }, { principal });
      const call = (method, params) =>
        connection.receive(JSON.stringify({ jsonrpc: "2.0", id: method, method, params }));
      await call("initialize", { protocolVersion: 2, capabilities });
      await call("session/resume", { sessionId, cwd: "/", replayFrom: START, _meta });
    }
    await Promise.all([...Array(8).fill("eve"), "ada"].map(replayAs));
    expect(new Set(served.slice(0, served.length / 2))).toEqual(new Set(["eve", "ada"]));
  },
);
