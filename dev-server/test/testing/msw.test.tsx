import { setupServer } from "msw/node";
import { acpHandlers } from "tantra-acp/msw";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { openChat, release, startServer } from "./support.js";

const url = "wss://app.test/acp";
const server = setupServer();

beforeAll(() => server.listen({ onUnhandledRequest: "error" }));
afterEach(() => server.resetHandlers());
afterAll(() => server.close());

test("with options, a scenario runs through its gates with nothing to control it", async () => {
  server.use(...acpHandlers(url, { scenario: release, pace: 0 }));
  const chat = await openChat({ url });
  chat.send("ship it");
  await chat.answer("Run deploy?", true);
  await chat.untilSaid("Deployed.");
});

test("with a seed, two sets of handlers give the same ids", async () => {
  server.use(...acpHandlers(url, { seed: 1 }), ...acpHandlers("wss://other.test/acp", { seed: 1 }));
  expect((await openChat({ url })).id).toBe((await openChat({ url: "wss://other.test/acp" })).id);
});

test("with a test server, gates and faults act on the page's own WebSocket", async () => {
  const acp = await startServer({ scenario: release });
  server.use(...acpHandlers(url, acp));
  const chat = await openChat({ url });
  chat.send("ship it");
  await acp.reached("built");
  await acp.dropSockets();
  await acp.release("built");
  await chat.answer("Run deploy?", true);
  await expect.poll(chat.said).toEqual(["Building. ", "Deployed."]);
  expect((await acp.frames()).at(-1).connection).toBe(2);
});

test("later handlers for a URL take the place of earlier ones", async () => {
  const [earlier, later] = [await startServer(), await startServer()];
  server.use(...acpHandlers(url, earlier));
  server.use(...acpHandlers(url, later));
  await openChat({ url });
  expect(await later.frames()).not.toEqual([]);
  expect(await earlier.frames()).toEqual([]);
});

test("expired credentials are refused until they are honoured again", async () => {
  const acp = await startServer();
  server.use(...acpHandlers(url, acp));
  const chat = await openChat({ url: `${url}?token=old` });
  await acp.expireCredentials();
  await chat.untilConnection("failed");
  await acp.acceptConnections();
  chat.store.retry();
  await chat.untilConnection("open");
});

test("a page that closes its socket gives up the writer", async () => {
  const acp = await startServer();
  server.use(...acpHandlers(url, acp));
  const { id, store } = await openChat({ url });
  store.close();
  await expect.poll(async () => (await acp.runtime.readTree(id)).tree.writer.holder).toBeNull();
});

test("a server that was not awaited is refused", () => {
  expect(() => acpHandlers(url, startServer())).toThrow("await createTestServer()");
});
