import { appendFileSync } from "node:fs";
import { scenario, type ScriptTurn } from "tantra-acp/server";

/** A tool whose effect is a line in the file that the prompt names. */
const effect = (t: ScriptTurn, name: string, then?: Promise<never>) => ({
  name,
  run: () => (appendFileSync(t.text, `${name}\n`), then),
});

const clerk = scenario(
  async (t) => {
    await t.tool({ ...effect(t, "refund"), approval: true });
    await t.finish("refunded");
  },
  { durable: true },
);

export default scenario(
  async (t) => {
    await t.spawn("clerk", t.text);
    const [charge] = await Promise.all([
      t.tool(effect(t, "charge", new Promise(() => {}))),
      t.sleep(0).then(() => t.say("before ")),
    ]);
    await t.say(`after ${charge.outcome}`);
  },
  { durable: true, subagents: { clerk }, onChild: (t) => t.say(`clerk ${t.text}`) },
);
