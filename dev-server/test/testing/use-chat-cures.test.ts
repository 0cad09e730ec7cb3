/** A page that does what a report's cures say, at each point. The command would start a runner for each. */
import { DefaultChatTransport } from "ai";
import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { ChatProxy } from "../../src/testing/chat-proxy.js";
import { TestProbe } from "../../src/testing/fault-run/test-probe.js";
import { approve, callsOf, chatOn, endsWith, serverOf } from "../chat/page.js";

const trip = scenario(async (t) => {
  const { result } = await t.clientTool("locate");
  await t.say(`You are in ${String(result)}. `);
  await t.tool({ name: "book", approval: true, result: "ok" });
  await t.say("It is booked.");
});

/** Returns what the probe saw. */
async function book(fault?) {
  const acp = await serverOf({ scenario: trip });
  const seen = [];
  const probe = new TestProbe({ observe: (one) => seen.push(one), logLine() {} }, fault);
  const connect = (socket) => acp.accept(socket, "", undefined, true);
  const fetch = (url, init) =>
    new ChatProxy(connect, () => {}, probe).answer(new Request(`http://test${url}`, init));
  let recovery = Promise.resolve();
  const chat = chatOn(new DefaultChatTransport({ fetch }), {
    onFinish({ finishReason }) {
      if (finishReason) return;
      const { cure } = seen.find(({ type }) => type === "fired").advice;
      const recover = cure.includes("sendMessage()") ? chat.sendMessage : chat.resumeStream;
      recovery = new Promise((resolve) => setTimeout(resolve)).then(() => recover());
    },
  });
  async function waitingCall(wanted) {
    const find = () => callsOf(chat.lastMessage).find(({ state }) => state === wanted);
    await expect.poll(find).toBeDefined();
    await expect.poll(() => chat.status).toMatch(/ready|error/);
    await recovery;
    return find();
  }

  await chat.sendMessage({ text: "Book a room" });
  const { toolCallId } = await waitingCall("input-available");
  await chat.addToolOutput({ tool: "locate", toolCallId, output: "Oslo" });
  await waitingCall("approval-requested");
  await approve(chat);
  await endsWith(chat, "You are in Oslo. It is booked.");
  await recovery;
  const counts = [chat.messages, await acp.prompts(), await acp.answers()].map(
    ({ length }) => length,
  );
  expect(counts).toEqual([2, 1, 1]);
  return seen;
}

const CUTS =
  `tool-start-1 response-1-end call-1-end reply-1-middle approval-1-request response-2-end
  call-2-end reply-2-middle response-3-end`.split(/\s+/);
const POINTS = [
  ...["prompt-1", "tool-result-1"].flatMap((id) => [`${id}-request`, `${id}-response`]),
  "approval-1-answer",
  "approval-1-answered",
  ...CUTS.flatMap((id) => [id, `${id}-closed`]),
];

test("a turn with a tool in the page and an approval has these points", async () => {
  expect(new Set((await book()).map(({ point }) => point.id))).toEqual(new Set(POINTS));
});

test.each(POINTS)("the cure for %s works", async (pointId) => {
  const seen = await book({ pointId, passage: pointId.includes("middle") ? 2 : 1 });
  expect(seen.filter(({ type }) => type === "fired")).toHaveLength(1);
});
