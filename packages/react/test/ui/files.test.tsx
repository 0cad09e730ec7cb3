import { fireEvent } from "@testing-library/react";
import { fileOf, scenario } from "tantra-acp/server";
import { beforeEach, expect, test, vi } from "vitest";
import { openChat, startChat, startServer } from "./chat.js";

const reader = scenario(
  async (t) => {
    if (t.text === "hold") await t.gate("hold");
    const texts = t.content
      .filter(fileOf)
      .map(async (file) => new TextDecoder().decode(await t.readFile(file)));
    await t.say(`Read ${(await Promise.all(texts)).join()}.`);
  },
  { accepts: ["text/*", "image/*"] },
);

const note = (name, text = name) => new File([text], name, { type: "text/plain" });
const names = (element) =>
  [...element.querySelectorAll(".acp-file bdi")].map((bdi) => bdi.textContent);
const inDraft = (chat) => names(chat.field().closest(".acp-composer"));

async function attach(chat, ...files) {
  const button = await chat.find("button", "Attach");
  fireEvent.change(button.parentElement.querySelector("input[type=file]"), { target: { files } });
}

beforeEach(() => {
  vi.spyOn(URL, "createObjectURL").mockReturnValue("blob:test");
});

test("files that are chosen, pasted and dropped go with a chat's first prompt, with its context", async () => {
  let page = "/orders";
  const { acp, chat } = await startChat(reader, {
    context: () => ({ page }),
    metadata: { ticket: "7" },
  });
  await attach(chat, note("报告.txt"), note("removed.txt"));
  fireEvent.paste(chat.field(), {
    clipboardData: { files: [note("pasted.txt")], types: ["Files"] },
  });
  fireEvent.drop(chat.getByRole("log"), { dataTransfer: { files: [note("dropped.txt")] } });
  await chat.click("Remove removed.txt");
  page = "/orders/7";
  await chat.send("look");

  await chat.untilLogged("Read 报告.txt,pasted.txt,dropped.txt.");
  expect([names(chat.getByRole("log")), inDraft(chat)]).toEqual([
    ["报告.txt", "pasted.txt", "dropped.txt"],
    [],
  ]);
  const [{ sessionId, context }] = await acp.prompts();
  expect([context, (await acp.runtime.header(sessionId)).clientMetadata.ticket]).toEqual([
    { page },
    "7",
  ]);
  expect(chat.log()).not.toContain("/orders");
});

test("each bad file is named with its cause, and the rest of the draft stays", async () => {
  const chat = openChat(
    await startServer({ scenario: reader, files: { maxFileBytes: 10, maxFiles: 4 } }),
  );
  await chat.user.type(chat.field(), "look");
  const pdf = new File(["%"], "c.pdf", { type: "application/pdf" });
  await attach(
    chat,
    note("a.txt", ""),
    note("b.txt", "x".repeat(11)),
    pdf,
    note("d.txt"),
    note("e.txt"),
  );
  await expect.poll(() => inDraft(chat)).toEqual(["d.txt", "e.txt"]);
  expect([...chat.getByRole("alert").children].map((line) => line.textContent.trim())).toEqual([
    "a.txt is empty.",
    "b.txt is too large: the limit is 10 B.",
    "c.pdf is of type application/pdf, and this agent accepts only text/*, image/*.",
  ]);
  await chat.click("Send");
  await chat.untilLogged("Read d.txt,e.txt.");
  expect(chat.log()).toContain("look");
});

test("a refusal that only the server can give is shown in its words", async () => {
  const { chat } = await startChat({ run: async () => {}, accepts: async () => ["image/*"] });
  await attach(chat, note("a.txt"));
  expect((await chat.find("alert")).textContent).toContain(
    "a.txt is of type text/plain, and this agent accepts only image/*.",
  );
});

test("a queued prompt that Stop drops can be restored with its files", async () => {
  const { acp, chat } = await startChat(reader);
  await chat.send("hold");
  await acp.reached("hold");
  await attach(chat, note("a.txt"));
  await chat.send("later");
  await chat.findByText("later [a.txt]");
  await chat.click("Stop");
  await chat.click("Restore");
  expect([chat.field().value, inDraft(chat)]).toEqual(["later", ["a.txt"]]);
  await chat.click("Send");
  await chat.untilLogged("Read a.txt.");
});

test("a context that throws sends nothing, and keeps the draft", async () => {
  const context = () => {
    throw new Error("No order is open");
  };
  const { chat } = await startChat(reader, { context });
  await attach(chat, note("a.txt"));
  await chat.send("look");
  expect((await chat.find("alert")).textContent).toContain("No order is open");
  expect([chat.field().value, inDraft(chat)]).toEqual(["look", ["a.txt"]]);
});

test.each([
  [{ scenario: scenario((t) => t.say("Hi.")) }],
  [{ scenario: reader, extensions: false }],
])("there is no Attach where no file would be taken: %#", async (options) => {
  const chat = openChat(await startServer(options));
  await chat.send("hello");
  await chat.untilLogged(".");
  expect(chat.queryByRole("button", { name: "Attach" })).toBeNull();
});
