import { WebSocket } from "ws";

export const webSocketFactory = (url: string) => new WebSocket(url, { origin: "http://localhost" });

export const cursorOf = (update) => update._meta?.tantra?.cursor;

/** A connected client of either release, which keeps each update and reduces them all. */
export async function connect({ TantraAcpClient, apply, empty }, url: string, options = {}) {
  let transcript = empty();
  const updates = new Map();
  const client = new TantraAcpClient({
    url,
    webSocketFactory,
    onUpdate(sessionId, update) {
      transcript = apply(transcript, sessionId, update);
      updates.set(sessionId, [...(updates.get(sessionId) ?? []), update]);
    },
    ...options,
  });
  await client.connect();
  return {
    client,
    transcript: () => transcript,
    /** The updates that come from a session's journal. */
    journalled: (sessionId: string) => (updates.get(sessionId) ?? []).filter(cursorOf),
  };
}
