import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { serve, WRITER_REQUIRED } from "./support/serve.js";
import { select, START, withReason } from "./support/wire-client.js";

const SPEAKS = {
  _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2 } },
};
const [TAKE, REPORT] = ["_tantra_acp/tool/start", "_tantra_acp/tool/finish"];
const LISTED = { sessionUpdate: "_tantra_acp_client_calls" };

const agent = scenario(async (t) => {
  const spec = {
    name: "navigate",
    input: { to: "secret" },
    approval: t.text === "ask",
    client: true,
  };
  await t.say(String((await t.tool(spec)).result));
});

async function offered(options = {}) {
  const server = await serve({ agent, ...options });
  const { client, id } = await server.open(SPEAKS);
  await client.prompt(id, "go");
  const { calls } = await client.update({ ...LISTED, calls: [{ started: false }] });
  const run = (runId) => ({ sessionId: id, toolCallId: calls[0].toolCallId, runId });
  return { ...server, client, id, call: calls[0], run };
}

test("only the writer takes a call, only once, and only that run can report", async () => {
  const { client, id, run, join, events, rested } = await offered();
  const reader = await join(id, { replayFrom: START }, SPEAKS);
  await expect(reader.request(TAKE, run("b"))).rejects.toEqual(withReason(WRITER_REQUIRED));
  expect(await client.request(REPORT, { ...run("a"), result: "early" })).toEqual({ stored: false });

  expect(await client.request(TAKE, run("a"))).toEqual({ started: true });
  await reader.claim(id);
  expect(await reader.request(TAKE, run("b"))).toEqual({ started: false });
  expect(await reader.request(REPORT, { ...run("b"), result: "other" })).toEqual({ stored: false });

  expect(await client.request(TAKE, run("a"))).toEqual({ started: true });
  expect(await client.request(REPORT, { ...run("a"), result: "own" })).toEqual({ stored: true });
  expect(await client.request(REPORT, { ...run("a"), result: "twice" })).toEqual({ stored: false });
  await rested(id);
  expect(await events(id, "tool_call_started")).toHaveLength(1);
  expect(await events(id, "text_part")).toMatchObject([{ text: "own" }]);
});

test("a call is listed only once it has been approved", async () => {
  const { client, id } = await (await serve({ agent })).open(SPEAKS);
  await client.prompt(id, "ask");
  const request = await client.frame({ method: "session/request_permission" });
  expect(JSON.stringify(client.frames)).not.toContain('"started"');
  client.respond(request, select("allow"));
  await client.update({ ...LISTED, calls: [{ name: "navigate" }] });
});

test("view decides the input that a tab is given, and policy whether it may take the call", async () => {
  let allowed = true;
  const view = (logged) => ({
    ...logged,
    event: { ...logged.event, ...("args" in logged.event && { args: {} }) },
  });
  const { client, call, run } = await offered({ view, policy: () => allowed });
  expect(call.input).toEqual({});
  expect(JSON.stringify(client.frames)).not.toContain("secret");
  allowed = false;
  await expect(client.request(TAKE, run("a"))).rejects.toMatchObject({ code: -32002 });
});

test("a client without the extensions hears nothing of it", async () => {
  const { id, run, join } = await offered();
  const other = await join(id, { replayFrom: START }, "profile");
  expect(JSON.stringify(other.frames)).not.toContain("client");
  await expect(other.request(TAKE, run("a"))).rejects.toMatchObject({ code: -32601 });
});
