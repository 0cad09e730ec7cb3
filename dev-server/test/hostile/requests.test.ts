import { once } from "node:events";
import { connect } from "node:net";
import fc from "fast-check";
import { startDevServer } from "tantra-acp/server/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { dial } from "../acp/support/dial.js";
import { CAPABILITIES } from "../acp/support/wire-client.js";
import { tempDirectory } from "../journal/fixtures.js";
import { anyHttpRequest, anyMessage, anyResult, discoverMethods, frameOf } from "./generated.js";

// The server runs in this process, where Vitest fails the run for any uncaught error.
const SEED = 20_251;
const EVERYTHING = {
  ...CAPABILITIES.extended,
  _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2 } },
};

async function start(store = "memory") {
  const faults: string[] = [];
  const error = (message, cause) => {
    // The demo's `fail` throws on purpose.
    if (!message.startsWith("A turn of")) faults.push(`${message} ${cause?.stack}`);
  };
  const server = await startDevServer({
    port: 0,
    store,
    allowMissingOrigin: true,
    pacing: { wordMs: 0 },
    logger: { warn() {}, error },
  });
  onTestFinished(() => server.close());
  const bystander = await dial(server.webSocketUrl);
  await bystander.initialize(CAPABILITIES.profile);
  const id = await bystander.newSession();
  async function expectServed() {
    bystander.forget();
    await bystander.turn(id, "edit");
    expect(faults).toEqual([]);
  }
  return { ...server, id, expectServed };
}

/** Sends a request as it is written, and returns what comes back before the socket closes. */
async function exchange(url: string, request: string) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  let response = "";
  socket.on("data", (data) => {
    response += data;
    socket.end();
  });
  // A request that promises more than it sends is never answered.
  socket.setTimeout(100, () => socket.end()).write(request, "latin1");
  await new Promise((resolve) => socket.on("close", resolve));
  return response;
}

test("no HTTP request keeps another client from being served", async () => {
  const { url, id, expectServed } = await start();
  const statuses = new Set();
  const requests = fc.array(anyHttpRequest([id]), { minLength: 25, maxLength: 25 });
  await fc.assert(
    fc.asyncProperty(requests, async (batch) => {
      const responses = await Promise.all(batch.map((request) => exchange(url, request)));
      for (const response of responses) statuses.add(response.slice(9, 12));
      await expectServed();
    }),
    { seed: SEED, numRuns: 24, endOnFailure: true },
  );
  expect([...statuses]).toEqual(expect.arrayContaining(["200", "400", "403", "404"]));
  expect(statuses).not.toContain("500");
});

test("a range that ends before it starts is 416", async () => {
  const { url } = await start();
  expect((await fetch(url)).status, "the playground must be built").toBe(200);
  expect((await fetch(url, { headers: { Range: "bytes=5-1" } })).status).toBe(416);
});

describe.each(["memory", "SQLite"])("on %s", (kind) => {
  test(
    "no frame, to any method, keeps another client from being served",
    { timeout: 120_000 },
    async () => {
      const store = kind === "memory" ? kind : `${tempDirectory()}/sessions.db`;
      const { webSocketUrl, runtime, expectServed } = await start(store);
      const methods = await discoverMethods();
      expect(methods.get("session/prompt")).toContain("prompt");
      const [served, unexplained] = [new Set(), new Set()];

      // The sessions are made anew for each run, and stand in for these.
      const STAND_INS = ["<first>", "<second>"];
      const run = fc.record({
        speaks: fc.constantFrom(EVERYTHING, EVERYTHING, CAPABILITIES.profile, CAPABILITIES.plain),
        messages: fc.array(anyMessage(methods, STAND_INS), { minLength: 30, maxLength: 30 }),
        results: fc.array(anyResult, { minLength: 1 }),
        garbage: fc.uint8Array(),
      });
      await fc.assert(
        fc.asyncProperty(run, async ({ speaks, messages, results, garbage }) => {
          const socket = new WebSocket(webSocketUrl).on("error", () => {});
          await once(socket, "open");
          const sent = new Map();
          const barriers = new Map();
          socket.on("message", (data: Buffer) => {
            for (const { id, method, result, error } of [JSON.parse(data.toString())].flat()) {
              if (method && id !== undefined)
                socket.send(frameOf({ jsonrpc: "2.0", id, result: results[id % results.length] }));
              if (method) continue;
              if (result) served.add(sent.get(id));
              if (error?.message === "Internal error") unexplained.add(sent.get(id));
              barriers.get(id)?.(result);
            }
          });
          const call = (method, params?) =>
            new Promise<{ sessionId: string }>((resolve) => {
              const id = `barrier ${barriers.size}`;
              barriers.set(id, resolve);
              sent.set(id, method);
              socket.send(frameOf({ jsonrpc: "2.0", id, method, params }));
              socket.once("close", resolve).setMaxListeners(0);
            });

          await call("initialize", { protocolVersion: 2, capabilities: speaks });
          const first = (await call("session/new", { cwd: "/" })).sessionId;
          const second = (await runtime.create({ agent: "assistant" })).id;
          for (const message of messages) {
            for (const one of [message].flat()) sent.set(one?.id, one?.method);
            socket.send(
              frameOf(message).replaceAll("<first>", first).replaceAll("<second>", second),
            );
            await call("ping");
            if (socket.readyState !== socket.OPEN) break;
          }
          socket.send(garbage, { binary: false });
          await expectServed();
          socket.terminate();
        }),
        { seed: SEED + kind.charCodeAt(0), numRuns: 25, endOnFailure: true },
      );
      expect([...unexplained]).toEqual([]);
      const core = ["resume", "prompt", "list", "delete", "close", "set_config_option"];
      expect([...served]).toEqual(expect.arrayContaining(core.map((name) => `session/${name}`)));
    },
  );
});
