import { describe, expect, test } from "vitest";
import { accept, CAPABILITIES, START } from "../../dev-server/test/acp/support/wire-client.js";
import { MB, startCapped } from "./capped-server.js";

const lists = (count: number) =>
  Array.from({ length: count }, (_, id) => ({ jsonrpc: "2.0", id, method: "session/list" }));

test("a bad range is refused, and the server lives", async () => {
  const { url, expectServed } = await startCapped();
  const page = url.replace("ws", "http").replace(/acp$/, "");
  expect((await fetch(page, { headers: { Range: "bytes=5-1" } })).status).toBe(416);
  await expectServed();
});

test("a path of 1 MB is refused, and lists of the longest paths are answered within a budget", async () => {
  const { connect, expectServed } = await startCapped();
  const client = await connect();
  await expect(client.newSession({ cwd: "/".repeat(MB) })).rejects.toMatchObject({ code: -32602 });
  for (let count = 0; count < 50; count++) {
    const sessionId = await client.newSession({ cwd: "/".repeat(4096) });
    await client.request("session/close", { sessionId });
  }

  client.forget();
  client.send(lists(1000));
  await expectServed();
  const answers = await client.frame({ length: 1000 });
  expect(answers.at(-1).error.message).toBe("The answer to the batch is too large");

  // One by one, and never read: 4 GB, if the server did not wait.
  client.socket.pause();
  for (const request of lists(20_000)) client.send(request);
  await expectServed();
});

describe.each([
  ["with every feature", undefined, { _meta: { "tantra-acp": { history: "all" } } }],
  ["of the profile", CAPABILITIES.profile, {}],
])("readers %s", (_name, capabilities, params) => {
  test("share a result of 4 MB while 40 of them stall", async () => {
    const { open, connect, expectServed } = await startCapped();
    const { client, id } = await open();
    await client.turn(id, "result 4");
    const readers = [];
    for (let count = 0; count < 40; count++) readers.push(await connect(capabilities));
    for (const reader of readers) {
      void reader.resume(id, { replayFrom: START, ...params });
      reader.socket.pause();
    }
    await expectServed();
  });
});

describe("with the extensions, bytes grow as the list does", () => {
  const bytesOf = ({ frames }) => JSON.stringify(frames).length;

  test("for queued prompts", async () => {
    const { open } = await startCapped();
    async function cost(count: number) {
      const { client, id } = await open();
      await client.prompt(id, "hold");
      for (let sent = 0; sent < count; sent++)
        await client.prompt(id, `${"x".repeat(10_000)} ${sent}`);
      await expect.poll(() => JSON.stringify(client.frames.slice(-3))).toContain(`x ${count - 1}"`);
      return bytesOf(client);
    }
    expect((await cost(100)) / (await cost(10))).toBeLessThan(11);
  });

  test("for pending asks", async () => {
    const { open } = await startCapped();
    async function cost(count: number) {
      const { client, id } = await open();
      await client.prompt(id, `asks ${count}`);
      for (let answered = 0; answered < count; answered++) {
        client.respond(await client.form(), accept({ text: "yes" }));
        await client.update({ _meta: { tantra: { ask: { state: "answered" } } } });
      }
      return bytesOf(client);
    }
    expect((await cost(200)) / (await cost(20))).toBeLessThan(11);
  });
});
