import type { AcpAuth, Connection, Transport } from "../acp/index.js";
import type { Logger } from "../support/logger.js";

export const CloseCode = {
  normal: 1000,
  /** Never sent: the socket is cut, and this is what the client sees. */
  abnormal: 1006,
  denied: 1008,
  failed: 1011,
  shutdown: 1012,
  stalled: 1013,
} as const;

/** The code for a `Transport`'s `abort`. */
export const abortCode = (reason?: "denied"): number => CloseCode[reason ?? "failed"];

export interface SocketTransport extends Transport {
  close(code: number): void;
}

/** What sockets are handed to: an `AcpServer`, or a test's fault proxy in front of one. */
export interface SocketServer<Principal = unknown> {
  readonly logger: Logger;
  connect(transport: SocketTransport, auth: AcpAuth<Principal>): Connection;
}

/** A page's socket, as a tool that has intercepted it hands it over. */
interface InterceptedSocket {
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
