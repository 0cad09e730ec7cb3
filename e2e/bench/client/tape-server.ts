// Answers each `session/resume` with the same frames, faster than any client can take them.
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import { answerTo, mixedFrames } from "./tape.js";

const frames = mixedFrames(Number(process.argv[2]));
// One unmasked text frame each, with a 16-bit length: all are longer than 125 bytes.
const replay = Buffer.concat(
  frames.flatMap((frame) => [
    Uint8Array.of(0x81, 126, frame.length >> 8, frame.length & 0xff),
    Buffer.from(frame),
  ]),
);

const server = new WebSocketServer({ host: "127.0.0.1", port: 0 }, () =>
  process.send?.((server.address() as AddressInfo).port),
);
server.on("connection", (socket, { socket: tcp }) =>
  socket.on("message", (data: Buffer) => {
    const request = JSON.parse(data.toString());
    if (request.method === "session/resume") tcp.write(replay);
    socket.send(answerTo(request));
  }),
);
process.on("disconnect", () => process.exit());
