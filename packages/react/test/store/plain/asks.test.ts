import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { YES_OR_NO } from "../../../../../e2e/support/plain-agent.js";
import { until } from "../../support/paging.js";
import { plainAgent, plainChat, storeOn, watch } from "../../support/plain.js";

const DEPLOY = {
  title: "Deploy?",
  subject: {
    type: "tool_call",
    toolCall: { toolCallId: "c", title: "deploy", rawInput: { to: "eu" } },
  },
  options: YES_OR_NO,
};

async function asked(method, params, repeats?) {
  const answers = [];
  const world = await plainChat(async (session) => {
    answers.push(await session.ask(method, params, repeats));
    session.end();
  });
  world.chat.send("go");
  await until(() => world.chat.now().ask?.status === "answerable");
  const answer = async () => (await until(() => answers.length > 0), answers[0]);
  return { ...world, answer, ask: () => world.chat.now().ask };
}

const approval = (params, repeats?) => asked("session/request_permission", params, repeats);
const form = (properties, required?) =>
  asked("elicitation/create", {
    mode: "form",
    message: "Tell me",
    requestedSchema: { type: "object", properties, required },
  });

test("an approval makes its call, keeps its id through a drop, and is answered once", async () => {
  const { ask, answer, chat, reconnect } = await approval(DEPLOY);
  const { askId, toolCall, declinable } = ask();
  expect([toolCall.rawInput, declinable]).toEqual([{ to: "eu" }, false]);
  await reconnect();
  expect(ask().askId).toBe(askId);
  ask().respond(true);
  expect(await answer()).toEqual({ outcome: { outcome: "selected", optionId: "yes" } });
  await until(() => !chat.now().running);
  expect([ask(), chat.now().notices]).toEqual([undefined, []]);
});

test("an approval that the agent does not repeat goes, and the page says what to do", async () => {
  const { ask, chat, reconnect } = await approval(DEPLOY, false);
  await reconnect();
  await until(() => chat.now().notices.length > 0);
  expect([ask(), chat.now().notices[0].description]).toEqual([
    undefined,
    expect.stringContaining("Stop"),
  ]);
});

test("a call's 19-digit id keeps its digits", async () => {
  const id = "2512292042121000001";
  // The agent is JavaScript too, so the number is put into its frames on the way.
  class Unquoting extends WebSocket {
    emit(type, data, ...rest) {
      const sent = type === "message" ? String(data).replaceAll('"eu"', id) : data;
      return super.emit(type, sent, ...rest);
    }
  }
  const agent = await plainAgent((session) => session.ask("session/request_permission", DEPLOY));
  const chat = await watch(storeOn(agent, { webSocketFactory: (url) => new Unquoting(url) }));
  chat.send("go");
  await until(() => chat.now().ask?.toolCall);
  expect(chat.now().ask.toolCall.rawInput).toEqual({ to: id });
});

test("a Stop closes the dialog", async () => {
  const { ask, chat } = await approval(DEPLOY);
  chat.cancel();
  await until(() => !chat.now().running && !ask());
  expect(chat.rows().at(-1)).toBe("cancelled");
});

test("a command shows in its approval, and a refusal needs no option of its own", async () => {
  const subject = { type: "command", command: "rm -r build", cwd: "/app" };
  const { ask, answer } = await approval({ title: "Run?", subject, options: [YES_OR_NO[0]] });
  expect(ask().body).toBe("/app$ rm -r build");
  ask().respond(false);
  expect(await answer()).toEqual({ outcome: { outcome: "cancelled" } });
});

test.each([
  [{ city: { type: "string" } }, { city: "Oslo" }, { city: "Oslo" }],
  [{ size: { type: "string", enum: ["S", "L"] } }, { size: "L" }, { size: "L" }],
  [{ port: { type: "integer" } }, { port: 80 }, { port: 80 }],
  [{ port: { type: "integer" }, tls: { type: "boolean" } }, { port: 80 }, { port: 80 }],
])("the form %j is answered under its own fields", async (properties, given, content) => {
  const { ask, answer } = await form(properties);
  ask().respond(given);
  expect(await answer()).toMatchObject({ action: "accept", content });
});

test("a form's pattern is checked before the agent gets the answer", async () => {
  const { ask, answer } = await form({ zip: { type: "string", pattern: "^[0-9]{5}$" } });
  ask().respond({ zip: "abc" });
  ask().respond({ zip: "12345" });
  expect(await answer()).toEqual({ action: "accept", content: { zip: "12345" } });
});

test("a form can be declined", async () => {
  const { ask, answer } = await form({ city: { type: "string" } });
  ask().decline();
  expect(await answer()).toEqual({ action: "decline" });
});

test("a form's nulls count as absent, and an optional field of an unknown type is left out", async () => {
  const port = { type: "integer", minimum: null, default: null, title: null };
  const { ask } = await form({ port, when: { type: "_calendar" } });
  expect(ask().schema.properties).toEqual({ port: { type: "integer" } });
  expect(ask().title).toBe("Tell me");
});

test("a form that needs a field of an unknown type is cancelled, and the page says why", async () => {
  const { chat, session } = await plainChat(() => {});
  const requestedSchema = {
    type: "object",
    properties: { when: { type: "_calendar" } },
    required: ["when"],
  };
  const params = { mode: "form", message: "When?", requestedSchema };
  expect(await session.ask("elicitation/create", params)).toEqual({ action: "cancel" });
  await until(() => chat.now().notices.length > 0);
  expect(chat.now().notices[0].description).toBe("“When?” needs “when”, of an unknown type.");
});

test("a request that comes during a replay is one ask, with its call in the right place", async () => {
  const { agent, ask, chat, reconnect } = await approval(DEPLOY, false);
  const { askId } = ask();
  const params = { sessionId: chat.id, ...DEPLOY };
  agent.once("before session/resume", () =>
    agent.raw({ id: "again", method: "session/request_permission", params }),
  );
  await reconnect();
  expect([ask().askId, chat.rows()]).toEqual([askId, ["go", "deploy"]]);
});
