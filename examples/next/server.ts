// One long-lived process serves the pages and the copilot's socket. Serverless hosts cannot run it.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import { openai } from "@ai-sdk/openai";
import next from "next";
import { serveAcp } from "tantra-acp/server/node";
import { copilotOn } from "./agent/copilot";
import { mockModel } from "./agent/mock-model";
import { approvals } from "./lib/approvals";
import { DATA, database } from "./lib/database";
import { endSignIn, tokenOf, userOf } from "./lib/sign-in";

const { PORT = "3000", OPENAI_API_KEY, OPENAI_MODEL = "gpt-5-mini" } = process.env;

const app = next({ dev: process.argv.includes("--dev"), port: Number(PORT) });
await app.prepare();
const handlePage = app.getRequestHandler();

const http = createServer((request, response) => {
  const signsOut = request.method === "POST" && request.url === "/sign-out";
  (signsOut ? signOut : handlePage)(request, response).catch((error: unknown) => {
    console.error(error);
    response.destroy();
  });
});

const acp = await serveAcp(http, {
  agent: copilotOn(OPENAI_API_KEY ? openai(OPENAI_MODEL) : mockModel, database()),
  path: "/api/acp",
  user: (request) => userOf(tokenOf(request)),
  store: join(DATA, "chats.db"),
  ...approvals,
});

/** Here and not in a server action, which Next bundles apart from this file and its `acp`. */
async function signOut(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const token = tokenOf(request);
  const user = userOf(token);
  endSignIn(token);
  // The user's other tabs are cut off now. Another device, still signed in, just reconnects.
  if (user) await acp.server.disconnect(user);
  response.writeHead(303, { Location: "/sign-in" }).end();
}

http.listen(Number(PORT), "127.0.0.1", () => {
  console.log(`http://localhost:${PORT}, on ${OPENAI_API_KEY ? OPENAI_MODEL : "a mock model"}`);
});
