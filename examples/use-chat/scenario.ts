import { scenario } from "tantra-acp/server";

export default scenario(async (t) => {
  if (!/refund/i.test(t.text)) return t.say("Order A-17 left our warehouse on Monday.");
  await t.say("I can refund order A-17 in full.");
  const call = await t.tool({
    name: "refund",
    input: { order: "A-17" },
    approval: true,
    result: "paid",
  });
  await t.say(call.allowed ? "The money is on its way." : "Nothing was refunded.");
});
