import { scenario } from "tantra-acp/server";

export default scenario(
  async (t) => {
    if (t.text === "count") {
      for (let n = 0; ; n++) await t.say([`${n} `], { pace: 2 });
    } else if (t.text === "hold") {
      await t.say("before ");
      await t.gate("middle");
      await t.say("after");
    } else if (t.text === "deploy") {
      const { allowed } = await t.tool({ name: "deploy", approval: true, result: "ok" });
      await t.say(allowed ? "deployed" : "skipped");
    } else {
      await t.say([t.text === "model" ? `${t.model}` : t.text]);
    }
  },
  { models: ["small", "large"] },
);
