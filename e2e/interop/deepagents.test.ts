import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { restart } from "../../dev-server/test/testing/support.js";
import { isolatedAgent } from "./support/isolated.js";

const { test, startChat } = isolatedAgent(
  [
    "deepagents-acp==0.0.13",
    "deepagents==0.7.32",
    "langgraph-checkpoint-sqlite==3.2.0",
    "agent-client-protocol==0.12.1",
  ],
  (python) => ({ command: [python, join(import.meta.dirname, "support/deep_agent.py")] }),
);

const WRITTEN = [{ kind: "tool", status: "completed" }, { text: "The tool ended with success." }];

test("deepagents: text, approvals, Stop, a change of mode and a restart", async () => {
  const { acp, chat, turn, cwd } = await startChat();
  expect(chat.now().configOptions).toMatchObject([{ configId: "mode", currentValue: "ask" }]);
  expect(await turn("héllo")).toMatchObject([{ text: "I have heard: héllo", final: true }]);

  // It announces a call under one id, and then asks under another.
  expect(await turn("write a", () => chat.answer("Write `/a`", true))).toMatchObject(WRITTEN);
  // It closes a call that it did not run as completed.
  const denied = await turn("write b", () => chat.answer("Write `/b`", false));
  expect(denied).toMatchObject([{ kind: "tool", outcome: "denied" }, { kind: "agent" }]);

  const unanswered = await turn("write c", async () => {
    await chat.until({ ask: { title: "Write `/c`" } });
    chat.cancel();
  });
  expect(unanswered).toMatchObject([{ status: "failed" }, { stopReason: "cancelled" }]);
  const cutOff = await turn("count", async () => {
    await chat.untilSaid("One more.");
    chat.cancel();
  });
  expect(cutOff).toMatchObject([{ kind: "agent", final: true }, { stopReason: "cancelled" }]);

  chat.setConfigOption("mode", "free");
  expect(await turn("write d")).toMatchObject(WRITTEN);

  await restart(acp, chat);
  expect(await turn("write e")).toMatchObject(WRITTEN);
  expect(chat.now().configOptions).toMatchObject([{ currentValue: "free" }]);
  // Its session was loaded, so it has had each prompt once, and no catch-up.
  const prompts = "héllo | write a | write b | write c | count | write d | write e | well?";
  expect(await turn("well?")).toMatchObject([{ text: `I have heard: ${prompts}` }]);
  expect(readdirSync(cwd).toSorted()).toEqual(["a", "d", "e"]);
  expect(chat.now().notices).toEqual([]);
});
