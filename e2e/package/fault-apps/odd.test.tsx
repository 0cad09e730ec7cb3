// Tests that the command cannot hold to every point, each for its own reason.
import { existsSync, writeFileSync } from "node:fs";
import { createAcpStore } from "tantra-acp/react";
import { createTestServer } from "tantra-acp/server";
import { expect, onTestFinished, test } from "vitest";

async function createSession() {
  const acp = await createTestServer();
  const store = createAcpStore({ url: "ws://test/acp", webSocketFactory: acp.webSocketFactory });
  onTestFinished(() => store.close());
  return { acp, store, id: await store.list.create() };
}

test("broken", async () => {
  expect((await createSession()).id).toBe("something else");
});

test("drops by itself", async () => {
  const { acp, store } = await createSession();
  await acp.dropSockets();
  await expect.poll(() => store.getState().connection.status).not.toBe("open");
});

test("sends only until it is told not to", async () => {
  const { acp, store, id } = await createSession();
  if (existsSync("sent-once")) return;
  store.session(id).send("stream 1");
  await expect.poll(() => acp.prompts()).toHaveLength(1);
  writeFileSync("sent-once", "");
});

test("passes only the first time", async () => {
  const { acp, store, id } = await createSession();
  expect(existsSync("passed-once"), "it has run before").toBe(false);
  writeFileSync("passed-once", "");
  store.session(id).send("stream 1");
  await expect.poll(() => acp.prompts()).toHaveLength(1);
});

test("needs no server", () => {
  expect(createTestServer).toBeTypeOf("function");
});
