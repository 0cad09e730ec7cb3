import { join } from "node:path";
import { externalAgent } from "tantra-acp/server/node";
import { describe, expect, test } from "vitest";
import { openChat, startServer } from "../../dev-server/test/testing/support.js";
import { findPython } from "./support/python.js";

const python = findPython();
const cwd = import.meta.dirname;

async function chatWithPython() {
  const command = [python, join(cwd, "agent.py")];
  return openChat(
    await startServer({ scenario: externalAgent({ command, cwd, permissions: "ask" }) }),
  );
}

describe.skipIf(!python)("an agent on the Python agent-client-protocol package", () => {
  test("thinks, asks, runs its tool and answers", async () => {
    const chat = await chatWithPython();
    void chat.send("where are you?");
    await chat.answer("pwd", "go");
    await chat.until({ state: { stopReason: "end_turn" } });
    expect(chat.now().entries).toMatchObject([
      { kind: "user" },
      { kind: "thought", text: "Voilà 🐍" },
      { kind: "tool", status: "completed", rawInput: { command: "pwd" }, rawOutput: cwd },
      { kind: "agent", text: "You said go", final: true },
    ]);
  });

  test("hears a cancel, and then takes the next prompt in the same session", async () => {
    const chat = await chatWithPython();
    void chat.send("wait");
    await chat.untilSaid("Waiting.");
    chat.cancel();
    await chat.until({ state: { stopReason: "cancelled" } });
    // It knows this word only as a whole prompt, which it would not be after a catch-up.
    void chat.send("wait");
    await expect.poll(chat.said).toEqual(["Waiting.", "Waiting."]);
  });
});
