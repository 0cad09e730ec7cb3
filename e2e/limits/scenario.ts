import { scenario } from "tantra-acp/server";

const MB = 1_000_000;

/** The prompt's first word picks the script, and its second is a size. */
export default scenario(async (t) => {
  const [word, size] = t.text.split(" ");
  const count = Number(size);
  if (word === "reply") await t.say(Array(count).fill("x".repeat(MB)), { pace: 0 });
  else if (word === "word") await t.say("x".repeat(count * MB), { pace: 0 });
  else if (word === "result") await t.tool({ name: "read", result: "x".repeat(count * MB) });
  else if (word === "messages") {
    for (let made = 0; made < count; made++) {
      await t.say(["x".repeat(4 * MB)], { pace: 0 });
      await t.endMessage();
    }
  } else if (word === "asks")
    await Promise.all(Array.from({ length: count }, (_, n) => t.ask(`${n} ${"?".repeat(1000)}`)));
  else if (word === "hold") await t.sleep(600_000);
  else if (word === "deploy") {
    await t.tool({ name: "deploy", approval: true, result: "ok" });
    await t.say("Deployed.");
  } else await t.say("Hello.");
});
