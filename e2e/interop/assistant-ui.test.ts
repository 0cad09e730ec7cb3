// @vitest-environment jsdom
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { findByRole, findByText, fireEvent } from "@testing-library/dom";
import { scenario } from "tantra-acp/server";
import { acpChatTransport } from "tantra-acp/use-chat";
import { expect, onTestFinished, test } from "vitest";
import { serverOf, storeOn } from "../../dev-server/test/chat/page.js";
import { findModules } from "./support/npm.js";

const modules = findModules([
  "@assistant-ui/react@0.15.37",
  "@assistant-ui/react-ai-sdk@1.4.24",
  "ai@7.1.5",
  "react@19.3.1",
  "react-dom@19.3.1",
  "zod@4.6.7",
]);

const refund = scenario(async (t) => {
  await t.say("I can refund ");
  await t.gate("midway");
  await t.say("order A-17.");
  const call = await t.tool({ name: "refund", input: { sum: 5 }, approval: true, result: "paid" });
  await t.say(call.allowed ? "Refunded." : "Kept.");
});

test.skipIf(!modules).each([
  ["Allow", true, "Refunded."],
  ["Deny", false, "Kept."],
])("assistant-ui runs a turn through two drops, with %s", async (button, allow, ending) => {
  // Inside the folder, so that it gets assistant-ui's React and its version of the AI SDK.
  const script = join(modules!, "thread.mjs");
  copyFileSync(join(import.meta.dirname, "support/assistant-ui-thread.mjs"), script);
  const { mount } = await import(script);
  const acp = await serverOf({ scenario: refund });
  const page = document.body.appendChild(document.createElement("div"));
  onTestFinished(mount(page, acpChatTransport(storeOn(acp))));
  const patient = { timeout: 20_000 };
  const click = async (name) =>
    fireEvent.click(await findByRole(page, "button", { name }, patient));

  const input = await findByRole(page, "textbox", {}, patient);
  fireEvent.change(input, { target: { value: "Refund it" } });
  await expect.poll(() => page.querySelector("button:disabled")).toBeNull();
  await click("Send");
  await findByText(page, "I can refund", {}, patient);
  await acp.dropSockets();
  await acp.release("midway");
  await findByText(page, 'Run refund with {"sum":5}?', {}, patient);
  await acp.dropSockets();
  await click(button);

  await expect
    .poll(() => [...page.querySelectorAll("p")].map((line) => line.textContent))
    .toEqual(["Refund it", "I can refund order A-17.", ending]);
  expect(await acp.prompts()).toMatchObject([{ text: "Refund it" }]);
  expect(await acp.answers()).toMatchObject([{ response: { allow } }]);
});
