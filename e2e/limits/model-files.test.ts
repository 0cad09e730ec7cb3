import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { fileCall, withFiles } from "../../dev-server/test/acp/support/files.js";
import { startCapped } from "./capped-server.js";

const FILE_BYTES = 20 * 1024 * 1024;
const PIECE = Buffer.alloc(512 * 1024, 7);
const PATIENTLY = { timeout: 120_000, interval: 100 };

const EVENTS = {
  aiSdkAgent: [{ choices: [{ index: 0, delta: { content: "Seen." }, finish_reason: "stop" }] }],
  agUiAgent: ["RUN_STARTED", "RUN_FINISHED"].map((type) => ({ type, threadId: "t", runId: "r" })),
};

/** A capped server whose agent posts to a loopback endpoint. `hold` delays the answers to large requests. */
async function startWith(kind, hold = Promise.resolve()) {
  const large: number[] = [];
  async function answer(request, response) {
    let bytes = 0;
    for await (const chunk of request) bytes += chunk.length;
    if (bytes > FILE_BYTES) {
      large.push(bytes);
      await hold;
    }
    // On a busy machine, a kept connection can expire while the server encodes its next request.
    response.writeHead(200, { "Content-Type": "text/event-stream", Connection: "close" });
    response.end(EVENTS[kind].map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
  }
  const endpoint = createServer((request, response) => void answer(request, response));
  await once(endpoint.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    endpoint.close().closeAllConnections();
    vi.unstubAllEnvs();
  });
  vi.stubEnv("LIMITS_AGENT", kind);
  vi.stubEnv("LIMITS_ENDPOINT", `http://127.0.0.1:${endpoint.address().port}`);
  const agent = ["--config", join(import.meta.dirname, "model-agent.ts")];
  return { ...(await startCapped({ agent })), large };
}

async function image(client, name) {
  const info = { name, mimeType: "image/png", size: FILE_BYTES };
  const { fileId } = await fileCall(client, "begin", info);
  const data = PIECE.toString("base64");
  for (let offset = 0; offset < FILE_BYTES; offset += PIECE.length)
    await fileCall(client, "upload", { fileId, offset, data });
  return { type: "resource_link", uri: `tantra-file:${fileId}`, ...info };
}

const endingsOf = (client) =>
  client.ofKind("state_update").filter(({ stopReason }) => stopReason !== undefined);

describe.each(Object.keys(EVENTS))("%s", (kind) => {
  test("fails a prompt of ten 20 MB images with the cause, and the chat goes on", async () => {
    const { open, expectServed, large } = await startWith(kind);
    const { client, id } = await open();
    const files = [];
    for (let count = 0; count < 10; count++) files.push(await image(client, `${count}.png`));
    await Promise.all([client.turn(id, "", withFiles("Look", ...files)), expectServed()]);
    await client.turn(id, "hi");
    expect(endingsOf(client)).toMatchObject([
      { error: { message: expect.stringMatching(/200 MB together.*24 MB/) } },
      { stopReason: "end_turn" },
    ]);
    expect(large).toEqual([]);
  });

  test("answers five chats with a 20 MB image each, and a chat without files meanwhile", async () => {
    let release;
    const hold = new Promise<void>((resolve) => (release = resolve));
    const { open, expectServed, large, log } = await startWith(kind, hold);
    const chats = [];
    for (let count = 0; count < 5; count++) {
      const { client, id } = await open();
      chats.push({ client, id, file: await image(client, "a.png") });
    }
    for (const { client, id, file } of chats) await client.prompt(id, "", withFiles("Look", file));
    await expect.poll(() => large.length, PATIENTLY).toBeGreaterThan(0);
    await expectServed();
    expect(large.length).toBeLessThan(5);
    release();

    const endings = () => chats.flatMap(({ client }) => endingsOf(client));
    await expect.poll(endings, PATIENTLY).toHaveLength(5);
    const reasons = endings().map(({ stopReason }) => stopReason);
    expect(reasons, log()).toEqual(Array(5).fill("end_turn"));
    expect(large).toHaveLength(5);
  });
});
