import { setTimeout } from "node:timers/promises";
import { scenario } from "tantra-acp/server";

/** Two tools in a row. The prompt says how many ms the first takes. */
export default scenario(
  async (t) => {
    await t.tool({ name: "pay", run: () => setTimeout(Number(t.text), "paid") });
    await t.tool({ name: "ship", run: () => setTimeout(5000 - Number(t.text), "shipped") });
    await t.say("done");
  },
  { durable: true },
);
