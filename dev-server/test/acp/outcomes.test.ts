import { apply, empty, outcomeOf } from "tantra-acp/client";
import { MemoryStore, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { forever, startSession } from "../runtime/harness.js";
import { serve } from "./support/serve.js";
import { select, START } from "./support/wire-client.js";

const OUTCOMES = {
  _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2 } },
};
const APPROVAL = { method: "session/request_permission" };

const agent = scenario(
  async (t) => {
    if (t.text === "ask") await t.tools([{ name: "a", approval: true }, { name: "b" }]);
    if (t.text === "hang") await t.tool({ name: "a", run: () => forever });
    if (t.text === "fail") await t.tool({ name: "a", error: "no" });
    if (t.text === "loop") for (;;) await t.tool({ name: "a" });
  },
  { maxSteps: 2 },
);

function outcomesIn(client, id) {
  const updates = client.frames.flatMap(({ params }) => params?.update ?? []);
  const transcript = updates.reduce((sum, update) => apply(sum, id, update), empty());
  return transcript.sessions[id].entries.filter(({ kind }) => kind === "tool").map(outcomeOf);
}

test.each([
  ["ask", APPROVAL, ["not_run", "not_run"]],
  ["hang", { params: { update: { status: "in_progress" } } }, ["stopped"]],
])("Stop during `%s`", async (prompt, moment, outcomes) => {
  const { client, id } = await (await serve({ agent })).open(OUTCOMES);
  await client.prompt(id, prompt);
  await client.frame(moment);
  client.cancel(id);
  await client.update({ stopReason: "cancelled" });
  expect(outcomesIn(client, id)).toEqual(outcomes);
});

test("a denial, a failure and the step limit each have their own outcome", async () => {
  const { open, join } = await serve({ agent });
  const { client, id } = await open(OUTCOMES);
  const denied = client.turn(id, "ask");
  client.respond(await client.frame(APPROVAL), select("deny"));
  await denied;
  await client.turn(id, "fail");
  await client.turn(id, "loop");
  expect(outcomesIn(client, id)).toEqual(["denied", "succeeded", "failed", "succeeded", "not_run"]);

  const other = await join(id, { replayFrom: START }, "profile");
  expect(JSON.stringify(other.frames)).not.toContain('"outcome"');
  expect(outcomesIn(other, id)[0]).toBe("failed");
});

test.each([
  ["hang", "tool_call_started", "unknown"],
  ["ask", "ask_raised", "not_run"],
])("a crash during `%s`", async (prompt, moment, outcome) => {
  const store = new MemoryStore();
  const { session, kill } = await startSession(agent, { store });
  await session.prompt(prompt);
  await session.seen(moment);
  await kill();
  await serve({ agent, store });
  await session.idle();
  expect((await session.all("tool_call_completed"))[0]).toMatchObject({ outcome });
});

test("a result that comes late replaces the outcome", () => {
  const call = { sessionUpdate: "tool_call_update", toolCallId: "c", status: "failed" };
  const unknown = apply(empty(), "s", { ...call, _meta: { "tantra-acp": { outcome: "unknown" } } });
  const renamed = apply(unknown, "s", { ...call, status: undefined, title: "New" });
  expect(outcomeOf(renamed.sessions.s.entries[0])).toBe("unknown");
  expect(outcomeOf(apply(renamed, "s", call).sessions.s.entries[0])).toBe("failed");
});
