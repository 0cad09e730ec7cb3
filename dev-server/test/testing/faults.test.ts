import { expect, onTestFinished, test, vi } from "vitest";
import { baselinesOf, casesOf } from "../../src/cli/faults/cases.js";
import { parseFaultsLine } from "../../src/cli/faults/flags.js";
import { TestProbe } from "../../src/testing/fault-run/test-probe.js";
import { openChat, release, startServer } from "./support.js";

/** A bare socket, and all that it has heard. */
async function dial(acp, url = "ws://test/acp") {
  const socket = acp.webSocketFactory(url);
  const heard = [];
  socket.addEventListener("message", ({ data }) => heard.push(JSON.parse(data).id));
  socket.addEventListener("close", ({ code }) => heard.push(`closed ${code}`));
  const opened = await new Promise((resolve) => {
    socket.addEventListener("open", () => resolve(true));
    socket.addEventListener("error", () => resolve(false));
  });
  const call = (id, method = "session/list", params = {}) =>
    socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
  return { opened, heard, call };
}

function fakeClock() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
}

test.each([undefined, 1001, 1012, 4000])("a dropped socket gets the code %s", async (code) => {
  const acp = await startServer();
  const { heard } = await dial(acp);
  await acp.dropSockets(code);
  await expect.poll(() => heard).toEqual([`closed ${code ?? 1006}`]);
});

test("a half-open socket hears nothing, not even a close, while a new one works", async () => {
  const acp = await startServer();
  const old = await dial(acp);
  await acp.goHalfOpen();
  const fresh = await dial(acp);
  old.call(1);
  fresh.call(2);
  await expect.poll(() => fresh.heard).toEqual([2]);
  expect(old.heard).toEqual([]);
});

test("refusing connections spares the open ones", async () => {
  const acp = await startServer();
  const open = await dial(acp);
  await acp.refuseConnections();
  expect((await dial(acp)).opened).toBe(false);
  open.call(1);
  await expect.poll(() => open.heard).toEqual([1]);
  await acp.acceptConnections();
  expect((await dial(acp)).opened).toBe(true);
});

test("a prompt whose response is lost is found in the replay, and runs once", async () => {
  const acp = await startServer({ scenario: release });
  const chat = await openChat(acp);
  await acp.loseResponse("session/prompt");
  chat.send("ship it");
  await expect.poll(async () => (await acp.frames()).at(-1).connection).toBe(2);
  await chat.until({ outbox: [], queue: [], phase: "live" });
  const frames = await acp.frames();
  const [sent, ...repeats] = frames.filter(({ message }) => message.method === "session/prompt");
  const isResponse = ({ connection, message }) =>
    connection === 1 && message.id === sent.message.id && "result" in message;
  expect(frames.filter(isResponse)).toEqual([]);
  expect(repeats).toEqual([]);
  expect(await acp.prompts()).toHaveLength(1);
});

test("latency delays each direction, and frames keep their order when it ends", async () => {
  const acp = await startServer();
  const { call, heard } = await dial(acp);
  fakeClock();
  await acp.addLatency(100);
  call(1);
  await vi.advanceTimersByTimeAsync(199);
  expect(heard).toEqual([]);
  await acp.addLatency(0);
  call(2);
  await vi.advanceTimersByTimeAsync(1);
  expect(heard).toEqual([1, 2]);
});

test("a restart interrupts the turn, and runs what was queued", async () => {
  const acp = await startServer({ scenario: release });
  const chat = await openChat(acp);
  chat.send("one");
  chat.send("two");
  await acp.reached("built");
  await chat.until({ queue: [{}] });
  await acp.restart();
  await expect
    .poll(() => chat.now().entries.map((entry) => entry.stopReason ?? entry.kind))
    .toEqual(["user", "agent", "_tantra_interrupted", "user", "agent"]);
});

