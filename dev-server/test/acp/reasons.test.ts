import { PublicError, InvalidPromptError } from "tantra-acp/server";
import { expect, test } from "vitest";
import { failing } from "./support/flaky-store.js";
import { invalid, serve } from "./support/serve.js";
import { CAPABILITIES } from "./support/wire-client.js";

const WITH_REASONS = CAPABILITIES.extended;
const detailOf = (request) => request.catch(({ data }) => data["tantra-acp"]);

test("a refused prompt has its reason beside the fixed message, for a client that asks", async () => {
  const encodePrompt = () => Promise.reject(new InvalidPromptError("At most 10 pages"));
  const { open } = await serve({ encodePrompt });
  const [asking, other] = [await open(WITH_REASONS), await open("profile")];
  await expect(asking.client.prompt(asking.id, "x")).rejects.toEqual({
    ...invalid(),
    data: { "tantra-acp": { reason: "At most 10 pages", retry: false } },
  });
  await expect(other.client.prompt(other.id, "x")).rejects.toEqual(invalid());
});

test("a full queue is worth a retry", async () => {
  const { client, id } = await (await serve()).open(WITH_REASONS);
  await client.prompt(id, "hold");
  for (let count = 0; count < 16; count++) await client.prompt(id, "x".repeat(1_000_000));
  expect(await detailOf(client.prompt(id, "x".repeat(1_000_000)))).toEqual({
    reason: expect.stringMatching(/^A queue holds at most/),
    retry: true,
  });
});

test("an option that the agent refuses has the agent's reason", async () => {
  const agent = {
    run: async () => {},
    configOptions: [{ configId: "fast", name: "Fast", type: "boolean", currentValue: false }],
    configure: () => Promise.reject(new PublicError("Not on your plan")),
  };
  const { client, id } = await (await serve({ agent })).open(WITH_REASONS);
  const option = { sessionId: id, configId: "fast", type: "boolean", value: true };
  expect(await detailOf(client.request("session/set_config_option", option))).toMatchObject({
    reason: "Not on your plan",
  });
});

test("a param that is wrong is named", async () => {
  const client = await (await serve()).connect(WITH_REASONS);
  const { reason } = await detailOf(client.request("session/new", { cwd: "/".repeat(5000) }));
  expect(reason).toMatch(/^cwd: .*4096/);
});

test("the server's own failures tell nothing of their cause", async () => {
  const { open, store } = await serve();
  const { client, id } = await open(WITH_REASONS);
  for (const hook of [failing(9), failing(9, undefined, new Error("down"))]) {
    store.beforeCommit = hook;
    const { reason, retry } = await detailOf(client.prompt(id, "x"));
    expect([reason, retry]).toEqual([expect.not.stringContaining("down"), true]);
  }
});

test("a session that is denied cannot be told from one that does not exist", async () => {
  const { runtime, connect } = await serve({ policy: () => false });
  const { id } = await runtime.create({ agent: "assistant" });
  const client = await connect(WITH_REASONS);
  const [denied, unknown] = [id, crypto.randomUUID()].map((one) => detailOf(client.resume(one)));
  expect(await denied).toEqual(await unknown);
});
