import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { serve } from "../../dev-server/test/acp/support/serve.js";
import { after, cursorOf, START, text } from "../../dev-server/test/acp/support/wire-client.js";
import { exempt } from "./support/differences.js";
import { isMirror, normalise } from "./support/trace.js";
import { readRecording } from "./support/recordings.js";

const recorded = readRecording("tantra-session.json");

const usage = () => ({ used: 0, size: 1_000_000 });

const scout = scenario(async (t) => {
  await t.gate(t.text);
  if (t.turn === 2) await t.finish({ answer: 42 });
});

async function prompted(t) {
  if (t.turn > 1) {
    await t.say("Working ");
    return t.gate("never");
  }
  await t.think("Plan the checks first.");
  await t.say("Checking the system.");
  await t.tool({ name: "deploy", approval: true, result: "deployed" });
  await t.tool({
    name: "survey",
    progress: ["Collecting answers"],
    run: async (call) =>
      `${await call.ask("Name?")}:${await call.choose("Color?", ["red", "blue"])}`,
  });
  await t.spawn("scout", "Look around.");
  await t.say("Spawned the scout.");
}

async function onChild(t, { childId, kind }) {
  if (kind === "finished") return t.say("The scout finished.");
  await t.send(childId, "Look again.");
  await t.say("Sent it.");
}

test.skipIf(!recorded)(
  "scripted to do the same, our server reproduces a recording of the Python one",
  async () => {
    const recording = JSON.parse(recorded);
    const agent = scenario(prompted, { subagents: { scout }, onChild, usage });
    const { connect, join, gate, rested } = await serve({ agent, extensions: false });
    const client = await connect("profile", { principal: "user", submittedBy: "user" });
    const id = await client.newSession();

    await client.prompt(id, "Run the checks.");
    for (const { method, result } of recording.requests)
      client.respond(await client.frame({ method }), result);
    for (const input of ["Look around.", "Look again."]) {
      await client.update({ stopReason: "end_turn" });
      gate(input).open();
    }
    await rested(id);
    await client.prompt(id, "Start a long task.");
    await client.update({ content: text("Working ") });
    client.cancel(id);
    await client.update({ stopReason: "cancelled" });

    const updatesOf = (each) =>
      exempt(
        "ours",
        each.frames.filter(({ method }) => method === "session/update"),
        ["final text"],
      );
    const replay = async (replayFrom) =>
      updatesOf(await join(id, { replayFrom })).filter(({ params }) => cursorOf(params.update));
    const live = updatesOf(client).filter((frame) => !isMirror(frame));
    const recordedAt = recording.live.findIndex(
      ({ update }) => cursorOf(update) === recording.after.cursor,
    );

    // One list each, so that an id must also be the same from part to part.
    const ours = [
      ...live,
      ...updatesOf(client).filter(isMirror),
      ...(await replay(START)),
      ...(await replay(after(cursorOf(live[recordedAt].params.update)))),
      ...client.asks,
    ].map(({ method, params }) => ({ method, params }));
    const theirs = [
      ...[
        ...recording.live,
        ...recording.mirror,
        ...recording.start,
        ...recording.after.updates,
      ].map(({ sessionId, update }) => ({
        method: "session/update",
        params: { sessionId, update },
      })),
      ...recording.requests.map(({ method, params }) => ({ method, params })),
    ];
    expect(normalise(ours)).toEqual(normalise(theirs));
  },
);
