import { expect, test } from "vitest";
import { drained, serve } from "./support/serve.js";
import { accept, CAPABILITIES, cursorOf, select, text, WRITE } from "./support/wire-client.js";

async function asked(prompt, speaks?, options?) {
  const served = await serve(options);
  const { client, id } = await served.open(speaks);
  await client.prompt(id, prompt);
  const { _meta } = await client.update({ state: "requires_action" });
  await drained();
  return { ...served, client, id, _meta: { tantra: { askId: _meta.tantra.ask.askId } } };
}

test.each(["profile", "plain"])(
  "an approval follows its tool call to a %s writer",
  async (dialect) => {
    const { client, id, _meta } = await asked("deploy", dialect);
    const { toolCallId } = await client.update({ status: "pending" });
    expect(client.frames.at(-1)).toEqual({
      jsonrpc: "2.0",
      id: 0,
      method: "session/request_permission",
      params: {
        sessionId: id,
        title: "Run deploy?",
        description: "{}",
        subject: { type: "tool_call", toolCall: { toolCallId } },
        options: [
          { optionId: "allow", name: "Allow", kind: "allow_once" },
          { optionId: "deny", name: "Deny", kind: "reject_once" },
        ],
        _meta,
      },
    });
  },
);

test.each([
  ["allow", { status: "completed", rawOutput: "ok" }],
  ["deny", { status: "failed", rawOutput: "denied by user" }],
])("%s answers it, and the request is not taken back", async (optionId, outcome) => {
  const { client } = await asked("deploy");
  client.respond(client.asks[0], select(optionId));
  await client.update(outcome);
  await client.update({ stopReason: "end_turn" });
  expect(client.outline).not.toContain("$/cancel_request");
});

test.each([
  ["choose", "Size?", "choice", { enum: ["s", "m"] }, "m"],
  ["ask", "Name?", "text", {}, "Ada"],
])("%s is a form", async (prompt, title, field, constraint, answer) => {
  const { client, id, _meta } = await asked(prompt);
  const form = await client.form();
  expect(form.params).toEqual({
    sessionId: id,
    mode: "form",
    message: title,
    requestedSchema: {
      type: "object",
      properties: { [field]: { type: "string", title, ...constraint } },
      required: [field],
    },
    _meta,
  });
  client.respond(form, accept({ [field]: answer }));
  await client.update({ content: [text(answer)] });
});

test("a form waits for a writer that can fill it in", async () => {
  const { client, id, join } = await asked("ask", { _meta: CAPABILITIES.profile._meta });
  expect(client.asks).toEqual([]);
  await (await join(id, WRITE)).form();
});

test.each([
  ["deploy", { result: { outcome: { outcome: "cancelled" } } }],
  ["deploy", { result: select("always") }],
  ["deploy", { result: null }],
  ["deploy", { error: { code: -32603, message: "No" } }],
  ["choose", { result: { action: "decline", content: { choice: "s" } } }],
  ["choose", { result: accept({ choice: "xl" }) }],
  ["ask", { result: { action: "cancel" } }],
  ["ask", { result: accept({ text: 5 }) }],
])("%s: %j answers nothing, and only a new claim asks again", async (prompt, reply) => {
  const { client, id, events } = await asked(prompt);
  client.send({ jsonrpc: "2.0", id: 0, ...reply });
  await client.prompt(id, "more");
  await drained();
  expect(client.asks).toHaveLength(1);
  expect(await events(id, "ask_answered")).toEqual([]);
  await client.resume(id, WRITE);
  await drained();
  expect(client.asks.map(({ params }) => params)).toEqual([
    client.asks[0].params,
    client.asks[0].params,
  ]);
});

test("an ask goes to the writer only and moves with it, and the old writer's answer is void", async () => {
  const { client, id, join, events } = await asked("deploy");
  const other = await join(id);
  expect(other.asks).toEqual([]);
  other.forget();
  await other.claim(id);
  const moved = await other.approval();
  expect(other.outline).toEqual(["result", "_tantra_writer", "session/request_permission"]);
  expect(moved.params).toEqual(client.asks[0].params);
  await client.frame({ method: "$/cancel_request", params: { requestId: 0 } });

  client.respond(client.asks[0], select("allow"));
  other.respond(moved, select("deny"));
  await other.update({ stopReason: "end_turn" });
  expect(await events(id, "ask_answered")).toMatchObject([{ response: { allow: false } }]);
});

test("a plain client gets the pending ask when its prompt takes the writer", async () => {
  const { id, join } = await asked("deploy");
  const plain = await join(id, {}, "plain");
  expect(plain.asks).toEqual([]);
  await plain.prompt(id, "more");
  await plain.approval();
});

test("the end of a turn takes its requests back", async () => {
  const { client, id } = await asked("deploy");
  client.cancel(id);
  await client.frame({ method: "$/cancel_request", params: { requestId: 0 } });
  expect(cursorOf(await client.update({ stopReason: "cancelled" }))).toMatch(/\.1$/);
});

test("an ask that its agent withdraws is taken back, and the turn runs on", async () => {
  const withdrawal = new AbortController();
  const run = (turn) =>
    turn.ask({ kind: "approval", title: "Go?" }, { signal: withdrawal.signal }).catch(() => {});
  const { client } = await asked("hi", "profile", { agent: { run } });
  withdrawal.abort();
  await client.frame({ method: "$/cancel_request" });
  await client.update({ stopReason: "end_turn" });
  expect(client.ofKind("state_update").map(({ state }) => state)).toEqual([
    "running",
    "requires_action",
    "running",
    "idle",
  ]);
});

test("of two asks at once, only the last answer reports running", async () => {
  const script = (t) => Promise.all([t.approve("A?"), t.approve("B?")]);
  const { client } = await asked("hi", "profile", { script });
  const [a, b] = [await client.approval(), await client.approval()];
  expect([a.id, a.params.title, b.id, b.params.title]).toEqual([0, "A?", 1, "B?"]);
  for (const [request, state] of [
    [b, "requires_action"],
    [a, "running"],
  ]) {
    client.respond(request, select("allow"));
    const ask = { askId: request.params._meta.tantra.askId, state: "answered" };
    expect((await client.update({ _meta: { tantra: { ask } } })).state).toBe(state);
  }
});

test("an answer counts even if the client leaves right after it", async () => {
  const { client, id, rested, events } = await asked("deploy");
  client.respond(client.asks[0], select("allow"));
  client.close();
  await rested(id);
  expect(await events(id, "ask_answered")).toHaveLength(1);
});

test.each(["profile", "plain"])(
  "a grandchild's ask goes to the root's %s writer, under its own id",
  async (dialect) => {
    const actors = [];
    const { open, rested } = await serve({
      policy: ({ ask, actor }) => (ask && actors.push(actor.id), true),
    });
    const { client, id } = await open(dialect);
    await client.prompt(id, "spawn spawn deploy");
    const approval = await client.approval();
    client.respond(approval, select("allow"));
    const [, grandchildId] = await rested(id);
    expect([approval.params.sessionId, ...actors]).toEqual([
      grandchildId,
      grandchildId,
      grandchildId,
    ]);
  },
);
