import { join } from "node:path";
import { agUiAgent } from "tantra-acp/ag-ui";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openChat, restart, startServer } from "../../dev-server/test/testing/support.js";
import { startPythonPeer } from "./support/python-server.js";
import { findPython } from "./support/python.js";

const python = findPython(["pydantic-ai-slim[ag-ui]==2.82.0", "uvicorn==0.58.0"]);

describe.skipIf(!python)("a Pydantic AI agent over AG-UI", () => {
  let peer;
  beforeAll(async () => {
    peer = await startPythonPeer(python!, join(import.meta.dirname, "support/pydantic_agent.py"));
  });
  afterAll(() => peer.close());

  const address = (path) => `http://127.0.0.1:${peer.port}/${path}`;
  const takeRefunds = async () => (await fetch(address("refunds"))).json();

  async function chatWith(name, options = {}) {
    const acp = await startServer({ scenario: agUiAgent({ url: address(name), ...options }) });
    const chat = await openChat(acp);
    chat.send("Go");
    return { acp, chat };
  }

  async function goesOn(chat) {
    await chat.until({ running: false });
    const before = chat.said().length;
    chat.send("Again");
    await expect.poll(() => chat.said().length).toBeGreaterThan(before);
    await chat.until({ state: { stopReason: "end_turn" } });
  }

  test("runs a tool, shares its state, and takes the history back", async () => {
    const { chat } = await chatWith("lookup");
    await chat.untilSaid('{"find_order":"shipped"}');
    expect(chat.now().entries.slice(1, 3)).toMatchObject([
      { name: "find_order", rawInput: { number: 0 }, status: "completed" },
      { part: { name: "state", data: { order: 0 } } },
    ]);
    await goesOn(chat);
  });

  test("an edited approval runs once, after a restart", async () => {
    const { acp, chat } = await chatWith("refund", { approval: () => ({ editable: true }) });
    await chat.until({ ask: { title: "Run refund?" } });
    await restart(acp, chat);
    await chat.answer("Run refund?", { allow: true, input: { amount: 20 } });
    await chat.untilSaid("refunded 20");
    await goesOn(chat);
    expect(await takeRefunds()).toEqual([20]);
  });

  test("a denial runs nothing, and its reason reaches the model", async () => {
    const { chat } = await chatWith("refund");
    await chat.answer("Run refund?", { allow: false, reason: "Ask finance" });
    await chat.untilSaid("Ask finance");
    expect(await takeRefunds()).toEqual([]);
  });

  test("the thread goes on after Stop at an approval", async () => {
    const { chat } = await chatWith("refund");
    await chat.until({ ask: { title: "Run refund?" } });
    chat.cancel();
    await goesOn(chat);
    expect(await takeRefunds()).toEqual([]);
  });
});
