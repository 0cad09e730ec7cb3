import { ok, strictEqual } from "node:assert";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { simulateReadableStream, tool, type LanguageModel } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { Runtime } from "tantra-acp/server";
import { SqliteStore } from "tantra-acp/server/node";
import { z } from "zod";
import { compare, cpuTime, duration, scratchFolder, type Row } from "../harness/index.js";

const [SHORT, LONG] = [50, 500];
/** About one stretch between compactions, or several. */
const MEASURED_TURNS = 12;
const ROUNDS = { rounds: 7, warmUps: 1 };

/** Calls `read` if it is offered, and then replies with 1 kB. It notes the size of each request. */
function modelNoting(sizes: number[]): LanguageModel {
  async function doStream({ prompt, tools }: { prompt: { role: string }[]; tools?: unknown[] }) {
    const { length } = JSON.stringify(prompt);
    sizes.push(length);
    const calls = !!tools?.length && prompt.at(-1)?.role === "user";
    const answer = calls
      ? [{ type: "tool-call", toolCallId: "call", toolName: "read", input: "{}" }]
      : [
          { type: "text-start", id: "text" },
          { type: "text-delta", id: "text", delta: "word ".repeat(200) },
          { type: "text-end", id: "text" },
        ];
    const finishReason = { unified: calls ? "tool-calls" : "stop" };
    const usage = { inputTokens: { total: Math.ceil(length / 3) }, outputTokens: { total: 1 } };
    const chunks = [...answer, { type: "finish", finishReason, usage }];
    return {
      stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }),
    };
  }
  const about = { specificationVersion: "v3", provider: "bench", modelId: "bench" };
  return { ...about, supportedUrls: {}, doStream } as unknown as LanguageModel;
}

async function measure(work: string, contextWindow: number, result?: string): Promise<Row> {
  const sizes: number[] = [];
  let compactions = 0;
  const read = tool({ inputSchema: z.object({}), execute: () => result });
  const agent = aiSdkAgent(
    { model: modelNoting(sizes), tools: result ? { read } : undefined },
    { contextWindow, compaction: () => (compactions++, "They talked.") },
  );
  const store = await SqliteStore.open(join(scratchFolder(), "chats.db"));
  const runtime = new Runtime({ store, agents: { agent } });
  await runtime.start();

  async function takeTurns(id: string, count: number): Promise<void> {
    for (let taken = 0; taken < count; taken++) {
      await runtime.post(id, { text: "Go on" });
      while ((await runtime.header(id))!.status !== "idle") await setImmediate();
      strictEqual((await runtime.header(id))!.lastTurn?.type, "turn_completed");
    }
  }
  async function chatOf(turns: number): Promise<string> {
    const { id } = await runtime.create({ agent: "agent" });
    await takeTurns(id, turns);
    return id;
  }
  /** Both sides start at a compaction, so they must make requests of the same sizes. */
  async function sample(id: string) {
    for (const before = compactions; compactions === before;) await takeTurns(id, 1);
    sizes.length = 0;
    const { cost } = await cpuTime(() => takeTurns(id, MEASURED_TURNS));
    ok(sizes.length >= MEASURED_TURNS);
    return { cost: cost / MEASURED_TURNS, output: [...sizes] };
  }

  const longChat = await chatOf(LONG);
  const { short, long } = await compare(
    { short: async () => sample(await chatOf(SHORT)), long: () => sample(longChat) },
    ROUNDS,
  );
  await runtime.close();
  await store.close();
  return {
    work,
    figures: `${duration(long)}; after ${SHORT}, ${duration(short)}`,
    result: long / short,
    target: { atMost: 1.2 },
  };
}

export default async function (): Promise<Row[]> {
  return [
    await measure(`Server CPU for a model's turn after ${LONG} turns, past a compaction`, 8000),
    await measure("The same, where each turn had a result of 100 kB", 200_000, "x".repeat(100_000)),
  ];
}
