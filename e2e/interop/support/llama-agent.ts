/** An app's server for the real model, as a process that a test can kill. It prints its port. */
import { createServer } from "node:http";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { aiSdkAgent } from "tantra-acp/ai";
import { serveAcp } from "tantra-acp/server/node";

const { baseURL, store, port, contextWindow } = JSON.parse(process.argv[2]!);
const model = createOpenAICompatible({ name: "llama", baseURL, includeUsage: true })("smollm2");

const agent = aiSdkAgent(
  ({ input }) => ({
    model,
    system: "You keep a shop's notes. Be brief.",
    temperature: 0,
    // A story is long enough to be cut off. The other replies, and the summaries, are short to be quick.
    providerOptions: {
      llama: input.text.includes("story") ? { n_predict: 48, ignore_eos: true } : { n_predict: 8 },
    },
  }),
  { contextWindow },
);

const http = createServer();
await serveAcp(http, { agent, store, user: () => "ann", allowedOrigins: ["http://localhost"] });
http.listen(port, "127.0.0.1", () => console.log(Object(http.address()).port));
