import { v4 } from "uuid";
import { expect, test } from "vitest";
import { declining, filling } from "../../src/runtime/index.js";
import { say, script, startPuppet } from "./support.js";

const question = (params) => ({
  request: "elicitation/create",
  params: { message: "Go", ...params },
});
const port = { type: "integer", title: null, default: 80 };
/** Its default may have been rounded on the way, so it is never filled in. */
const id = { type: "integer", default: 2 ** 62 };
const form = question({
  mode: "form",
  requestedSchema: { type: "object", properties: { port, id, tls: { type: "boolean" } } },
});
const link = (url) => question({ mode: "url", elicitationId: "e1", url });

test.each([
  [
    "a form is filled in whole",
    form,
    (ask) => filling(ask.schema, { tls: true }),
    { action: "accept", content: { port: 80, tls: true } },
  ],
  ["a form is declined", form, declining, { action: "decline" }],
  [
    "a link is opened",
    link("https://example.com/"),
    () => ({ kind: "approval", allow: true }),
    { action: "accept" },
  ],
])("an external agent hears that %s", async (_, step, respond, heard) => {
  const { begin, session, answers } = await startPuppet({}, { permissions: "ask" });
  await begin(step);
  await session.seen("ask_raised");
  const [{ request }] = await session.all("ask_raised");
  expect(await session.answer(respond(request))).toBe(true);
  await session.idle();
  expect(answers()).toEqual([heard]);
  expect(await session.all("ask_raised")).toHaveLength(1);
});

test("a link that is not to the web is declined unseen", async () => {
  const { play, session, answers } = await startPuppet({}, { permissions: "ask" });
  await play(link("file:///notes.txt"));
  expect(answers()).toEqual([{ action: "decline" }]);
  expect(await session.all("ask_raised")).toEqual([]);
});

test("a fork gets a session of its own, which is told only of the turns before it", async () => {
  const { play, header, runtime, heard, prompts, untilHeard } = await startPuppet();
  await play(say("kept"));
  await play(say("dropped"));
  const { id } = await header();
  const { seq } = (await runtime.readEvents(id)).findLast((it) => it.event.type === "turn_started");
  await runtime.fork(id, { commandId: v4(), beforeSeq: seq, prompt: { text: script(say("new")) } });
  await untilHeard("session/prompt", 3);
  expect(heard("session/new")).toHaveLength(2);
  expect(prompts()[2]).toContain("“kept”");
  expect(prompts()[2]).not.toContain("dropped");
});
