import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { dial } from "../acp/support/dial.js";
import { drained, latch } from "../acp/support/serve.js";
import { CAPABILITIES, cursorOf } from "../acp/support/wire-client.js";
import { listen, ORIGIN } from "./listen.js";

const MIB = 1024 * 1024;

/** The server's deadlines run on this clock. The sockets stay real. */
function fakeClock() {
  vi.useFakeTimers({
    toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date"],
  });
  onTestFinished(() => void vi.useRealTimers());
}

async function until(condition) {
  while (!condition()) await drained();
}

function requestOfSize(bytes) {
  const frame = (padding) =>
    JSON.stringify({ jsonrpc: "2.0", id: "big", method: "session/list", params: { padding } });
  const room = bytes - frame("").length;
  return frame("é".repeat(Math.floor(room / 2)) + "x".repeat(room % 2));
}

describe("inbound frames", () => {
  test("1 MiB of UTF-8 is accepted, and a byte more closes with 1009 and frees the writer", async () => {
    const { connect, writerOf } = await listen();
    const client = await connect();
    const id = await client.newSession();
    client.sendText(requestOfSize(MIB));
    expect(await client.frame({ id: "big" })).toHaveProperty("result");
    client.sendText(requestOfSize(MIB + 1));
    expect(await client.closed()).toBe(1009);
    expect(await writerOf(id)).toBeNull();
  });

  test("a binary one is ignored", async () => {
    const client = await (await listen()).connect();
    client.socket.send(Buffer.from(requestOfSize(100)));
    await client.request("session/list");
    expect(client.outline).toEqual(["result", "result"]);
  });

  test("bad text and deep nesting on one socket leave another alone", async () => {
    const { connect, logs } = await listen();
    const [bad, good] = [await connect(), await connect()];
    const id = await good.newSession();
    const nested = "[".repeat(200_000) + "]".repeat(200_000);
    bad.sendText(nested);
    bad.sendText(
      `{"jsonrpc":"2.0","id":"deep","method":"session/new","params":{"cwd":"/","_meta":{"a":${nested}}}}`,
    );
    await bad.frame({ id: "deep" });
    bad.socket.send(Buffer.from([0xff]), { binary: false });
    expect(await bad.closed()).toBe(1007);
    await good.turn(id, "hi");
    expect(logs).toEqual([]);
  });

  test.each([
    [64, 65_000],
    [5, 1_000_000],
  ])(
    "with %i of %i bytes being handled, no more are read until one is done",
    async (count, bytes) => {
      const slow = latch();
      const scope = vi.fn(() => slow.pass().then(() => ({})));
      const { connect, streams } = await listen({}, { scope });
      const client = await connect();
      const padding = "x".repeat(bytes);
      const requests = Array.from({ length: count + 8 }, () =>
        client.request("session/list", { padding }),
      );
      await until(() => streams[0].isPaused() && scope.mock.calls.length >= count);
      expect(scope).toHaveBeenCalledTimes(count);
      slow.open();
      await Promise.all(requests);
    },
  );
});

test("a socket closes with 1008 when its identity expires", async () => {
  fakeClock();
  const bind = () => ({ principal: 1, expiresAt: new Date(Date.now() + 5000) });
  const client = await (await listen({ bind })).connect();
  await vi.advanceTimersByTimeAsync(4999);
  await client.request("session/list");
  await vi.advanceTimersByTimeAsync(1);
  expect(await client.closed()).toBe(1008);
});

test("an expiry beyond the longest timer does not overflow it", async () => {
  const warnings = vi.spyOn(process, "emitWarning");
  const bind = () => ({ principal: 1, expiresAt: new Date(Date.now() + 2 ** 32) });
  await (await (await listen({ bind })).connect()).newSession();
  expect(warnings).not.toHaveBeenCalled();
});

