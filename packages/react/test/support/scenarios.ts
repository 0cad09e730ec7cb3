import { scenario } from "tantra-acp/server";

/** `hold` stops at the gate "held", `deploy` needs an approval, and the rest is echoed. */
export const basics = scenario(async (t) => {
  if (t.text === "hold") {
    await t.say("Holding. ");
    await t.gate("held");
    await t.say("Released.");
  } else if (t.text === "deploy") {
    const call = await t.tool({ name: "deploy", input: { env: "prod" }, approval: true });
    await t.say(call.allowed ? "Deployed." : "Skipped.");
  } else {
    await t.say(`Got ${t.text}.`);
  }
});

const lead = scenario(async (t) => void (await t.spawn("worker", "deploy")), {
  subagents: { worker: basics },
});

/** A grandchild asks for an approval. */
export const delegating = scenario(async (t) => void (await t.spawn("lead", "Get it out")), {
  subagents: { lead },
});
