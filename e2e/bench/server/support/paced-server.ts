// One model that streams at a real pace, behind `serveAcp` or behind the AI SDK's plain route.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { streamText, type LanguageModel } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { serveAcp, type ServedAcp } from "tantra-acp/server/node";
import { cpuNow } from "../../harness/index.js";
import { clock, replyOf, type PacedWork } from "./paced-reply.js";
import { expose } from "./remote.js";

const TIMER_PRECISION_MS = 1;

/** For each reply, when each of its chunks was there for the server to take. */
const given = new Map<number, number[]>();

async function doStream({ prompt }: { prompt: { content: { text: string }[] }[] }) {
  const work: PacedWork = JSON.parse(prompt.at(-1)!.content[0]!.text);
  const chunks = replyOf(work);
  const times: number[] = [];
  given.set(work.reply, times);
  const began = clock();
  const nextDue = (): number => began + (times.length + 1) * work.chunkMs;
  const stream = new ReadableStream({
    start(parts) {
      const wait = (): void => void setTimeout(give, nextDue() - clock());
      // A busy server does not slow a model down, so all that is due has come.
      function give(): void {
        if (times.length === 0) parts.enqueue({ type: "text-start", id: "text" });
        do {
          parts.enqueue({ type: "text-delta", id: "text", delta: chunks[times.length] });
          times.push(Math.min(clock(), nextDue() + TIMER_PRECISION_MS));
        } while (times.length < chunks.length && nextDue() <= clock());
        if (times.length < chunks.length) return wait();
        const usage = { inputTokens: { total: 10 }, outputTokens: { total: chunks.length } };
        parts.enqueue({ type: "text-end", id: "text" });
        parts.enqueue({ type: "finish", finishReason: { unified: "stop" }, usage });
        parts.close();
      }
      wait();
    },
  });
  return { stream };
}

const about = { specificationVersion: "v3", provider: "bench", modelId: "bench" };
const model = { ...about, supportedUrls: {}, doStream } as unknown as LanguageModel;
const http = createServer();
let acp: ServedAcp | undefined;

const api = expose(
  {
    /** Takes a SQLite file or a `postgres://` address, or nothing for the plain route. Returns the port. */
    async start(store?: string) {
      if (store) {
        let users = 0;
        const agent = aiSdkAgent({ model });
        const user = () => ({ id: `user ${users++}`, expiresAt: new Date(Date.now() + 3_600_000) });
        acp = await serveAcp(http, { agent, store, user, allowMissingOrigin: true });
      } else {
        http.on("request", (request, response) => {
          void text(request).then((prompt) =>
            streamText({ model, prompt }).pipeUIMessageStreamToResponse(response),
          );
        });
      }
      await once(http.listen(0, "127.0.0.1"), "listening");
      return (http.address() as AddressInfo).port;
    },
    given: () => given,
    cpuNow,
  },
  () => acp?.close(),
);

export type PacedServer = typeof api;
