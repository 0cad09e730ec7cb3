import { scenario } from "tantra-acp/server";

export const FIRST_HALF = "one two three";
export const WHOLE = "one two three four five six";

/** Streams one message with a gate in its middle, then needs approval. Other prompts are echoed. */
export const release = scenario(async (t) => {
  if (t.text !== "ship it") return t.say(`Noted: ${t.text}`);
  await t.say(`${FIRST_HALF} `);
  await t.gate("midway");
  await t.say("four five six");
  const call = await t.tool({ name: "deploy", approval: true, result: "live" });
  await t.say(call.allowed ? "Deployed." : "Skipped.");
});
