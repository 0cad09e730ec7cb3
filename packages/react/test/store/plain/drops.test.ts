import fc from "fast-check";
import { expect, test } from "vitest";
import { YES_OR_NO } from "../../../../../e2e/support/plain-agent.js";
import { until } from "../../support/paging.js";
import { plainChat } from "../../support/plain.js";

const POINTS = [
  "before session/prompt",
  "after session/prompt",
  "before session/resume",
  "after session/resume",
  "replayed",
  "mid-stream",
  "while it asks",
];
const turns = fc.array(
  fc.record({ words: fc.constantFrom("yes", "yes please", "no"), drops: fc.subarray(POINTS) }),
  { minLength: 1, maxLength: 3 },
);

test(
  "wherever the socket drops, each prompt runs once and each state shows a prefix of the end",
  () =>
    fc.assert(
      fc.asyncProperty(turns, async (script) => {
        const { agent, chat, store } = await plainChat(async (session) => {
          const number = agent.prompts.length;
          const { drops } = script[number - 1];
          session.say(`a${number}`, "Hel");
          if (drops.includes("mid-stream")) agent.drop();
          session.say(`a${number}`, "lo");
          await session.ask("session/request_permission", { title: "?", options: YES_OR_NO });
          session.end();
        });
        for (const [index, { words, drops }] of script.entries()) {
          for (const point of drops) agent.once(point, () => (agent.drop(), new Promise(() => {})));
          chat.send(words);
          await until(() => chat.now().ask?.status === "answerable");
          if (drops.includes("while it asks")) agent.drop();
          // A click that is lost with the socket has to be made again.
          await until(() => {
            const { ask, running, outbox, entries, phase } = chat.now();
            ask?.respond(true);
            const settled = phase === "live" && !ask && !running && outbox.length === 0;
            return settled && entries.length === 2 * (index + 1);
          });
        }

        const whole = script.flatMap(({ words }) => [words, "Hello"]);
        expect(agent.prompts).toEqual(script.map(({ words }) => words));
        expect(chat.rows()).toEqual(whole);
        const lengths = chat.drawn.map(({ length }) => length);
        expect(lengths).toEqual(lengths.toSorted((a, b) => a - b));
        for (const rows of chat.drawn)
          expect(rows.filter((row, index) => !whole[index]?.startsWith(row))).toEqual([]);
        store.close();
        await agent.close();
      }),
      { seed: 17, numRuns: 30 },
    ),
  60_000,
);
