import { client } from "@agentclientprotocol/sdk/experimental/v2";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";
import { startDevServer } from "tantra-acp/server/node";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { WebSocket } from "ws";
import { demo } from "../../dev-server/src/dev/demo.js";
import { violationsOf } from "../../dev-server/test/acp/support/schema.js";
import { accept, select, START, text } from "../../dev-server/test/acp/support/wire-client.js";
import { brokenRules } from "./support/acp-rules.js";

const WORDS = demo.commands!.map(({ name }) => name);
/** `slow` and `steer` take their time, `viewport` waits for a browser, and `manager` for a manager. */
const ENDLESS = new Set(["slow", "steer", "viewport", "manager"]);
const ANSWERS = { choice: "small", text: "Ada", admin: "ada@example.com", region: "eu" };

let server;
beforeAll(async () => {
  const logger = { warn() {}, error() {} };
  const options = { port: 0, store: "memory", allowMissingOrigin: true, logger };
  server = await startDevServer({ ...options, pacing: { wordMs: 0 } });
});
afterAll(() => server.close());

/** Runs `story` on the official client, and returns what the server sent, as it was on the wire. */
async function connected(story) {
  const [frames, methods, handled] = [[], new Map(), []];
  class Tapped extends WebSocket {
    constructor(...args) {
      super(...args);
      this.on("message", (data: Buffer) => frames.push(JSON.parse(data.toString())));
    }
    send(frame) {
      const { id, method } = JSON.parse(frame);
      if (method) methods.set(id, method);
      super.send(frame);
    }
  }
  const app = client()
    .onNotification("session/update", ({ params }) => void handled.push(params))
    .onRequest("session/request_permission", () => select("allow"))
    .onRequest("elicitation/create", ({ params }) => {
      const fields = params.requestedSchema?.required ?? [];
      return accept(Object.fromEntries(fields.map((name) => [name, ANSWERS[name]])));
    });
  const sent = () => frames.filter((f) => f.method === "session/update").map((f) => f.params);
  const stream = createWebSocketStream(server.webSocketUrl, { WebSocket: Tapped });
  await app.connectWith(stream, async (agent) => {
    const capabilities = { elicitation: { form: {}, url: {} } };
    const info = { name: "sdk", version: "1" };
    await agent.request("initialize", { protocolVersion: 2, info, capabilities });
    const sessionId = await story(agent, () => handled.map(({ update }) => update));
    await agent.request("session/close", { sessionId });
    // The SDK drops a field or an item that it cannot read, and says nothing.
    await expect.poll(() => handled).toMatchObject(sent());
  });
  expect(frames.flatMap((frame) => violationsOf(frame, methods.get(frame.id)))).toEqual([]);
  expect(brokenRules(frames)).toEqual([]);
  return sent();
}

const isCallUpdate = ({ update }) => update.sessionUpdate === "tool_call_update";

/** A whole message replaces the one with its id, so a replay need have only the last version. */
function messagesIn(updates) {
  const whole = updates.filter(({ update }) => update.sessionUpdate.endsWith("_message"));
  return new Map(whole.map((one) => [`${one.sessionId} ${one.update.messageId}`, one]));
}

test.each([...WORDS, "anything else", "@coder hello", "@coder @reviewer hello", "/task @coder hi"])(
  "what the official v2 client is sent for `%s` is valid, live and replayed",
  async (words) => {
    const complaints = [vi.spyOn(console, "error"), vi.spyOn(console, "warn")];
    let sessionId;
    const live = await connected(async (agent, updates) => {
      ({ sessionId } = await agent.request("session/new", { cwd: "/" }));
      await agent.request("session/prompt", { sessionId, prompt: [text(words)] });
      if (ENDLESS.has(words)) {
        await expect.poll(() => updates().some((u) => u.toolCallId ?? u.content?.text)).toBe(true);
        await agent.notify("session/cancel", { sessionId });
      }
      const statuses = async () =>
        new Set((await server.runtime.readTree(sessionId)).headers.map(({ status }) => status));
      await expect.poll(statuses).toEqual(new Set(["idle"]));
      await expect.poll(() => updates().some(({ stopReason }) => stopReason)).toBe(true);
      return sessionId;
    });
    const replayed = await connected(async (agent) => {
      await agent.request("session/resume", { sessionId, cwd: "/", replayFrom: START });
      return sessionId;
    });
    expect(replayed).toEqual(expect.arrayContaining(live.filter(isCallUpdate)));
    expect(messagesIn(replayed)).toEqual(messagesIn(live));
    for (const complaint of complaints) expect(complaint).not.toHaveBeenCalled();
  },
);

test("the rules that guard this test catch what the schema lets through", () => {
  const update = (sessionId, fields) => ({ params: { sessionId, update: fields } });
  const call = (fields) => update("root", { sessionUpdate: "tool_call_update", ...fields });
  const diff = { type: "diff", changes: [{ path: "/a" }], patch: { text: "diff --git a/a b/a\n" } };
  expect(
    brokenRules([
      call({ toolCallId: "a", status: "completed", content: [diff] }),
      call({ toolCallId: "a", status: "in_progress", locations: [{ path: "a" }] }),
      update("root", { sessionUpdate: "state_update", state: "idle" }),
      update("root", { sessionUpdate: "notice" }),
      update("root", { sessionUpdate: "replay_complete" }),
      update("child", { sessionUpdate: "_tantra_writer" }),
    ]),
  ).toHaveLength(7);
});
