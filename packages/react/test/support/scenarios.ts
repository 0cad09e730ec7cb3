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

function handsOver(name, agent) {
  return scenario(
    async (t) => {
      await t.spawn(name, "deploy");
    },
    { subagents: { [name]: agent } },
  );
}

/** A grandchild asks for an approval. */
export const delegating = handsOver("lead", handsOver("worker", basics));
