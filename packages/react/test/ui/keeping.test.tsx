import { fireEvent } from "@testing-library/react";
import { demo, room, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openChat, startServer } from "./chat.js";

async function started(storeOptions = {}) {
  let replies = 0;
  const agent = scenario(async (t) => {
    if (t.text === "name") await t.ask("Which name?");
    if (t.text === "refund") await t.tool({ name: "refund" });
    if (t.text === "hold") await t.gate("hold");
    await t.say(`Reply ${++replies} to ${t.text}.`);
  });
  const acp = await startServer({ scenario: { ...agent, accepts: ["*/*"] } });
  const chat = openChat(acp, {}, storeOptions);
  await chat.send("first");
  await chat.untilLogged("Reply 1");
  return { acp, chat };
}

const attach = (chat, ...files) =>
  chat.user.upload(document.querySelector("input[type=file]"), files);
const file = (name, text = "words") => new File([text], name, { type: "text/plain" });
const attached = () =>
  [...document.querySelectorAll(".acp-composer .acp-file bdi")].map((name) => name.textContent);
const rows = (chat) => [...chat.getByLabelText("Sessions").querySelectorAll("li")];
const openRow = (chat, at) => chat.user.click(rows(chat)[at].querySelector("button"));

async function edit(chat, text) {
  await chat.click("Edit");
  await chat.user.clear(chat.getByRole("textbox", { name: "Edit message" }));
  await chat.user.keyboard(`${text}{Enter}`);
}

test("a draft and its files belong to the conversation, also after a reload", async () => {
  const { acp, chat } = await started({ storage: sessionStorage });
  await chat.user.type(chat.field(), "half");
  await attach(chat, file("a.txt"));
  const draft = (page = chat) => [page.field().value, ...attached()];

  await chat.click("Regenerate");
  await chat.untilLogged("Reply 2");
  expect(draft()).toEqual(["half", "a.txt"]);
  await chat.user.type(chat.field(), "!");
  await chat.click("Previous version");
  await chat.untilLogged("Reply 1");
  expect(draft()).toEqual(["half!", "a.txt"]);

  chat.close();
  const again = openChat(acp, {}, { storage: sessionStorage });
  await again.untilLogged("Reply 1");
  expect(draft(again)).toEqual(["half!", "a.txt"]);
});

test("a conversation's row leads back to the version that was chosen", async () => {
  const { chat } = await started();
  await chat.click("Regenerate");
  await chat.untilLogged("Reply 2");
  await chat.click("Previous version");
  await chat.untilLogged("Reply 1");
  await chat.click("New session");
  await chat.send("second");
  await chat.untilLogged("Reply 3");
  await openRow(chat, 1);
  await chat.untilLogged("Reply 1");
});

test("a version that runs out of sight shows as running, and Stop stops it", async () => {
  const { acp, chat } = await started();
  await edit(chat, "hold");
  await acp.reached("hold");
  await chat.click("Previous version");
  await chat.findByText("The agent is at work in another version.");
  expect(rows(chat)[0].dataset.status).toBe("running");
  await chat.click("Stop");
  await chat.untilGone("button", "Stop");
  await chat.click("Next version");
  await chat.untilLogged("Turn cancelled");
});

test("a prompt that is too large stays in the field", async () => {
  const { chat } = await started();
  const text = "x".repeat(1_100_000);
  fireEvent.change(chat.field(), { target: { value: text } });
  await chat.click("Send");
  expect((await chat.find("alert")).textContent).toContain("over the limit");
  expect(chat.field().value === text).toBe(true);
  await expect.poll(() => chat.log().length).toBeLessThan(100);
});

test("an edit shows the prompt's files, and sends those that are left", async () => {
  const { acp, chat } = await started();
  await attach(chat, file("a.txt"), file("b.txt"));
  await chat.send("files");
  await chat.untilLogged("Reply 2");
  await expect.poll(() => chat.queryAllByRole("button", { name: "Edit" })).toHaveLength(2);
  await chat.user.click(chat.getAllByRole("button", { name: "Edit" })[1]);
  await chat.click("Remove a.txt");
  await chat.click("Save");
  await chat.untilLogged("Reply 3");
  expect(JSON.stringify((await acp.prompts()).at(-1)).match(/\w\.txt/g)).toEqual(["b.txt"]);
});

test("a rename in which nothing was typed leaves another tab's title alone", async () => {
  const { acp, chat } = await started();
  const other = openChat(acp);
  await other.click("Rename");
  await other.user.keyboard("Old{Enter}");
  await chat.findByRole("heading", { name: "Old" });
  await chat.click("Rename");
  // Without moving the focus, as in another tab.
  fireEvent.click(await other.find("button", "Rename"));
  fireEvent.blur(other.getByLabelText("Session title"), { target: { value: "New" } });
  await chat.findByRole("heading", { name: "New" });
  await chat.user.click(chat.field());
  await chat.send("next");
  await chat.untilLogged("Reply 2");
  expect(rows(chat)[0].textContent).toMatch(/^New/);
});

test("a rename in which nothing was typed leaves a title of two lines alone", async () => {
  const chat = openChat(await startServer({ scenario: demo }));
  await chat.send("sources{Shift>}{Enter}{/Shift}please");
  await chat.find("heading", /please/);
  await chat.click("Rename");
  await chat.send("sources");
  await expect.poll(() => chat.queryAllByRole("button", { name: "Regenerate" })).toHaveLength(2);
  expect(chat.getByRole("heading", { level: 2 }).textContent).toBe("sources\nplease");
});

