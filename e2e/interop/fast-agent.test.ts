import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { restart } from "../../dev-server/test/testing/support.js";
import { isolatedAgent } from "./support/isolated.js";

const { test, startChat } = isolatedAgent(["fast-agent-mcp==0.10.48"], (python) => ({
  // This model answers with the prompt, and calls a tool when the prompt says so.
  command: [join(dirname(python), "fast-agent-acp"), "--model", "passthrough"],
  // It asks before it calls an MCP server's tools, and not before its own.
  mcpServers: [
    {
      name: "notes",
      command: python,
      args: [join(import.meta.dirname, "support/mcp_tools.py")],
      env: [],
    },
  ],
}));

const calling = (tool, input = {}) => `***CALL_TOOL notes__${tool} ${JSON.stringify(input)}`;

test("fast-agent: text, a command, approvals, Stop and a restart", async () => {
  const { acp, chat, turn, cwd } = await startChat();
  expect(chat.now().configOptions).toMatchObject([{ configId: "mode", currentValue: "agent" }]);
  expect(await turn("héllo")).toMatchObject([{ kind: "agent", text: "héllo", final: true }]);
  expect(chat.now().commands).toContainEqual(expect.objectContaining({ name: "status" }));
  expect(await turn("/tools")).toMatchObject([{ text: expect.stringContaining("save") }]);

  const path = join(cwd, "note.txt");
  const denied = await turn(calling("save", { path }), () => chat.answer("notes/save", false));
  expect(denied).toMatchObject([{ kind: "tool", outcome: "denied" }, { kind: "agent" }]);
  expect(existsSync(path)).toBe(false);

  // It asks under one id, and then announces the call under another.
  const allowed = await turn(calling("save", { path }), () => chat.answer("notes/save", true));
  expect(allowed).toMatchObject([{ status: "completed", rawOutput: "Saved." }, { kind: "agent" }]);

  const stopped = await turn(calling("wait", { path: `${path}.waiting` }), async () => {
    await chat.answer("notes/wait", true);
    await expect.poll(() => existsSync(`${path}.waiting`)).toBe(true);
    chat.cancel();
  });
  expect(stopped).toMatchObject([
    { kind: "tool", outcome: "stopped" },
    { stopReason: "cancelled" },
  ]);
  // Only its own session knows of that.
  expect(await turn("well?")).toMatchObject([{ text: expect.stringContaining("interrupted") }]);

  // It replays its history on a resume. A new session would have been caught up in the prompt.
  await restart(acp, chat);
  expect(await turn("again")).toMatchObject([{ kind: "agent", text: "again" }]);
  expect(readFileSync(path, "utf8")).toBe("saved\n");
  expect(chat.now().notices).toEqual([]);
});
