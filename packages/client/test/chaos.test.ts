import fc from "fast-check";
import { reset } from "tantra-acp/client";
import { expect, test } from "vitest";
import { advance, connectApp, startServer, text, track } from "./harness.js";

/** What an app and a network might do, in any order, with frames always in flight. */
const MOVES = {
  prompt: ({ app, id, prompts }) => prompts.push(app.client.prompt(id, text("stream 4"))),
  resume: (world) => open(world, "read"),
  resumeToWrite: (world) => open(world, "write"),
  claim: ({ app, id }) => track(app.client.claimWriter(id)),
  reopen(world) {
    track(world.app.client.close(world.id));
    open(world, "write");
  },
  drop: ({ app }) => app.wire.drop(),
  redial: ({ app }) => track(app.client.connect()),
};

function open({ app, id }, mode) {
  if (!app.client.state.sessions[id]) {
    app.transcript = reset(app.transcript, id);
    app.updates.length = 0;
  }
  return track(app.client.resume(id, { mode }));
}

const { prompt, drop, ...others } = MOVES;
const steps = fc.array(
  fc.tuple(
    fc.constantFrom(prompt, prompt, prompt, drop, others.redial, ...Object.values(others)),
    fc.nat(25),
  ),
  { minLength: 30, maxLength: 30 },
);

test("no order of calls, drops and delays loses or doubles an update or a prompt", async () => {
  const acp = await startServer();
  await acp.addLatency(5);
  const property = fc.asyncProperty(steps, async (steps) => {
    const id = await acp.seed({ prompts: ["stream 4"] });
    const connecting = connectApp(acp);
    await advance(100);
    const world = { app: await connecting, id, prompts: [] };
    const { app, prompts } = world;
    const outcomes = [];
    open(world, "write");
    for (const [move, pause] of steps) {
      move(world);
      if (prompts.length > outcomes.length) outcomes.push(track(prompts.at(-1)));
      await advance(pause);
    }
    track(app.client.connect());
    await advance(1_000);
    open(world, "write");
    await advance(1_000);

    const witnessed = connectApp(acp).then(async (witness) => {
      await witness.client.resume(id);
      return witness;
    });
    await advance(100);
    const witness = await witnessed;
    expect(app.cursors(id)).toEqual(witness.cursors(id));
    expect(app.lines(id)).toEqual(witness.lines(id));
    const ran = app.transcript.sessions[id].entries.map((entry) => entry.id);
    outcomes.forEach(({ status }, n) => {
      const runs = ran.filter((entryId) => entryId === prompts[n].commandId).length;
      expect(status).not.toBe("pending");
      if (status !== "uncertain") expect(runs).toBe(status === "resolved" ? 1 : 0);
    });
    expect(app.errors).toEqual([]);
    for (const { client } of [app, witness]) client.disconnect();
  });
  await fc.assert(property, { seed: 20_260_102, numRuns: 40 });
});
