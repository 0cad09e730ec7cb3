import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { MemoryStore, room } from "tantra-acp/server";
import { expect, test } from "vitest";
import { startSession, startWorker } from "../runtime/harness.js";
import { can, puppet, say, script, select, stage, startPuppet } from "./support.js";

const options = [
  select("mode", "default", "plan", "bypassPermissions"),
  select("model", "small", "large"),
];
/** Each run of the property has all of these, in an order of its own. */
const ACTS = [
  "pick",
  "pick",
  "pick elsewhere",
  "agent moves",
  "agent moves",
  "agent crashes",
  "restart",
  "takeover",
  "task",
  "standalone",
  "fork",
];
const runsOf = (fake) => fake.entries().flatMap(({ runsWith }) => runsWith ?? []);

function pickersIn({ configOptions }) {
  return Object.fromEntries(
    configOptions.map(({ configId, currentValue }) => [
      configId.replace("coder/", ""),
      currentValue,
    ]),
  );
}

test("a mode that the agent has left by itself does not come back with a restart", async () => {
  const fake = await startPuppet({ options });
  await fake.runtime.configure(fake.session.id, "mode", "bypassPermissions");
  await fake.play({ moveTo: { mode: "default" } });
  await fake.play({ exit: 1 });
  await fake.play();
  expect(runsOf(fake).map(({ mode }) => mode)).toEqual(["bypassPermissions", "default", "default"]);
});

test("a mode that is no longer offered costs one turn, which does not run in another", async () => {
  const fake = await startPuppet({ options });
  await fake.runtime.patchHeader(fake.session.id, { config: { mode: "careful" } });
  await fake.play();
  expect(await fake.failure()).toContain("no mode careful");
  expect(runsOf(fake)).toEqual([]);
  await fake.play();
  expect(runsOf(fake)).toEqual([pickersIn(await fake.header())]);
});

test("an agent that was prepared has its pickers before the first prompt", async () => {
  const fake = puppet({ options }, { sessionConfig: { model: "large" } });
  const team = room({ members: { coder: fake.agent } });
  await team.prepare(console);
  const { runtime, session } = await startSession(team);
  expect(pickersIn((await session.headers())[0])).toEqual({ mode: "default", model: "large" });
  await runtime.configure(session.id, "coder/mode", "plan");
  await session.run("hello");
  expect(runsOf(fake)).toEqual([{ mode: "plan", model: "large" }]);
});

test(
  "each turn runs with what the pickers show, whatever came before",
  { timeout: 120_000 },
  async () => {
    const value = fc.constantFrom(
      ...options.flatMap(({ id, options: choices }) => choices.map((choice) => [id, choice.value])),
    );
    const property = fc.asyncProperty(
      fc.boolean(),
      fc.shuffledSubarray(ACTS, { minLength: ACTS.length }),
      fc.array(value, { minLength: ACTS.length, maxLength: ACTS.length }),
      async (resumes, acts, values) => {
        const [place, store] = [stage(), new MemoryStore()];
        const character = { options, hello: resumes ? can("resume") : {} };
        const start = () => {
          // Under any other policy, an agent that leaves its asking mode is moved back.
          const given = { sessionConfig: { model: "large" }, permissions: "allow" };
          const { agent } = puppet(character, given, place);
          return startWorker(room({ members: { coder: agent } }), { store });
        };
        let worker = await start();
        let session = await worker.open();
        await session.run("hello");

        const lastChosen = { mode: "default", model: "large" };

        async function check(turn) {
          const shown = pickersIn((await session.headers())[0]);
          expect(shown).toEqual(lastChosen);
          const before = runsOf(place).length;
          await turn();
          await session.idle();
          expect(runsOf(place).slice(before)).toEqual([shown]);
        }

        for (const [index, name] of acts.entries()) {
          const [id, picked] = values[index];
          const { runtime } = worker;
          if (name === "pick") await runtime.configure(session.id, `coder/${id}`, picked);
          // A worker that does not run the session only stores the value.
          if (name === "pick elsewhere")
            await runtime.patchHeader(session.id, { config: { [`coder/${id}`]: picked } });
          if (name === "agent moves")
            await check(() => session.prompt(script({ moveTo: { [id]: picked } })));
          if (/^pick|moves$/.test(name)) lastChosen[id] = picked;
          if (name === "agent crashes") await check(() => session.prompt(script({ exit: 1 })));
          if (name === "task")
            await check(() => session.prompt(`/task @coder ${script(say("done"))}`));
          if (name === "standalone")
            await check(() => runtime.post(session.id, { kind: "standalone", text: "sum up" }));
          if (name === "fork")
            session = await worker.open(
              (await runtime.fork(session.id, { commandId: randomUUID() })).id,
            );
          if (name === "restart" || name === "takeover") {
            await (name === "restart" ? runtime.close() : worker.kill());
            worker = await start();
            session = await worker.open(session.id);
          }
          await check(() => session.prompt("next"));
        }
        await worker.runtime.close();
      },
    );
    await fc.assert(property, { seed: 17, numRuns: 5, endOnFailure: true });
  },
);
