import { scenario, type Agent } from "tantra-acp/server";

const MB = 1_000_000;

/** The prompt's first word picks the script, and its second is a size. */
const script = scenario(
  async (t) => {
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
    else if (word === "large-asks")
      await Promise.all(
        Array.from({ length: count }, (_, n) => t.ask(`${n} ${"?".repeat(16_000)}`)),
      );
    else if (word === "hold") await t.sleep(600_000);
    else if (word === "deploy") {
      await t.tool({ name: "deploy", approval: true, result: "ok" });
      await t.say("Deployed.");
    } else await t.say("Hello.");
  },
  { accepts: ["*/*"] },
);

/** What a script has no words for. */
export default {
  ...script,
  async run(turn) {
    const [word, size] = turn.input.text.split(" ");
    const count = Number(size);
    if (word === "memory") await turn.patch({ memory: { notes: "x".repeat(count) } });
    else if (word === "calls") {
      for (let n = 0; n < count; n++)
        await turn.emit({ type: "tool_call_requested", callId: `c${n}`, name: "read" });
    } else return script.run(turn);
  },
} satisfies Agent;
