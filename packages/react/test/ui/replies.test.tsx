import { within } from "@testing-library/react";
import { replay, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openChat, startChat, startServer } from "./chat.js";

const POLICY = { url: "https://shop.test/returns", title: "Returns" };

const support = scenario(async (t) => {
  await t.cite({ url: POLICY.url });
  await t.say("Looking.");
  await t.cite(POLICY, { url: "javascript:alert(1)", title: "Trap" });
  await t.part("order", { state: "packed" }, "A-17");
  await t.say("One moment.");
  await t.gate("packed");
  await t.part("order", { state: "shipped" }, "A-17");
  await t.part("unrendered", { secret: 1 });
  await t.say("Done.");
});
const parts = { order: ({ data }) => <p>[{data.state}]</p> };
const WHOLE = "You: goLooking.Returns shop.testTrap javascript:alert(1)[shipped]One moment.Done.";

test("sources and parts show in place, once, through a drop, a reload and a recording", async () => {
  let sessionId;
  const { acp, chat } = await startChat(support, {
    parts,
    onSessionChange: (id) => (sessionId = id),
  });
  await chat.send("go");
  await chat.untilLogged("[packed]One moment.");
  await acp.dropSockets();
  await acp.release("packed");
  await expect.poll(chat.log).toBe(WHOLE);
  const links = within(chat.getByRole("list", { name: "Sources" })).getAllByRole("link");
  expect(links.map((link) => link.getAttribute("href"))).toEqual([POLICY.url]);
  await expect.poll(openChat(acp, { parts, sessionId }).log).toBe(WHOLE);

  const player = await startChat(replay(await acp.record()), { parts });
  await player.chat.send("go");
  await expect.poll(player.chat.log).toBe(WHOLE);
});

test("sources that were stored outlive a crash in mid-message", async () => {
  const acp = await startServer({
    scenario: scenario(async (t) => {
      await t.cite(POLICY);
      await t.gate("cited");
    }),
  });
  const sessionId = await acp.seed({ prompts: ["go"], holdAt: "cited" });
  await acp.restart();
  await openChat(acp, { sessionId }).untilLogged("Returns shop.testTurn interrupted");
});

test.each([
  ["at 0.url", (t) => t.cite({ title: "No address" })],
  ["at data", (t) => t.part("order", undefined)],
  ["at prompts.0", (t) => t.suggest([" "])],
])("a malformed output fails the turn, and names the place: %s", async (place, script) => {
  const acp = await startServer({ scenario: scenario(script), logger: { error() {}, warn() {} } });
  const chat = openChat(acp);
  await chat.send("go");
  await chat.untilLogged(`is malformed ${place}`);
});

test("a finished reply has Copy, and the app's own actions", async () => {
  const speak = scenario(async (t) => {
    await t.say("**Bold** words");
    await t.gate("speaking");
  });
  const replyActions = ({ entry }) => <button aria-label={`Rate ${entry.text.length}`} />;
  const { acp, chat } = await startChat(speak, { replyActions });
  await chat.send("go");
  await chat.untilLogged("Bold words");
  expect(chat.queryByRole("button", { name: "Copy" })).toBeNull();
  await acp.release("speaking");
  await chat.find("button", "Rate 14");
  await chat.click("Copy");
  expect(await navigator.clipboard.readText()).toBe("**Bold** words");
  await chat.findByText("Copied");
});
