import { once } from "node:events";
import { createServer } from "node:http";
import { AcpWebSocket } from "tantra-acp/server/node";
import { onTestFinished } from "vitest";
import { dial } from "../acp/support/dial.js";
import { serve } from "../acp/support/serve.js";
import { CAPABILITIES } from "../acp/support/wire-client.js";

export const ORIGIN = "https://app.example";

/** A server behind a WebSocket endpoint on loopback, for one test. */
export async function listen(endpointOptions = {}, serverOptions = {}) {
  const served = await serve(serverOptions);
  const endpoint = new AcpWebSocket(served.server, {
    bind: () => ({ principal: "ada" }),
    allowedOrigins: [ORIGIN],
    ...endpointOptions,
  });
  const http = createServer().listen(0, "127.0.0.1");
  endpoint.attach(http, "/api/acp");
  /** The server's end of each connection. */
  const streams = [];
  http.on("connection", (stream) => streams.push(stream));
  await once(http, "listening");
  onTestFinished(async () => {
    for (const stream of streams) stream.destroy();
    await endpoint.close();
    http.close();
  });
  const { port } = http.address();
  const url = `ws://127.0.0.1:${port}/api/acp`;

  async function connect() {
    const client = await dial(url, { origin: ORIGIN });
    await client.initialize(CAPABILITIES.profile);
    return client;
  }
  return { ...served, endpoint, http, streams, port, url, connect };
}