test("expired credentials stay refused, and fresh ones get in", async () => {
  const acp = await startServer();
  const { heard } = await dial(acp, "ws://test/acp?token=old");
  await acp.expireCredentials();
  await expect.poll(() => heard).toEqual(["closed 1008"]);
  expect((await dial(acp, "ws://test/acp?token=old")).opened).toBe(false);
  expect((await dial(acp, "ws://test/acp?token=new")).opened).toBe(true);
  expect((await dial(acp)).opened).toBe(true);

  await acp.acceptConnections();
  expect((await dial(acp, "ws://test/acp?token=old")).opened).toBe(true);
});

test("a store that fetches a ticket for each dial outlives an expiry", async () => {
  const acp = await startServer();
  let tickets = 0;
  const url = () => `ws://test/acp?ticket=${++tickets}`;
  const chat = await openChat({ url, webSocketFactory: acp.webSocketFactory });
  await acp.expireCredentials();
  chat.send("still here");
  await chat.untilSaid("You said: still here");
  expect(tickets).toBe(2);
});

test("stealing and deleting hit the newest session unless told otherwise", async () => {
  const acp = await startServer();
  await expect(acp.stealWriter()).rejects.toThrow("There is no session yet");
  const [older, newer] = [await openChat(acp), await openChat(acp)];
  await acp.stealWriter();
  await newer.until({ writer: false });
  expect(older.now().writer).toBe(true);
  await acp.deleteSession(older.id);
  await older.until({ phase: "not_found" });
  expect(newer.now().phase).toBe("live");
});

test("the wire log shows faults among the frames", async () => {
  const acp = await startServer();
  const { call, heard } = await dial(acp);
  call(1, "initialize");
  await expect.poll(() => heard).toEqual([1]);
  await acp.refuseConnections();
  await acp.dropSockets(4000);
  await dial(acp);
  expect((await acp.wireLog()).split("\n")).toEqual([
    "#1 opened",
    '#1 --> {"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}',
    '#1 <-- {"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"Invalid params"}}',
    "acp.refuseConnections()",
    "acp.dropSockets(4000)",
    "#1 closed (4000)",
    "A socket was turned away: connections are refused",
    "",
  ]);
});

test.each([
  ["dropSockets", 1005, "1005 is no close code"],
  ["dropSockets", 42, "42 is no close code"],
  ["loseResponse", "session/cancel", "session/cancel gets no response. These do: initialize"],
  ["addLatency", -1, "addLatency takes 0 or more milliseconds, not -1"],
])("%s(%j) is refused", async (fault, argument, reason) => {
  const acp = await startServer();
  await expect(acp[fault](argument)).rejects.toThrow(reason);
});

test("no fault can be asked for over the socket", async () => {
  const acp = await startServer();
  const { call, heard } = await dial(acp);
  call(0, "initialize", { protocolVersion: 2 });
  await expect.poll(() => heard).toEqual([0]);
  call(1, "dropSockets");
  await expect.poll(() => heard).toEqual([0, 1]);
  expect((await acp.frames()).at(-1).message.error.code).toBe(-32601);
});

test.each([true, false])(
  "a fault run loses each answer unasked, with extensions %s",
  async (extensions) => {
    const acp = await startServer({ extensions });
    const chat = await openChat(acp);
    chat.send("deploy");
    await chat.answer("Run deploy?", true);
    await chat.untilSaid("Deployed.");

    const findings = [];
    const observe = (seen) => findings.push({ ...seen, test: { file: "a", name: "b" } });
    const probe = new TestProbe({ observe, logLine() {} }, undefined);
    for (const frame of await acp.frames()) probe.inspect(frame);
    const cases = casesOf(baselinesOf(findings), parseFaultsLine(["--", "vitest"]));
    const ids = cases.map(({ point }) => point.id);
    expect(ids).toContain("approval-1-answer");
    expect(ids).not.toContain("approval-1-waiting-restart");
  },
);
