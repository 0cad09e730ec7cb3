import type { WebSocketLike } from "#protocol";
import type { Connection } from "../acp/index.js";
import { abortCode, CloseCode, type SocketTransport } from "./socket.js";

type Listener = (event: never) => void;

/**
 * A client's socket whose other end is in this process. As on a network, nothing is
 * delivered during the call that sent it; unlike there, no timer is involved.
 */
export class MemorySocket implements WebSocketLike {
  readonly #listeners = new Map<string, Listener[]>();
  #connection: Connection | undefined;
  #closed = false;

  /** `accept` refuses the connection by returning nothing. */
  constructor(accept: (transport: SocketTransport) => Connection | undefined) {
    queueMicrotask(() => {
      if (this.#closed) return;
      this.#connection = accept({
        send: (frames) => {
          if (!this.#closed)
            this.#emit(
              "message",
              frames.map((data) => ({ data })),
            );
        },
        close: (code) => this.close(code),
        abort: (reason) => this.close(abortCode(reason)),
      });
      this.#emit(this.#connection ? "open" : "error", [{}]);
      if (!this.#connection) this.close(CloseCode.abnormal);
    });
  }

  addEventListener(type: string, listener: Listener): void {
    this.#listeners.set(type, [...(this.#listeners.get(type) ?? []), listener]);
  }

  send(frame: string): void {
    if (!this.#closed) queueMicrotask(() => void this.#connection?.receive(frame));
  }

  close(code: number = CloseCode.normal): void {
    if (this.#closed) return;
    this.#closed = true;
    queueMicrotask(() => this.#connection?.close());
    this.#emit("close", [{ code }]);
  }

  #emit(type: string, events: object[]): void {
    queueMicrotask(() => {
      for (const event of events) {
        for (const listener of this.#listeners.get(type) ?? []) listener(event as never);
      }
    });
  }
}
