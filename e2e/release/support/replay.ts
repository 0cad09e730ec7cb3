import { once } from "node:events";
import { apply, empty, TantraAcpClient } from "tantra-acp/client";
import { WebSocket } from "ws";

export const webSocketFactory = (url: string) => new WebSocket(url, { origin: "http://localhost" });

export const cursorOf = (update) => update._meta?.tantra?.cursor;

/** A connected client, which keeps each update and reduces them all. */
export async function connect(url: string) {
  let transcript = empty();
  const updates = [];
  const client = new TantraAcpClient({
    url,
    webSocketFactory,
    onUpdate(sessionId, update) {
      transcript = apply(transcript, sessionId, update);
      updates.push(update);
    },
  });
  await client.connect();
  return { client, updates, entries: (id: string) => transcript.sessions[id]?.entries ?? [] };
}

/** A socket that speaks only the profile, whose frames are the same in every release. */
export async function connectProfile(url: string) {
  const socket = webSocketFactory(url);
  await once(socket, "open");
  const request = (method, params) =>
    new Promise((resolve) => {
      const updates = [];
      socket.removeAllListeners("message").on("message", (data: Buffer) => {
        const message = JSON.parse(data.toString());
        if (message.id === method) resolve(updates.filter(cursorOf));
        else if (message.params.sessionId === params.sessionId) updates.push(message.params.update);
      });
      socket.send(JSON.stringify({ jsonrpc: "2.0", id: method, method, params }));
    });
  const capabilities = { _meta: { tantra: { version: 1 } } };
  await request("initialize", { protocolVersion: 2, capabilities });
  return {
    /** The updates from a session's journal: all of them, or those after a cursor. */
    replay(sessionId: string, cursor?: unknown) {
      const replayFrom = cursor ? { type: "_tantra_after", cursor } : { type: "start" };
      return request("session/resume", { sessionId, cwd: "/", replayFrom });
    },
    close: () => socket.close(),
  };
}
