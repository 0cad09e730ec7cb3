import { demo } from "tantra-acp/server";
import { expect, test } from "vitest";
import { startSession } from "../runtime/harness.js";

test("the demo's room takes a mention anywhere and a follow-up, and leaves the demo's words alone", async () => {
  const { session } = await startSession(demo);
  for (const prompt of ["anyone?", "now check it @reviewer", "and again", "stream 2"])
    await session.run(prompt);
  const authors = (await session.all("text_part")).map(({ author }) => author);
  expect(authors).toEqual([undefined, "reviewer", "reviewer", undefined]);
});
