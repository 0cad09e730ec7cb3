import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openChat, startChat, startServer } from "./chat.js";

const shop = scenario(
  async (t) => {
    if (t.text === "refund") await t.tool({ name: "refund", approval: true });
    await t.say(`Heard ${(await t.takeSteer())?.text ?? t.text}.`);
  },
  { steerable: true },
);

test("a prompt that steered has versions of its own, and so has the one after it", async () => {
  const { chat } = await startChat(shop);
  const edit = async (at, added) => {
    await expect.poll(() => chat.queryAllByRole("button", { name: "Edit" })[at]).toBeDefined();
    await chat.user.click(chat.getAllByRole("button", { name: "Edit" })[at]);
    await chat.user.keyboard(`${added}{Enter}`);
  };
  await chat.send("refund");
  await chat.findByText(/declines the request/);
  await chat.send("no");
  await chat.untilLogged("Heard no.");
  await chat.send("bye");
  await chat.untilLogged("Heard bye.");

  await edit(2, "bye");
  await expect.poll(chat.log).toMatch(/^[^/]*byebye2 \/ 2Heard byebye\./);
  await edit(1, "pe");
  await expect.poll(chat.log).toMatch(/^[^/]*Declined by a new message.*nope2 \/ 2Heard nope\./);
  await chat.click("Previous version");
  await expect.poll(chat.log).toMatch(/no1 \/ 2Heard no\./);
});

test("a prompt queues behind an ask that its user may not answer", async () => {
  const acp = await startServer({ scenario: shop, policy: (it) => it.operation !== "answer" });
  const chat = openChat(acp);
  await chat.send("refund");
  await chat.untilLogged("refund");
  await expect.poll(() => acp.runtime.asks()).toHaveLength(1);
  await chat.send("hello?");
  await chat.click("Send now");
  await chat.findByText("Up next");
  expect(chat.queryByText(/declines the request/)).toBeNull();
  expect(await acp.runtime.asks()).toHaveLength(1);

  await chat.findByText(/only after the approver/);
  await chat.click("Stop");
  await expect.poll(() => acp.runtime.asks()).toEqual([]);
  await expect.poll(() => chat.queryByText(/only after the approver/)).toBeNull();
});

test("Send now is not offered again while it waits for the connection", async () => {
  const { acp, chat } = await startChat(scenario((t) => t.gate("hold"), { steerable: true }));
  await chat.send("one");
  await acp.reached("hold");
  await chat.send("two");
  await chat.find("button", "Send now");
  await acp.refuseConnections();
  await acp.dropSockets();
  await chat.findByText(/Reconnecting|Could not reach/);
  await chat.click("Send now");
  await chat.untilGone("button", "Send now");
  await chat.click("Undo");
  await chat.find("button", "Send now");
});

test("the composer does not promise to decline what has been allowed", async () => {
  const { acp, chat } = await startChat(shop);
  await chat.send("refund");
  await chat.findByText(/declines the request/);
  await acp.makeStoreUnavailable();
  await chat.click("Allow");
  await expect.poll(() => chat.queryByText(/declines the request/)).toBeNull();
  expect(chat.queryByRole("alertdialog")).not.toBeNull();
});
