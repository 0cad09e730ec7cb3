// One user takes each limit to its stated value on all of their sockets at once.
import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { because, fileCall, withFiles } from "../../dev-server/test/acp/support/files.js";
import { CAPABILITIES, START } from "../../dev-server/test/acp/support/wire-client.js";
import { MB, startCapped } from "./capped-server.js";

const SOCKETS = 32;
const PIECE = 512 * 1024;
const PATIENTLY = { timeout: 120_000, interval: 100 };

const times = (count: number, make) => Array.from({ length: count }, (_, n) => make(n));
const call = (method: string, params) => (id: number) => ({ jsonrpc: "2.0", id, method, params });

/** `flood` has each of a user's other sockets send without reading, while somebody else is served. */
async function startWith(user: string) {
  const server = await startCapped({ users: true });
  const { client, id } = await server.open(undefined, user);

  async function flood(send, capabilities?) {
    const sockets = await Promise.all(times(SOCKETS - 1, () => server.connect(capabilities, user)));
    const answered = sockets.map((each, index) => {
      // Thousands of large frames are counted, and not parsed and checked.
      each.socket.removeAllListeners("message").pause();
      const expected = send(each, index);
      let answers = 0;
      return new Promise((resolve) => {
        each.socket.on("close", resolve).on("message", (data: Buffer) => {
          const isAnswer = /^\[?\{"jsonrpc":"2.0","id":\d+,"(result|error)/.test(
            data.toString("latin1", 0, 50),
          );
          if (isAnswer && ++answers === expected) resolve("answered");
        });
      });
    });
    for (let turns = 0; turns < 5; turns++) await server.expectServed();
    // Reading all of it would take minutes, so they read one by one until one has had its answers.
    let ending;
    for (const [index, { socket }] of sockets.entries()) {
      socket.resume();
      ending = await answered[index];
      // 1013 tells a client to come back later.
      if (ending !== 1013) break;
    }
    expect(ending).toBe("answered");
    await server.expectServed();
  }

  /** Sends these frames on each socket. */
  const floodWith = (frames: unknown[], capabilities?) => {
    const texts = frames.map((frame) => Buffer.from(JSON.stringify(frame)));
    return flood(({ socket }) => {
      for (const text of texts) socket.send(text, { binary: false });
      return texts.length;
    }, capabilities);
  };

  return { ...server, client, id, flood, floodWith };
}

test("a user has 32 sockets, and one who is denied everything uploads nothing", async () => {
  const { connect, expectServed, log } = await startCapped({ users: true });
  const dials = await Promise.allSettled(times(500, () => connect(undefined, "banned")));
  const sockets = dials.flatMap(({ value }) => value ?? []);
  expect(sockets).toHaveLength(SOCKETS);
  expect(new Set(dials.flatMap(({ reason }) => reason?.message ?? []))).toEqual(
    new Set(["Unexpected server response: 429"]),
  );
  expect(log().match(/maxSocketsPerUser/g)).toHaveLength(1);

  const begin = (client) =>
    fileCall(client, "begin", { name: "a", mimeType: "a/b", size: 20 * MB });
  await expect(begin(sockets[0])).rejects.toMatchObject(because("You may not upload a."));
  await expectServed();

  const first = await connect(undefined, "eve");
  await Promise.all(times(30, () => begin(first)));
  first.close();
  await expect(begin(await connect(undefined, "eve"))).rejects.toMatchObject(
    because("30 uploads are already waiting to be sent."),
  );
  await begin(await connect());
});

test("frames of 1 MiB that parse to twenty times that, while policy is slow", async () => {
  const { id, floodWith } = await startWith("slow");
  const _meta = { filler: times(340_000, () => []) };
  await floodWith(
    times(2, call("session/fork", { sessionId: id, cwd: "/", cursorId: "none", _meta })),
  );
});

test("turns that each hold the largest context and the longest prompt", async () => {
  const { client, expectServed } = await startWith("eve");
  const _meta = { "tantra-acp": { context: { filler: times(87_000, () => ({})) } } };
  async function start() {
    const sessionId = await client.newSession();
    await client.prompt(sessionId, `hold €${"x".repeat(750_000)}`, { _meta });
    await client.request("session/close", { sessionId });
  }
  for (let count = 0; count < 16; count++) await start();
  await expect(start()).rejects.toMatchObject(
    because("The agent is already working in 16 of your chats. Wait for one, or stop it.", true),
  );
  await expectServed();
});

test.each([
  ["singly", false],
  ["in batches", true],
])("downloads of the largest file, %s", async (_name, batched) => {
  const { client, id, floodWith } = await startWith("eve");
  const info = { name: "a", mimeType: "a/b", size: 40 * PIECE };
  const { fileId } = await fileCall(client, "begin", info);
  const data = Buffer.alloc(PIECE).toString("base64");
  for (let offset = 0; offset < info.size; offset += PIECE)
    await fileCall(client, "upload", { fileId, offset, data });
  const link = { type: "resource_link", uri: `tantra-file:${fileId}`, ...info };
  await client.turn(id, "", withFiles("hello", ...times(10, () => link)));

  const range = { sessionId: id, fileId, offset: 0, length: PIECE };
  const download = call("_tantra_acp/file/download", range);
  await floodWith(batched ? times(2, () => times(1000, download)) : times(64, download));
});

test("lists of sessions with the longest paths, metadata and memory", async () => {
  const { client, floodWith } = await startWith("eve");
  const _meta = { "tantra-acp": { metadata: { note: "€".repeat(16_000) } } };
  for (let count = 0; count < 50; count++) {
    const sessionId = await client.newSession({ cwd: "/".repeat(4096), _meta });
    await client.turn(sessionId, `memory ${MB}`);
    await client.request("session/close", { sessionId });
  }
  await floodWith([call("session/list", {})(1)]);
});

describe.each([
  ["with the extensions", undefined],
  ["of the profile", CAPABILITIES.profile],
])("readers %s", (_name, capabilities) => {
  const resume = (sessionId: string) =>
    call("session/resume", { sessionId, cwd: "/", replayFrom: START })(1);

  test("of a full queue, and of the most pending asks", async () => {
    const { client, id, floodWith } = await startWith("eve");
    await client.prompt(id, "large-asks 1000");
    await expect.poll(() => client.asks.length, PATIENTLY).toBeGreaterThan(0);
    const prompt = () => client.prompt(id, `€${"x".repeat(MB)}`);
    for (let count = 0; count < 16; count++) await prompt();
    await expect(prompt()).rejects.toMatchObject({ code: -32602 });
    await floodWith([resume(id)], capabilities);
  });

  test("of the largest result, each in a fork of its own", async () => {
    const { client, id, flood } = await startWith("eve");
    await client.turn(id, "result 16");
    const forks: string[] = [];
    while (forks.length < 10) {
      const _meta = { tantra: { commandId: randomUUID() } };
      forks.push(
        (await client.request("session/fork", { sessionId: id, cwd: "/", _meta })).sessionId,
      );
    }
    await flood((reader, index) => {
      // The first has as many as a connection can open.
      const opened = index === 0 ? forks.slice(0, 8) : [forks[index % forks.length]!];
      for (const fork of opened) reader.send(resume(fork));
      return opened.length;
    }, capabilities);
  });
});
