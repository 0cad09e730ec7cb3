import { join } from "node:path";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { aiSdkAgent } from "tantra-acp/ai";
import { describe, expect, onTestFinished, test } from "vitest";
import { call, chatWith, modelOf, promptOf, text } from "./support.js";

/** A chat whose model makes each of these calls in a step of its own. */
async function chatCalling(...calls) {
  const args = [join(import.meta.dirname, "mcp-server.js")];
  const mcp = await createMCPClient({
    transport: new StdioTransport({ command: process.execPath, args }),
  });
  onTestFinished(() => mcp.close());
  const offered = await mcp.tools();
  const tools = { ...offered, refund: { ...offered.refund, needsApproval: true } };
  const model = modelOf(...calls.map((each) => [each]), text("Done"));
  return { model, chat: await chatWith(aiSdkAgent({ model, tools }, { editable: true })) };
}

describe("the tools of an MCP server on stdio", () => {
  test("run once, as they were approved, through a restart", async () => {
    const { chat, model } = await chatCalling(call("c1", "refund", { sum: 50 }));
    chat.begin("Go");
    await chat.until({ ask: { title: "Run refund?" } });
    await chat.restart();
    await chat.answer("Run refund?", { allow: true, input: { sum: 20 } });
    await chat.ended();
    const result = { type: "text", text: "Refunds so far: 20" };
    expect(chat.ofKind("tool")).toMatchObject([
      { status: "completed", rawOutput: { content: [result] } },
    ]);
    expect(promptOf(model).at(-1)).toContain(JSON.stringify(result));
  });

  test("give the model a picture as a picture, and show a failure as one", async () => {
    const { chat, model } = await chatCalling(call("c1", "photo"), call("c2", "locked"));
    await chat.say("Go");
    expect(chat.ofKind("tool")).toMatchObject([
      { status: "completed" },
      { status: "failed", rawOutput: "Permission denied" },
    ]);
    const [, , photo, , locked] = promptOf(model);
    expect(photo).toMatch(/^content .*"mediaType":"image\/gif"/);
    expect(photo).toContain("R0lGODlh");
    expect(locked).toContain("Permission denied");
  });

  test("fail their calls, and not the chat, once the server has died", async () => {
    const { chat } = await chatCalling(call("c1", "crash"), call("c2", "photo"));
    await chat.say("Go");
    expect(chat.ofKind("tool").map(({ status }) => status)).toEqual(["failed", "failed"]);
    expect(chat.said()).toEqual(["Done"]);
  });
});
