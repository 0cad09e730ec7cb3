import { aiSdkAgent } from "tantra-acp/ai";
import { room } from "tantra-acp/server";
import { expect, test } from "vitest";
import { anthropic, serve, thought, words } from "./providers.js";
import { chatWith } from "./support.js";

test("each model in a room gets back its own answers and summary, and the other's words", async () => {
  const member = async (name, maxCharacters) => {
    const server = await serve(anthropic, (body) =>
      JSON.stringify(body).length > maxCharacters
        ? { refusal: "prompt is too long" }
        : { answer: [thought, words(`I am ${name}.`)], id: name },
    );
    const agent = aiSdkAgent({ model: server.model }, { compaction: () => `Summary of ${name}` });
    return { agent, lastSent: () => JSON.stringify(server.taken.at(-1).messages) };
  };
  const [ann, bob] = [await member("Ann", 2500), await member("Bob", Infinity)];
  const chat = await chatWith(room({ members: { ann: ann.agent, bob: bob.agent } }));
  for (let number = 1; number <= 5; number++)
    await chat.say(`@ann @bob Prompt ${number} ${"word ".repeat(80)}`);

  expect(chat.said()).toHaveLength(10);
  expect(ann.lastSent()).toMatch(/Summary of Ann.*Prompt 5/);
  expect(ann.lastSent()).not.toMatch(/Prompt 1|sBob/);
  expect(bob.lastSent()).toMatch(/Prompt 1.*\[ann\] I am Ann.*sBob.*Prompt 5/);
  expect(bob.lastSent()).not.toMatch(/Summary|sAnn/);
});
