// A `ws` server that serialises each frame once, and gives each socket a burst in one write.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo, Socket } from "node:net";
import { WebSocketServer, type WebSocket } from "ws";
import { cpuNow } from "../../harness/index.js";
import { expose } from "./remote.js";

const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
await once(server, "listening");

const clients = new Map<WebSocket, Socket>();
server.on("connection", (client, request) => clients.set(client, request.socket));

const [sessionId, messageId] = [randomUUID(), randomUUID()];
let seq = 0;

function frameOf(text: string): Buffer {
  const update = {
    sessionUpdate: "agent_message_chunk",
    messageId,
    content: { type: "text", text },
    _meta: { tantra: { cursor: `${++seq}.0` } },
  };
  const params = { sessionId, update };
  return Buffer.from(JSON.stringify({ jsonrpc: "2.0", method: "session/update", params }));
}

const api = expose({
  url: () => `ws://127.0.0.1:${(server.address() as AddressInfo).port}`,
  broadcast(chunks: string[]) {
    const frames = chunks.map(frameOf);
    for (const [client, socket] of clients) {
      socket.cork();
      for (const frame of frames) client.send(frame, { binary: false });
      socket.uncork();
    }
  },
  cpuNow,
});

export type BareServer = typeof api;
