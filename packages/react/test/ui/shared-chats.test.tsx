import { within } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { scenario } from "tantra-acp/server";
import { renderWithAcp } from "tantra-acp/testing";
import { AgentChat } from "tantra-acp/ui";
import { expect, test } from "vitest";
import { startServer } from "./chat.js";

/** Ada's chat, with a turn that runs and a prompt that waits. Bob may do only `operations` in it. */
async function busyChat(operations: string[]) {
  const acp = await startServer({
    scenario: scenario((t) => t.gate("never")),
    models: ["small", "large"],
    policy: ({ auth, operation }) => auth.principal === "ada" || operations.includes(operation),
  });
  const { id } = await acp.runtime.create({ agent: "assistant", model: "small" });
  for (const text of ["first", "second"]) await acp.runtime.post(id, { text, submittedBy: "ada" });

  async function open(name) {
    const user = { principal: name, submittedBy: name };
    const tab = renderWithAcp(<AgentChat sessionId={id} />, { acp, user });
    const page = within(tab.container);
    await expect.poll(() => tab.store.getState().sessions.get(id)?.userId).toBe(name);
    const queue = await page.findByRole("list", { name: "Queued prompts" });
    const controls = Object.entries({
      composer: page.queryByRole("textbox", { name: "Message" }),
      stop: page.queryByRole("button", { name: "Stop" }),
      withdraw: page.queryByRole("button", { name: "Remove from queue" }),
      model: page.queryByRole("combobox"),
    }).flatMap(([control, element]) => (element ? control : []));
    return { ...page, queue, controls };
  }
  return { ada: await open("ada"), bob: await open("bob") };
}

test.each([
  [["resume"], []],
  [
    ["resume", "claim_writer", "cancel"],
    ["stop", "withdraw"],
  ],
  [
    ["resume", "claim_writer", "prompt", "set_model"],
    ["composer", "model"],
  ],
])("a colleague who may %j has the controls %j", async (operations, controls) => {
  const { ada, bob } = await busyChat(operations);
  expect(ada.controls).toEqual(["composer", "stop", "withdraw", "model"]);
  expect(bob.controls).toEqual(controls);
});

test("a prompt names its sender to others, and only its sender can restore it", async () => {
  const { ada, bob } = await busyChat(["resume", "claim_writer", "prompt", "cancel"]);
  expect(ada.getByRole("log").textContent).toMatch(/^You: first/);
  expect(bob.getByRole("log").textContent).toMatch(/^adafirst/);
  expect([ada, bob].map(({ queue }) => queue.textContent.includes("ada"))).toEqual([false, true]);

  await userEvent.click(bob.getByRole("button", { name: "Remove from queue" }));
  await ada.findByRole("list", { name: "Removed prompts" });
  await expect.poll(() => bob.queue.isConnected).toBe(false);
  expect(bob.queryByRole("list", { name: "Removed prompts" })).toBeNull();
});
