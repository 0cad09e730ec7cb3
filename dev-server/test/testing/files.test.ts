import { fileOf, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { startServer } from "./support.js";

test("a seeded prompt can have files and context", async () => {
  const given = [];
  const note = async (t) => given.push([t.context, await t.readFile(t.content.find(fileOf))]);
  const acp = await startServer({ scenario: scenario(note) });
  const files = [{ name: "a.txt", data: "hi" }];
  await acp.seed({ prompts: [{ text: "look", files, context: { order: "A-17" } }] });
  expect(given).toEqual([[{ order: "A-17" }, new TextEncoder().encode("hi")]]);
});
