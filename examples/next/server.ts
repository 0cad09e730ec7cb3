// One long-lived process serves the pages and the copilot's socket. Serverless hosts cannot run it.
import { createServer, ServerResponse } from "node:http";
import { openai } from "@ai-sdk/openai";
import { getIronSession } from "iron-session";
import next from "next";
import { AccessDeniedError, AcpServer, Runtime } from "tantra-acp/server";
import { AcpWebSocket, SqliteStore } from "tantra-acp/server/node";
import { copilotOn, ownSessionsOnly } from "./agent/copilot";
import { mockModel } from "./agent/mock-model";
import { signInOptions, type SignIn } from "./lib/sign-in";

const {
  PORT = "3000",
  STORE = ".tantra-acp/sessions.db",
  OPENAI_API_KEY,
  OPENAI_MODEL = "gpt-5-mini",
} = process.env;
const dev = process.argv.includes("--dev");

const app = next({ dev, port: Number(PORT) });
await app.prepare();
const handle = app.getRequestHandler();
const http = createServer((request, response) => void handle(request, response));

const store = await SqliteStore.open(STORE);
const copilot = copilotOn(OPENAI_API_KEY ? openai(OPENAI_MODEL) : mockModel);
const runtime = new Runtime({ store, agents: { copilot } });
await runtime.start();

const server = new AcpServer(runtime, { agent: "copilot", name: "support", ...ownSessionsOnly });
const endpoint = new AcpWebSocket(server, {
  allowedOrigins: [`http://localhost:${PORT}`, `http://127.0.0.1:${PORT}`],
  async bind(request) {
    const { user } = await getIronSession<SignIn>(
      request,
      new ServerResponse(request),
      signInOptions(),
    );
    if (!user) throw new AccessDeniedError();
    return { principal: user, submittedBy: user };
  },
});
endpoint.attach(http, "/api/acp");

http.listen(Number(PORT), "127.0.0.1", () => {
  console.log(`http://localhost:${PORT}, on ${OPENAI_API_KEY ? OPENAI_MODEL : "a mock model"}`);
});

/** An approval that is waiting stays in the store, and the next process takes its answer. */
async function shutDown(): Promise<void> {
  await endpoint.close();
  await runtime.close();
  await store.close();
  process.exit();
}
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void shutDown());
