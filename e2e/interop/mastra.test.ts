import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startFramework } from "./support/framework.js";
import { whyNoNamespace } from "./support/isolated.js";
import { findModules } from "./support/npm.js";
import { heard, testShop } from "./support/shop-story.js";

/** Mastra does not run on Node 20. */
const NODE = `node-linux-${process.arch}`;
const PACKAGES = [
  "@mastra/core@1.85.0",
  "@ag-ui/mastra@2.0.2",
  "@ag-ui/client@1.0.5",
  "@ag-ui/core@1.0.5",
  "zod@4.6.7",
  `${NODE}@24.24.0`,
];
const modules = whyNoNamespace() ? undefined : findModules(PACKAGES);

describe.skipIf(!modules)("Mastra over AG-UI", () => {
  let mastra;
  beforeAll(async () => {
    mastra = await startFramework((home) => {
      const script = join(home, "agent.mjs");
      copyFileSync(join(import.meta.dirname, "support/mastra-agent.mjs"), script);
      symlinkSync(modules!, join(home, "node_modules"));
      return [join(modules!, NODE, "bin/node"), script];
    });
  });
  afterAll(() => mastra?.close());

  testShop(() => mastra);

  test("an agent with a memory hears each prompt once, and never runs a call that was stopped", async () => {
    const { chat, turn } = await mastra.chatWith("remembers");
    await turn("refund 5", () => chat.cancel());
    await turn("no, do not");
    await turn("refund 6", (ask) => ask.respond(true));
    expect(heard(await turn("thanks")).filter((text) => text !== "(reply)")).toEqual([
      "refund 5",
      "no, do not",
      "refund 6",
      "refunded 6",
      "thanks",
    ]);
    expect(await mastra.takeEffects()).toEqual([6]);
  });

  test("two calls of a step are approved one after the other, and take no edit", async () => {
    const { chat, turn } = await mastra.chatWith("shop");
    const entries = await turn("refund 1 2", async () => {
      for (const number of [1, 2]) {
        await chat.until({ ask: { editable: false, toolCall: { rawInput: { number } } } });
        await chat.answer("Run refund?", number === 2);
      }
    });
    expect(entries).toMatchObject([
      { outcome: "denied" },
      { status: "completed" },
      { kind: "agent" },
    ]);
    expect(await mastra.takeEffects()).toEqual([2]);
  });

  test("a tool that suspends for `editedArgs` runs with the edit", async () => {
    const { chat, turn } = await mastra.chatWith("shop");
    const entries = await turn("credit 5", (ask) =>
      ask.respond({ allow: true, input: { number: 20 } }),
    );
    expect(entries).toMatchObject([
      { name: "credit", rawInput: { number: 20 }, status: "completed" },
      { text: expect.stringContaining("refunded 20") },
    ]);
    expect(await mastra.takeEffects()).toEqual([20]);
    expect(chat.now().usage.used).toBeGreaterThan(0);
  });

  test("a tool that suspends with no schema is not handed a denial", async () => {
    const { turn } = await mastra.chatWith("shop");
    const [denied] = await turn("waive 5", (ask) => ask.respond(false));
    expect(denied).toMatchObject({ name: "waive", outcome: "denied" });
    await turn("waive 6", (ask) => ask.respond(true));
    expect(await mastra.takeEffects()).toEqual([6]);
  });

  test("a schema that no form can show fails the turn, and the chat goes on", async () => {
    const { chat, turn } = await mastra.chatWith("shop");
    await turn("split 5");
    expect(chat.now().state.error.message).toMatch(/"Into what\?" with a schema that no form/);
    expect(heard(await turn("hello")).at(-1)).toBe("hello");
  });
});
