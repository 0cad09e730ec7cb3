import { expect, test } from "vitest";
import { drained, family, serve } from "./support/serve.js";
import { START, text } from "./support/wire-client.js";

const STEER = { _meta: { "tantra-acp": { steer: true } } };

async function script(t) {
  if (t.text === "refund") await t.tool({ name: "refund", approval: true });
  else await t.gate("hold");
  await t.say(`Heard ${(await t.takeSteer())?.text.length}`);
}

async function start(prompt, options = {}) {
  const served = await serve({ agent: family(script, { steerable: true }), ...options });
  const { client, id } = await served.open("extended");
  await client.prompt(id, prompt);
  await client.update({ state: prompt === "refund" ? "requires_action" : "running" });
  return { ...served, client, id };
}

test.each(["plain", "profile"])("a %s client sees a message inside the turn", async (dialect) => {
  const { client, id, join, gate, rested } = await start("go");
  const other = await join(id, {}, dialect);
  other.forget();
  await client.prompt(id, "stop it", STEER);
  gate().open();
  await rested(id);
  const shown = other.updates().filter(({ sessionUpdate: kind }) => /message$|state/.test(kind));
  expect(shown).toMatchObject([
    { sessionUpdate: "user_message", content: [text("stop it")] },
    { sessionUpdate: "agent_message", content: [text("Heard 7")] },
    { state: "idle", stopReason: "end_turn" },
  ]);
  expect(JSON.stringify(other.frames)).not.toMatch(/steer|tantra.acp/);
});

test("each client's queue has a prompt that is sent now first", async () => {
  const { client, id, join } = await start("go");
  const profile = await join(id);
  await client.prompt(id, "later");
  const { messageId: commandId } = await client.prompt(id, "now");
  await client.request("_tantra_acp/session/steer_prompt", { sessionId: id, commandId });
  await drained();
  const late = await join(id, {}, "extended");
  const queueOf = (each) =>
    each
      .ofKind("_tantra_queue_update")
      .at(-1)
      .entries.map(({ content, steers }) => `${content[0].text} ${steers}`);
  expect([client, late, profile].map(queueOf)).toEqual([
    ["now true", "later undefined"],
    ["now true", "later undefined"],
    ["now undefined", "later undefined"],
  ]);
  expect(late.ofKind("_tantra_acp_steerable")).toHaveLength(1);
});

test.each([
  ["policy lets its sender answer", {}, 0],
  ["policy does not", { policy: ({ operation }) => operation !== "answer" }, 1],
  ["policy refuses a no", { policy: ({ response }) => response?.allow !== false }, 1],
  ["view hides it", { view: (it) => (it.event.request?.title === "Run refund?" ? null : it) }, 1],
])("an ask ends only if it could have been answered: %s", async (_name, options, left) => {
  const { open, runtime } = await serve({ agent: family(script, { steerable: true }), ...options });
  const { client, id } = await open("extended");
  await client.prompt(id, "refund");
  await expect.poll(() => runtime.asks()).toHaveLength(1);
  await client.prompt(id, "never mind", STEER);
  expect(await runtime.asks()).toHaveLength(left);
});

test("Send now needs the right to prompt", async () => {
  let mayPrompt = true;
  const policy = ({ operation }) => operation !== "prompt" || mayPrompt;
  const { client, id, events } = await start("go", { policy });
  const { messageId: commandId } = await client.prompt(id, "now");
  mayPrompt = false;
  await expect(
    client.request("_tantra_acp/session/steer_prompt", { sessionId: id, commandId }),
  ).rejects.toMatchObject({ code: -32002 });
  expect(await events(id, "input_steered")).toEqual([]);
});

test("a view that masks the prompts which start turns masks those which join one", async () => {
  function view(logged) {
    const { type, input } = logged.event;
    if (type === "turn_started" || type === "input_queued")
      input.text = input.text.replace(/\d{4}/, "****");
    return logged;
  }
  const { client, id, join, rested } = await start("refund", { view });
  await client.prompt(id, "my PIN is 4711", STEER);
  await rested(id);
  for (const each of [client, await join(id, { replayFrom: START }, "extended")]) {
    expect(JSON.stringify(each.frames)).toMatch(/user_message.*PIN is \*{4}/);
    expect(JSON.stringify(each.frames)).not.toContain("is 4711");
  }
});