test("a stream that fails closes with 1011, and so does a Runtime that stops", async () => {
  const { connect, runtime } = await listen(
    {},
    { decodeInput: () => Promise.reject(new Error("oops")) },
  );
  const [broken, idle] = [await connect(), await connect()];
  void broken.prompt(await broken.newSession(), "hi");
  expect(await broken.closed()).toBe(1011);
  await idle.request("session/list");
  await runtime.close();
  expect(await idle.closed()).toBe(1011);
});

test("closing the endpoint closes with 1012, waits for that, and denies handshakes from then on", async () => {
  const slow = latch();
  const bind = async (request) => (
    request.url.endsWith("slow") && (await slow.pass()),
    { principal: 1 }
  );
  const { connect, endpoint, url, writerOf, streams } = await listen({ bind });
  const client = await connect();
  const id = await client.newSession();
  const pending = expect(dial(`${url}?slow`, { origin: ORIGIN })).rejects.toThrow("403");
  await slow.reached;
  await endpoint.close();
  expect(streams[0].destroyed).toBe(true);
  expect(await client.closed()).toBe(1012);
  expect(await writerOf(id)).toBeNull();
  await pending;
  await expect(connect()).rejects.toThrow("403");
});

test("a client that stops answering pings is cut, which frees its writer", async () => {
  fakeClock();
  const { url, connect, writerOf } = await listen();
  const [mute, alive] = [await dial(url, { origin: ORIGIN, autoPong: false }), await connect()];
  await mute.initialize(CAPABILITIES.profile);
  const id = await mute.newSession();
  const pinged = once(alive.socket, "ping");
  await vi.advanceTimersByTimeAsync(15_000);
  await pinged;
  await alive.request("session/list");
  await vi.advanceTimersByTimeAsync(15_000);
  expect(await mute.closed()).toBe(1006);
  expect(await writerOf(id)).toBeNull();
  await alive.request("session/list");
});

describe("a reader that stalls", () => {
  /** 20 MB in all, which is more than the kernel will buffer. */
  async function script(t) {
    for (let count = 0; count < 200; count++) {
      await t.say(["x".repeat(50_000)]);
      await t.endMessage();
    }
  }

  async function stall() {
    fakeClock();
    const served = await listen({}, { script });
    const [stalled, writer] = [await served.connect(), await served.connect()];
    const id = await writer.newSession();
    await stalled.resume(id);
    stalled.socket.pause();
    await writer.turn(id, "go");
    await until(() => served.streams[0].writableLength > 0);
    return { stalled, writer, stream: served.streams[0] };
  }

  test("costs little memory, holds nobody up, and misses nothing if it reads in time", async () => {
    const { stalled, writer, stream } = await stall();
    expect(stream.writableLength).toBeLessThan(200_000);
    await vi.advanceTimersByTimeAsync(9999);
    stalled.socket.resume();
    await stalled.update({ stopReason: "end_turn" });
    const cursors = (client) => client.updates().flatMap((update) => cursorOf(update) ?? []);
    expect(cursors(stalled)).toEqual(cursors(writer));
  });

  test("is closed with 1013 after 10 s", async () => {
    const { stalled } = await stall();
    await vi.advanceTimersByTimeAsync(10_000);
    stalled.socket.resume();
    expect(await stalled.closed()).toBe(1013);
  });

  test("is cut after 10 s more", async () => {
    const { stream } = await stall();
    await vi.advanceTimersByTimeAsync(19_999);
    expect(stream.destroyed).toBe(false);
    await vi.advanceTimersByTimeAsync(1);
    expect(stream.destroyed).toBe(true);
  });

  test("cannot pile up the answers to its own requests", async () => {
    const { connect, streams } = await listen();
    const client = await connect();
    client.socket.pause();
    await until(() => {
      client.send({ jsonrpc: "2.0", id: "x".repeat(100_000), method: "x" });
      return streams[0].isPaused() && streams[0].writableLength > 0;
    });
    expect(streams[0].writableLength).toBeLessThan(MIB);
  });

  test("is cut when it floods the server with pings", async () => {
    const { connect } = await listen();
    const client = await connect();
    for (let count = 0; count < 1000; count++) client.socket.ping();
    expect(await client.closed()).toBe(1006);
  });
});
