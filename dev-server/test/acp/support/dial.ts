import { once } from "node:events";
import { WebSocket } from "ws";
import { WireClient } from "./wire-client.js";

/** A wire client on a real socket. It rejects if the handshake is refused. */
export async function dial(url: string, options = {}, protocols: string[] = []) {
  const socket = new WebSocket(url, protocols, options);
  await once(socket, "open");
  const client = new WireClient(
    (frame) => socket.send(frame),
    () => socket.terminate(),
  );
  socket.on("message", (data: Buffer) => client.receive(data.toString()));
  socket.on("close", (code) => client.end(code));
  return Object.assign(client, { socket });
}
