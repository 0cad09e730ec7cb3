import { renderHook } from "@testing-library/react";
import { AcpProvider, useClientTool } from "tantra-acp/react";
import { expect, onTestFinished, test, vi } from "vitest";
import { restart } from "../../testing/support.js";
import { call, chatWith, say } from "./endpoint.js";

const clientTools = [{ name: "open", description: "Opens an order", parameters: {} }];
const opens = [[call("c1", "open", { order: "A" })], [say("m2", "It is open.")]];

function mountTool({ store }, handler) {
  const wrapper = ({ children }) => <AcpProvider store={store}>{children}</AcpProvider>;
  onTestFinished(renderHook(() => useClientTool("open", handler), { wrapper }).unmount);
}

test("a page's tool is declared, waits out a restart, and has its result in the next run", async () => {
  const { acp, chat, runs } = await chatWith(opens, { clientTools });
  chat.send("Open A");
  await expect.poll(() => acp.wireLog()).toContain('"order":"A"');
  await runs[0].closed;
  await restart(acp, chat);
  const open = vi.fn(({ order }) => `Opened ${order}`);
  mountTool(chat, open);
  await chat.untilSaid("It is open.");
  expect(open).toHaveBeenCalledOnce();
  expect(runs.map(({ tools }) => tools)).toEqual([clientTools, clientTools]);
  expect(runs[1].messages.at(-1)).toMatchObject({ toolCallId: "c1", content: "Opened A" });
});

test("one that throws tells the endpoint why", async () => {
  const { chat, runs } = await chatWith(opens, { clientTools });
  mountTool(chat, () => Promise.reject(new Error("No such order")));
  chat.send("Open A");
  await chat.untilSaid("It is open.");
  expect(chat.now().entries[1]).toMatchObject({ name: "open", status: "failed" });
  expect(runs[1].messages.at(-1).content).toContain("No such order");
});
