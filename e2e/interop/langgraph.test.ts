import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startFramework } from "./support/framework.js";
import { whyNoNamespace } from "./support/isolated.js";
import { findPython } from "./support/python.js";
import { heard, testShop } from "./support/shop-story.js";

const PACKAGES = [
  "ag-ui-langgraph==0.0.47",
  "ag-ui-protocol==1.0.0",
  "langchain==1.7.1",
  "langchain-core==1.9.8",
  "langgraph==1.3.6",
  "fastapi==0.170.7",
  "uvicorn==0.58.0",
];
const python = whyNoNamespace() ? undefined : findPython(PACKAGES);

describe.skipIf(!python)("LangGraph over AG-UI", () => {
  let langGraph;
  beforeAll(async () => {
    const script = join(import.meta.dirname, "support/langgraph_agent.py");
    langGraph = await startFramework(() => [python!, "-B", script]);
  });
  afterAll(() => langGraph?.close());

  testShop(() => langGraph);

  test.each(["shop", "outcome", "per-call", "unstreamed"])(
    "%s: each call of a step is allowed, edited or denied by itself",
    async (name) => {
      const { chat, turn } = await langGraph.chatWith(name);
      const answers = {
        1: true,
        2: { allow: true, input: { number: 20 } },
        3: { allow: false, reason: "Ask finance" },
      };
      const entries = await turn("refund 1 2 3", async () => {
        for (const _ of Object.keys(answers)) {
          await chat.until({ ask: { status: "answerable" } });
          const { askId, toolCall, respond } = chat.now().ask;
          respond(answers[toolCall.rawInput.number]);
          await expect.poll(() => chat.now().ask?.askId).not.toBe(askId);
        }
      });
      expect(entries).toMatchObject([
        { rawInput: { number: 1 }, status: "completed" },
        { rawInput: { number: 20 }, status: "completed" },
        { rawInput: { number: 3 }, outcome: "denied" },
        { text: expect.stringContaining("Ask finance") },
      ]);
      expect(heard(await turn("thanks"))).toHaveLength(7);
      expect((await langGraph.takeEffects()).toSorted((a, b) => a - b)).toEqual([1, 20]);
    },
  );

  test("the graph's state is shown without its copy of the chat", async () => {
    const { turn } = await langGraph.chatWith("tidy");
    await turn("hello");
    const [state, reply] = await turn("file");
    expect([state.part.data, reply.text]).toEqual([{ filed: true }, "Filed."]);
  });

  test("a node's own interrupt is a question, and its reply shows once", async () => {
    const { chat, turn } = await langGraph.chatWith("tidy");
    const entries = await turn("tidy", () => chat.answer("Which folder?", "drafts"));
    expect(entries).toMatchObject([{ text: "Deleted drafts." }]);
    expect(await turn("thanks")).toMatchObject([{ text: "Noted: thanks" }]);
    expect(await langGraph.takeEffects()).toEqual(["drafts"]);
  });

  test("Stop gives that node nothing that it could take for a yes", async () => {
    const { chat, turn } = await langGraph.chatWith("tidy");
    await turn("tidy", () => chat.cancel());
    expect(await turn("do not delete")).toMatchObject([{ text: "Noted: do not delete" }]);
    expect(await langGraph.takeEffects()).toEqual([]);
  });

  test("an interrupt that says nothing fails the turn, and the chat goes on", async () => {
    const { chat, turn } = await langGraph.chatWith("tidy");
    await turn("pause");
    expect(chat.now().state.error.message).toMatch(/its interrupt has no message/);
    expect(await turn("hello")).toMatchObject([{ text: "Noted: hello" }]);
    expect(await langGraph.takeEffects()).toEqual([]);
  });

  test("a prompt is heard although the thread waits on an interrupt that we never saw", async () => {
    const { chat, turn } = await langGraph.chatWith("tidy");
    await turn("hello");
    const messages = [{ id: "unseen", role: "user", content: "tidy" }];
    await langGraph.post("tidy", { threadId: chat.id, runId: "unseen", messages });
    expect(await turn("hello?")).toMatchObject([{ text: "Noted: hello?" }]);
    expect(await langGraph.takeEffects()).toEqual([]);
  });
});
