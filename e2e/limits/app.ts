// A server with users, whose policy takes a moment, as one that asks a database does.
import { createServer } from "node:http";
import { setTimeout } from "node:timers/promises";
import { serveAcp } from "tantra-acp/server/node";
import agent from "./scenario.js";

const http = createServer();
await serveAcp(http, {
  agent,
  store: process.argv[2],
  allowMissingOrigin: true,
  user: ({ headers }) => headers.cookie ?? "bystander",
  policy: ({ auth }) =>
    setTimeout(auth.principal === "slow" ? 300 : 0, auth.principal !== "banned"),
});
http.listen(0, "127.0.0.1", () => console.log(`ws://127.0.0.1:${http.address().port}/acp`));
