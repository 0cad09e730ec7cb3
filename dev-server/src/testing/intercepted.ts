import { abortCode, type SocketTransport } from "../transports/socket.js";

/** A page's socket, as a tool that has intercepted it hands it over. */
export interface InterceptedSocket {
  send(frame: string): void;
  close(code: number): void;
}

export function transportOver(socket: InterceptedSocket): SocketTransport {
  return {
    send(frames) {
      for (const frame of frames) socket.send(frame);
    },
    close: (code) => socket.close(code),
    abort: (reason) => socket.close(abortCode(reason)),
  };
}
