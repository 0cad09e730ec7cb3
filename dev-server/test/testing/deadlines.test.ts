import { replay, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openChat, startServer } from "./support.js";

const MINUTE = 60_000;

const clerk = scenario(async (t) => {
  const tools = t.text
    .split(" ")
    .map((minutes) => ({ name: `in ${minutes}`, approval: { expiresInMs: +minutes * MINUTE } }));
  await t.say((await t.tools(tools)).map(({ outcome }) => outcome).join());
});

async function asking(text, options = {}) {
  const acp = await startServer({ scenario: clerk, ...options });
  const chat = await openChat(acp);
  void chat.send(text);
  await expect.poll(() => chat.now().asks).toHaveLength(text.split(" ").length);
  return { acp, chat };
}

test("passDeadline ends the ask that is due first, which counts as nobody's answer", async () => {
  const { acp, chat } = await asking("60 5");
  await acp.passDeadline();
  await chat.until({ asks: [{ title: "Run in 60?" }] });
  await chat.answer("Run in 60?", true);
  await chat.untilSaid("succeeded,expired");
  expect(await acp.answers()).toHaveLength(1);
});

test("the time left is by the server's clock, which here is years behind the page's", async () => {
  const { chat } = await asking("5", { seed: 1 });
  expect(Date.parse(chat.now().ask.expiresAt)).toBeLessThan(Date.now());
  expect(chat.now().ask.msLeft()).toBeGreaterThan(4 * MINUTE);
  expect(chat.now().ask.msLeft()).toBeLessThanOrEqual(5 * MINUTE);
});

test("passDeadline says so if nothing has one", async () => {
  const acp = await startServer({ gateTimeoutMs: 20 });
  await expect(acp.passDeadline()).rejects.toThrow("Nothing with a deadline was asked in 20 ms");
});

test("a recording keeps a deadline, and goes on only if its ask ends the same way", async () => {
  const { acp, chat } = await asking("5");
  await acp.passDeadline();
  await chat.untilSaid("expired");
  await chat.until({ running: false });
  const recording = await acp.record();
  expect(recording.turns[0].steps).toContainEqual(
    expect.objectContaining({ type: "ask", expiresInMs: 5 * MINUTE, expired: true }),
  );

  const same = await asking("again", { scenario: replay(recording) });
  await same.acp.passDeadline();
  await same.chat.untilSaid("expired");

  const other = await asking("again", { scenario: replay(recording) });
  await other.chat.answer("Run in 5?", false);
  await other.chat.until({ notices: [{ message: expect.stringContaining("answered in time") }] });
  expect(other.chat.said()).toEqual([]);
});
