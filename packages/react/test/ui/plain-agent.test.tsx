import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { malformedMessages, watchConsole } from "../support/malformed.js";
import { plainAgent, webSocketFactory } from "../support/plain.js";
import { openChat } from "./chat.js";

async function chatOn(turn, options?) {
  const agent = await plainAgent(turn, options);
  onTestFinished(() => sessionStorage.clear());
  return { agent, chat: openChat({ webSocketFactory }, {}, { url: agent.url }) };
}

test("a first prompt waits out a change of mind about the sign-in, and runs once", async () => {
  const authMethods = ["Slow", "Quick"].map((name) => ({ type: "agent", methodId: name, name }));
  const { agent, chat } = await chatOn((it) => it.say("a", "Welcome"), { authMethods });
  await chat.send("hi");
  agent.once("before auth/login", () => new Promise(() => {}));
  await chat.click("Slow");
  await expect.poll(() => agent.heard("auth/login")).toHaveLength(1);
  await chat.click("Quick");
  await chat.untilLogged("Welcome");
  expect([agent.prompts, chat.queryByRole("button", { name: "Slow" })]).toEqual([["hi"], null]);
});

test("media and links show in a reply, and a call names its subagent", async () => {
  const link = { type: "resource_link", uri: "https://example.com/a.pdf", name: "a.pdf" };
  const audio = { type: "audio", mimeType: "audio/wav", data: "AAAA" };
  const resource = { type: "resource", resource: { uri: "file:///notes.txt", text: "Hm" } };
  const { agent, chat } = await chatOn((it) => {
    for (const content of [link, audio, resource])
      it.send("agent_message_chunk", { messageId: "a", content });
    it.send("subagent_update", { sessionId: "kid", title: "Scout" });
    const content = [
      { type: "session", sessionId: "kid" },
      { type: "content", content: link },
    ];
    it.send("tool_call_update", { toolCallId: "c", status: "in_progress", content });
  });
  await chat.send("go");
  await chat.untilLogged("Scout");
  expect(chat.log()).toMatch(/a\.pdf.*audio.*notes\.txt.*Running.*a\.pdf/s);
  agent.sessions.get("s1").send("state_update", { state: "unknown" });
  await chat.untilLogged("No report");
});

test("a picture shows in a thought", async () => {
  const content = { type: "image", mimeType: "image/png", data: "AAAA" };
  const { chat } = await chatOn((it) =>
    it.send("agent_thought_chunk", { messageId: "t", content }),
  );
  await chat.send("go");
  await expect.poll(() => chat.queryByRole("img")?.src).toBe("data:image/png;base64,AAAA");
});

test("a form with nulls and titled choices is filled in and sent", async () => {
  const oneOf = [{ const: "eu", title: "Europe", description: null }];
  const properties = {
    note: { type: "string", title: "Note", default: null, enum: null },
    region: { type: "string", title: "Region", oneOf, default: null },
  };
  const requestedSchema = { type: "object", properties, required: ["region"] };
  const { chat } = await chatOn(async (it) => {
    const params = { mode: "form", message: "Where?", requestedSchema };
    it.say("a", JSON.stringify((await it.ask("elicitation/create", params)).content));
  });
  await chat.send("go");
  expect((await chat.find("textbox", "Note")).value).toBe("");
  await chat.user.click(await chat.find("radio", "Europe"));
  await chat.click("Submit");
  await chat.untilLogged('{"region":"eu"}');
});

test("malformed updates and requests break no part of the page", async () => {
  const logged = watchConsole();
  const { agent, chat } = await chatOn((it) => it.say("a", "Ready"));
  await chat.send("go");
  await chat.untilLogged("Ready");
  const kinds = malformedMessages("s1").map((copies) => fc.constantFrom(...copies));

  // One of each kind in a round, which is drawn before the next can replace it.
  for (const [round, messages] of fc
    .sample(fc.tuple(...kinds), { seed: 17, numRuns: 15 })
    .entries()) {
    for (const message of messages) agent.raw(message);
    agent.sessions.get("s1").say("a", ` Round ${round}.`);
    await expect.poll(() => document.body.textContent).toContain(`Round ${round}.`);
    expect([document.querySelector(".acp-broken"), logged()]).toEqual([null, []]);
    for (const { id } of messages)
      if (id) agent.raw({ method: "$/cancel_request", params: { requestId: id } });
  }
}, 60_000);
