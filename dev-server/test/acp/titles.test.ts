import { demo } from "tantra-acp/server";
import { expect, test } from "vitest";
import { retitle } from "../../src/agents/shared/title.js";
import { serve } from "./support/serve.js";

const CARD = "4111111111111111";
const PREFIX = "[tenant 7] ";

const HOOKS = {
  encodePrompt: (_auth, blocks) => PREFIX + blocks[0].text,
  decodeInput: (input) => [{ type: "text", text: input.replace(PREFIX, "") }],
  view: (logged) => JSON.parse(JSON.stringify(logged).replaceAll(CARD, "****")),
};

async function chat(options) {
  const { open, runtime } = await serve({ agent: demo, ...options });
  const { client, id } = await open();
  async function title() {
    await expect.poll(async () => (await runtime.header(id)).lastTurn).not.toBeNull();
    return (await runtime.header(id)).title;
  }
  return { client, id, runtime, title };
}

test("a title is made of what clients see of the prompt, in the list and in search", async () => {
  const { client, id, runtime, title } = await chat(HOOKS);
  // The number lies across the place where a title is cut.
  await client.prompt(id, `Please charge my other card, ${CARD}`);
  expect(await title()).toBe("Please charge my other card, ****");
  const found = async (searchKey) => (await runtime.listings({ searchKey, limit: 10 })).length;
  expect([await found("charge"), await found("4111"), await found("tenant")]).toEqual([1, 0, 0]);
});

test("so is the title that a post gives", async () => {
  const { id, runtime, title } = await chat(HOOKS);
  await runtime.post(id, { text: `Card ${CARD}` });
  expect(await title()).toBe("Card ****");
});

test("a prompt that view hides gives no title", async () => {
  const { client, id, title } = await chat({
    view: (logged) => (logged.event.input ? null : logged),
  });
  await client.prompt(id, CARD);
  expect(await title()).toBeNull();
});

test("an agent that has read the whole prompt does not name a redacted session", async () => {
  const agent = { run: (turn) => retitle(turn, turn.input.text) };
  const { client, id, title } = await chat({ ...HOOKS, agent });
  await client.prompt(id, CARD);
  expect(await title()).toBeNull();
});
