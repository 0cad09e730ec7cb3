import { fileOf, replay, scenario } from "tantra-acp/server";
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

test("a recording keeps the files of both sides, and plays the agent's on another server", async () => {
  const first = await startServer();
  const prompt = { text: "files", files: [{ name: "a_b *.txt", data: "hi" }], context: { n: 1 } };
  await first.seed({ prompts: [prompt] });
  const recording = JSON.parse(JSON.stringify(await first.record()));
  const [{ attachments, context, steps }] = recording.turns;
  expect([attachments, context]).toMatchObject([[{ name: "a_b *.txt" }], { n: 1 }]);
  expect(steps.find(({ type }) => type === "say").chunks[0]).toBe(
    "I received a_b \\*.txt (text/plain, 2 B).\n\n",
  );
  const [sent, ...returned] = Object.values(recording.files);
  expect([sent, returned.length]).toEqual([btoa("hi"), 2]);

  const second = await startServer({ scenario: replay(recording) });
  await second.seed({ prompts: ["anything"] });
  expect(Object.values((await second.record()).files)).toEqual(returned);
});
