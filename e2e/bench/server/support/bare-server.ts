// A `ws` server that serialises each frame once, and sends it to every socket in a loop.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import { cpuNow } from "../../harness/index.js";
import { expose } from "./remote.js";

const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
await once(server, "listening");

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
    for (const text of chunks) {
      const frame = frameOf(text);
      for (const socket of server.clients) socket.send(frame, { binary: false });
    }
  },
  cpuNow,
});

export type BareServer = typeof api;
