import { spawn } from "node:child_process";
import { Duplex } from "node:stream";
import { ndJsonStream } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { startSession } from "../runtime/harness.js";
import { option, puppet, script, selected, stage, startPuppet } from "./support.js";

const ID = "2512292042121000001";
/** Written by hand, since no JavaScript value prints as this number. */
const REQUEST = `${JSON.stringify({
  jsonrpc: "2.0",
  id: 7,
  method: "session/request_permission",
  params: {
    sessionId: "s",
    toolCall: { toolCallId: "c1", title: "Refund", rawInput: { order: "ID", sum: 0.1 } },
    options: [option("once", "allow_once"), option("no", "reject_once")],
  },
}).replace('"ID"', ID)}\n`;

/** A puppet that asks for the refund, over the pipe that `connect` makes of its process. */
async function askToRefund(connect) {
  const place = stage();
  const [program, ...args] = place.command({ sessionId: "s" });
  let child;
  const open = () => {
    child = spawn(program, args, { cwd: place.cwd });
    return connect(Duplex.from({ readable: child.stdout, writable: child.stdin }));
  };
  const transport = { name: "pipe", open, close: () => void child?.stdin.end() };
  const decided = [];
  const decide = ({ input }) => (decided.push(input), "ask");
  const { agent, calls } = puppet(
    { sessionId: "s" },
    { permissions: { decide }, ...(connect && { command: undefined, transport }) },
    place,
  );
  const { session } = await startSession(agent);
  await session.prompt(script({ stdout: REQUEST }, { until: "go" }));
  return { ...place, session, decided, calls };
}

test.each([
  ["a command", undefined],
  ["a transport of bytes", (pipe) => pipe],
])("a long id from %s keeps its digits, for the policy and the person", async (_name, connect) => {
  const { session, decided, answers, release } = await askToRefund(connect);
  await session.answer({ kind: "approval", allow: true });
  await expect.poll(answers).toEqual([selected("once")]);
  release("go");
  expect(decided).toEqual([{ order: ID, sum: 0.1 }]);
  expect((await session.all("tool_call_requested"))[0].args).toEqual({ order: ID, sum: 0.1 });
  expect((await session.all("ask_raised"))[0].request.body).toContain(ID);
});

test("a call whose id a transport has already rounded is refused, and shows no other id", async () => {
  const { session, decided, answers, calls, release } = await askToRefund((pipe) => {
    const { writable, readable } = Duplex.toWeb(pipe);
    return ndJsonStream(writable, readable);
  });
  await expect.poll(answers).toEqual([selected("no")]);
  release("go");
  await session.idle();
  expect(decided).toEqual([]);
  expect(calls).toMatchObject([
    {
      input: { order: "[a number too long to be read exactly]", sum: 0.1 },
      refusal: expect.stringContaining("too long to be read exactly"),
    },
  ]);
});

test("a form keeps a 64-bit bound, and offers no rounded default", async () => {
  const order = { type: "integer", default: "ID", maximum: "MAX" };
  const requestedSchema = { type: "object", properties: { order } };
  const params = { sessionId: "s", mode: "form", message: "Which?", requestedSchema };
  const line = JSON.stringify({ jsonrpc: "2.0", id: 7, method: "elicitation/create", params })
    .replace('"ID"', ID)
    .replace('"MAX"', "9223372036854775807");
  const { begin, session } = await startPuppet({ sessionId: "s" }, { permissions: "ask" });
  await begin({ stdout: `${line}\n` }, { until: "cancel" });
  await session.seen("ask_raised");
  expect((await session.all("ask_raised"))[0].request.schema.properties).toEqual({
    order: { type: "integer", maximum: 2 ** 63 },
  });
});