test("a file that is refused takes no other file's place", async () => {
  const { chat } = await started();
  const good = Array.from({ length: 11 }, (_, index) => file(`${index}.txt`));
  await attach(chat, file("empty.txt", ""), ...good);
  await expect.poll(attached).toEqual(good.slice(0, 10).map(({ name }) => name));
  expect(chat.getByRole("alert").textContent.match(/\w+\.txt/g)).toEqual(["empty.txt", "10.txt"]);
});

test("a dropped folder is named as one, and the file beside it is attached", async () => {
  const { chat } = await started();
  const files = [file("photos", ""), file("a.txt")];
  const items = files.map(({ name }) => ({
    webkitGetAsEntry: () => ({ name, isDirectory: name === "photos" }),
  }));
  fireEvent.drop(chat.field(), { dataTransfer: { files, items } });
  expect((await chat.find("alert")).textContent).toContain("photos is a folder.");
  expect(attached()).toEqual(["a.txt"]);
});

test.each(["restart", "deleteSession"])("half an answer outlives its ask: %s", async (end) => {
  const { acp, chat } = await started();
  await chat.send("name");
  await chat.user.type(await chat.find("textbox", "Your answer"), "Ada Lo");
  expect(chat.queryByRole("button", { name: "Restore" })).toBeNull();
  await acp[end]();
  await chat.click("Restore");
  await chat.untilGone("button", "Restore");
  expect(document.querySelector(".acp-composer > textarea, .acp-orphaned bdi").textContent).toBe(
    "Ada Lo",
  );
});

test("an answer that was sent is not offered again", async () => {
  const { chat } = await started();
  await chat.send("name");
  await chat.user.type(await chat.find("textbox", "Your answer"), "Ada{Enter}");
  await chat.untilLogged("Reply 2");
  await chat.untilGone("alertdialog");
  expect(chat.queryByRole("button", { name: "Restore" })).toBeNull();
});

test("Regenerate, Edit and Delete each say first what they will do", async () => {
  const { acp, chat } = await started();
  await edit(chat, "refund");
  await chat.untilLogged("Reply 2");
  await chat.click("Edit");
  expect(chat.log()).toContain("they may run again");
  await chat.click("Cancel");
  await chat.click("Regenerate");
  await chat.user.keyboard("{Escape}");
  expect(document.activeElement.ariaLabel).toBe("Regenerate");
  await chat.user.keyboard("{Enter}");
  expect(await acp.prompts()).toHaveLength(2);
  await chat.click("Regenerate anyway");
  await chat.untilLogged("Reply 3");
  await chat.click("Delete");
  expect(rows(chat)[0].textContent).toContain("Delete all 3 versions for good?");
});

test("the list finds unread sessions past its first page, and says when a search is offline", async () => {
  const { acp, chat } = await started();
  await acp.seed({ title: "Missed", prompts: ["a"] });
  for (let count = 0; count < 55; count++) await acp.seed({ title: "Empty", prompts: [] });
  chat.close();
  const tab = openChat(acp);
  await tab.findByText("Load more", {}, { timeout: 10_000 });
  await tab.user.click(tab.getByLabelText("Show only unread"));
  await expect.poll(() => rows(tab).map((row) => row.textContent.slice(0, 6))).toEqual(["Missed"]);
  await acp.close();
  await tab.findByText(/only the sessions that are loaded/);
});

test("an edit of the first prompt renames a session, unless a person has named it", async () => {
  const chat = openChat(await startServer({ scenario: demo }));
  await chat.send("one");
  await edit(chat, "two");
  await chat.find("heading", "two");
  await chat.click("Rename");
  await chat.user.keyboard("Mine{Enter}");
  await chat.find("heading", "Mine");
  await edit(chat, "three");
  await chat.untilLogged("3 / 3");
  await chat.find("button", "Regenerate");
  expect(chat.getByRole("heading", { level: 2 }).textContent).toBe("Mine");
});

test("an edit that is refused says so in words, and stays open", async () => {
  const policy = ({ operation, root, preview }) =>
    preview || operation !== "new" || !root.conversationId;
  const chat = openChat(await startServer({ scenario: scenario((t) => t.say("Hi")), policy }));
  await chat.send("one");
  await edit(chat, "two");
  expect((await chat.find("alert")).textContent).toMatch(/^The new version was not made\./);
  expect(chat.getByRole("textbox", { name: "Edit message" }).textContent).toBe("two");
});

test("a thought is over once the reply has begun", async () => {
  const agent = {
    async run(turn) {
      await turn.emit({ type: "reasoning_delta", text: "Hmm" });
      await turn.emit({ type: "text_delta", text: "Well" });
      await new Promise((resolve) => turn.signal.addEventListener("abort", resolve));
    },
  };
  const chat = openChat(await startServer({ scenario: agent }));
  await chat.send("why");
  await chat.untilLogged("Well");
  expect(chat.log()).toContain("ThoughtHmm");
});

test("in a room, a pick replaces the name at the caret, and Stop names the task that it ends", async () => {
  const member = scenario((t) => t.gate(t.text));
  const acp = await startServer({ scenario: room({ members: { ann: member, bob: member } }) });
  const chat = openChat(acp);
  await chat.send("/task @ann dig");
  await acp.reached("dig");
  await chat.user.type(chat.field(), "ann talk{Home}@");
  await chat.user.click(await chat.find("option", /bob/));
  expect(chat.field().value).toBe("@bob talk");
  await chat.click("Send");
  await acp.reached("talk");
  await chat.click("Stop");
  await chat.untilLogged("No longer at work: ann: dig");
});
