import { expect, test } from "vitest";
import { drained, serve } from "./support/serve.js";
import { CAPABILITIES, select } from "./support/wire-client.js";

const CARD = "4242424242424242";

const masking = (type) => (logged) =>
  logged.event.type === type ? JSON.parse(JSON.stringify(logged).replaceAll(CARD, "****")) : logged;

async function editUnder(view) {
  const script = (t) =>
    t.tool({ name: "refund", input: { card: CARD, sum: 5 }, approval: { editable: true } });
  const world = await serve({ script, view });
  const { client, id } = await world.open(CAPABILITIES.extended);
  await client.prompt(id, "go");
  const ask = await client.frame({ id: 0 });
  const input = { card: "****", sum: 4 };
  client.respond(ask, { ...select("allow"), _meta: { "tantra-acp": { input } } });
  await drained();
  return { params: ask.params, answers: await world.events(id, "ask_answered") };
}

test.each(["tool_call_requested", "ask_raised"])(
  "where view masks an input in %s, the approval does not show it, and takes no edit",
  async (type) => {
    const { params, answers } = await editUnder(masking(type));
    expect(params.description).toBe('{"card": "****", "sum": 5}');
    expect(params._meta["tantra-acp"].editable).toBe(false);
    expect(answers).toEqual([]);
  },
);

test("a view that leaves the input alone leaves the approval editable", async () => {
  expect((await editUnder(masking("text_part"))).answers).toHaveLength(1);
});
