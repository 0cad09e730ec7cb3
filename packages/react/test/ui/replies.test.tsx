import { within } from "@testing-library/react";
import { replay, room, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openChat, startChat, startServer } from "./chat.js";

const POLICY = { url: "https://shop.test/returns", title: "Returns" };

async function lookUp(t) {
  await t.cite({ url: POLICY.url });
  await t.say("Looking.");
  await t.cite(POLICY, { url: "javascript:alert(1)", title: "Trap" });
  await t.part("order", { state: "packed" }, "A-17");
  await t.say("One moment.");
  await t.gate("packed");
  await t.part("order", { state: "shipped" }, "A-17");
  await t.part("unrendered", { secret: 1 });
  await t.say("Done.");
}
const support = scenario(lookUp);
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

test("a durable turn that is run again repeats no source or part, and revises the same one", async () => {
  const acp = await startServer({ scenario: scenario(lookUp, { durable: true }) });
  const chat = openChat(acp, { parts });
  await chat.send("go");
  await acp.reached("packed");
  await acp.restart();
  await acp.release("packed");
  await expect.poll(chat.log).toBe(WHOLE);
});

test("a part that was revised from a later page comes whole with its own", async () => {
  const acp = await startServer({ scenario: support, pageEntries: 2 });
  const sessionId = await acp.seed({ prompts: ["go"] });
  const chat = openChat(acp, { parts, sessionId }, { history: "recent" });
  await chat.untilLogged("Done.");
  expect(chat.log()).not.toContain("[");
  await expect
    .poll(() => (chat.queryByRole("button", { name: /earlier/i })?.click(), chat.log()))
    .toBe(WHOLE);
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

const assistant = scenario(
  async (t) => {
    await t.say(`Heard ${t.text}.`);
    if (t.text === "Track it") await t.suggest(["Return it", "Secret"]);
    if (t.text === "/upgrade") await t.commands([{ name: "refund", description: "Pay back" }]);
  },
  {
    suggestions: ["Track it"],
    commands: [
      { name: "backtrack", description: "Go back" },
      { name: "track", description: "Find a parcel", hint: "order" },
      { name: "upgrade", description: "More commands" },
    ],
  },
);
const offered = (chat) => () => chat.queryByRole("group", { name: "Suggestions" })?.textContent;

test("suggestions start a chat, follow a turn through `view` and a reload, and end with the next", async () => {
  const view = ({ event, ...logged }) => ({
    ...logged,
    event: { ...event, suggestions: event.suggestions?.filter((text) => text !== "Secret") },
  });
  const acp = await startServer({ scenario: assistant, view });
  let sessionId;
  const chat = openChat(acp, { onSessionChange: (id) => (sessionId = id) });
  await chat.user.type(chat.field(), "draft");
  await chat.click("Track it");
  await expect.poll(offered(chat)).toBe("Return it");
  expect(chat.field().value).toBe("draft");

  const reloaded = openChat(acp, { sessionId });
  await reloaded.click("Return it");
  await chat.untilLogged("Heard Return it.");
  await expect.poll(offered(chat)).toBeUndefined();
  expect(offered(reloaded)()).toBeUndefined();
});

test("an app's own suggestions work without the extensions", async () => {
  const acp = await startServer({ scenario: assistant, extensions: false });
  const chat = openChat(acp, { suggestions: ["Hi there"] });
  await chat.click("Hi there");
  await chat.untilLogged("Heard Hi there.");
  expect(offered(chat)()).toBeUndefined();
  expect(chat.getByRole("log").querySelector("time")).toBeNull();
});

test("/ offers the commands before there is a session, and later those that the agent lists", async () => {
  const { chat } = await startChat(assistant);
  const options = () => chat.queryAllByRole("option").map((option) => option.textContent);
  await chat.user.type(chat.field(), "/TR");
  await expect.poll(options).toEqual(["/track order Find a parcel", "/backtrack  Go back"]);
  await chat.user.keyboard("{Enter}A/17{Enter}");
  await chat.untilLogged("Heard /track A/17.");

  await chat.send("/upgrade");
  await chat.untilLogged("Heard /upgrade.");
  await chat.user.keyboard("/");
  await expect.poll(options).toContain("/refund  Pay back");
  expect(options().join()).not.toContain("track");
});

test("an entry has the same time live and after a reload", async () => {
  let sessionId;
  const speak = scenario((t) => t.say("One two three.", { pace: 5 }));
  const { acp, chat } = await startChat(speak, { onSessionChange: (id) => (sessionId = id) });
  const times = (tab) => () =>
    Array.from(
      tab.getByRole("log").querySelectorAll("time"),
      (time: HTMLTimeElement) => time.dateTime,
    );
  await chat.send("go");
  await expect.poll(times(chat)).toHaveLength(2);
  const [asked, answered] = times(chat)().map(Date.parse);
  expect(answered).toBeGreaterThan(asked);
  await expect.poll(times(openChat(acp, { sessionId }))).toEqual(times(chat)());
});

test("a warning about a member's mode goes when the mode does, and stays gone", async () => {
  const options = ["bypass", "ask"].map((value) => ({ value, name: value }));
  const coder = {
    configOptions: [
      { configId: "mode", name: "Mode", type: "select", currentValue: "bypass", options },
    ],
    async run(turn) {
      const notice = { type: "notice_raised", severity: "warning" };
      await turn.emit({
        ...notice,
        title: "Never asks",
        while: { configId: "mode", value: "bypass" },
      });
      await turn.emit({ ...notice, title: "Low on disk" });
    },
  };
  let sessionId;
  const { acp, chat } = await startChat(room({ members: { coder } }), {
    onSessionChange: (id) => (sessionId = id),
  });
  const notices = (tab) => () => tab.queryAllByRole("alert").map((one) => one.textContent.trim());
  await chat.send("go");
  await expect.poll(notices(chat)).toEqual(["Never asks", "Low on disk"]);
  await chat.user.selectOptions(await chat.find("combobox", /Mode/), "ask");
  await expect.poll(notices(chat)).toEqual(["Low on disk"]);
  await expect.poll(notices(openChat(acp, { sessionId }))).toEqual(["Low on disk"]);
});
