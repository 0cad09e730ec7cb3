import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openTab, startServer } from "../support/tabs.js";

const SERVER = {
  type: "object",
  properties: {
    port: { type: "integer", maximum: 65535 },
    tls: { type: "boolean", default: true },
  },
  required: ["port"],
};
const form = (t) => t.form("Where?", SERVER);
const refund = (approval) => (t) => t.tool({ name: "refund", input: { sum: 50 }, approval });

/** Runs a script up to its ask. The agent then says, as JSON, what the script returned. */
async function asked(script, options = {}) {
  const agent = scenario(async (t) => t.say(JSON.stringify((await script(t)) ?? "nothing")));
  const acp = await startServer({ scenario: agent, ...options });
  const tab = openTab(acp);
  const session = await tab.open();
  session.send("go");
  await session.until({ ask: { status: "answerable" } });
  return { acp, tab, session, ask: session.now().ask };
}

test("an edit is what runs, and what the transcript shows after a reload", async () => {
  const { tab, session, ask } = await asked(refund({ editable: true }));
  expect(ask.editable).toBe(true);
  ask.respond({ allow: true, input: { sum: 20 } });
  await session.untilSaid('"input":{"sum":20}');
  const again = await tab.reload().open(session.id);
  expect(again.now().entries[1].rawInput).toEqual({ sum: 20 });
});

test("a denial carries its reason", async () => {
  const { session, ask } = await asked(refund(true));
  ask.respond({ allow: false, reason: "Ask finance first" });
  await session.untilSaid('"reason":"Ask finance first"');
});

test.each([
  [refund(true), { allow: true, input: { sum: 20 } }, "This call's input cannot be edited"],
  [refund(true), { allow: false, optionId: "allow" }, "does not answer this approval"],
  [form, { port: 70_000 }, "port must be at most 65535"],
  [form, { tls: "no" }, "port must be given; tls must be a valid boolean"],
])(
  "an answer that does not fit does not count, and a notice says why",
  async (script, answer, why) => {
    const { acp, session, ask } = await asked(script);
    ask.respond(answer);
    await session.until({ notices: [{ message: expect.stringContaining(why) }] });
    expect(session.now().ask.status).toBe("answerable");
    expect(await acp.answers()).toEqual([]);
  },
);

test("a form is answered once, through a drop and a reload", async () => {
  const { acp, tab, session, ask } = await asked(form);
  expect(ask).toMatchObject({ kind: "form", title: "Where?", schema: SERVER });
  await acp.dropSockets();
  const again = await tab.reload().open(session.id);
  await again.until({ ask: { askId: ask.askId, status: "answerable" } });
  again.now().ask.respond({ port: 80 });
  await again.untilSaid('{"port":80,"tls":true}');
  expect(await acp.answers()).toHaveLength(1);
});

test("without the extensions, a form comes as choices and texts", async () => {
  const { session } = await asked(form, { extensions: false });
  for (const [title, answer] of [
    ["Where?", "Answer"],
    [expect.stringContaining("port"), "443"],
    [expect.stringContaining("tls"), "No"],
  ]) {
    await session.until({ ask: { title, status: "answerable" } });
    session.now().ask.respond(answer);
  }
  await session.untilSaid('{"port":443,"tls":false}');
});

test.each([
  [form, '"nothing"'],
  [refund(true), '"allowed":false'],
])("decline says no to any ask", async (script, heard) => {
  const { session, ask } = await asked(script);
  ask.decline();
  await session.untilSaid(heard);
});

test("without the extensions, an approval offers no edit and a question stays open", async () => {
  const { session, ask } = await asked(
    async (t) => [await refund({ editable: true })(t), await t.ask("Why?")],
    { extensions: false },
  );
  expect(ask).toMatchObject({ editable: false, declinable: false });
  ask.decline();
  await session.until({ ask: { title: "Why?", status: "answerable" } });
  session.now().ask.decline();
  await session.until({ notices: [{ code: "invalid_params" }], ask: { status: "answerable" } });
});
