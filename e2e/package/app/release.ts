import { scenario } from "tantra-acp/server";

export default scenario(async (t) => {
  await t.say("Building. ");
  await t.gate("built");
  const call = await t.tool({
    name: "deploy",
    input: { env: "prod" },
    approval: true,
    result: "ok",
  });
  await t.say(call.allowed ? "Deployed." : "Skipped.");
});
