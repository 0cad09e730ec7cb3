import type { WebSocketLike } from "#protocol";

export type Direction = "up" | "down";

export interface CableHooks {
  /** How long the next frame takes. */
  latency(): number;
  /** How long the server takes to notice that a client has gone without a word. */
  reapDelay(): number;
  /** Hears of a frame as it sets out, and may break the cable under it. */
  onSend(direction: Direction, frame: string): void;
  /** Hears of a frame at the far end, or of its loss. */
  onArrive(direction: Direction, frame: string, lost: boolean): void;
}

type Listener = (event: never) => void;

/** A socket over a bad network. It keeps frames in order and, as TCP does, never skips one. */
export class Cable implements WebSocketLike {
  /** The client has closed it, or has been told that it is closed. */
  closed = false;
  readonly broken = { up: false, down: false };
  readonly #socket: WebSocketLike;
  readonly #hooks: CableHooks;
  readonly #listeners = new Map<string, Listener>();
  readonly #inTransit = { up: [] as (() => void)[], down: [] as (() => void)[] };

  constructor(socket: WebSocketLike, hooks: CableHooks) {
    this.#socket = socket;
    this.#hooks = hooks;
    socket.addEventListener("open", () => this.#carry("down", () => this.#emit("open", {})));
    socket.addEventListener("error", () => this.#carry("down", () => this.#hangUp(1006)));
    socket.addEventListener("close", ({ code }) => this.#carry("down", () => this.#hangUp(code)));
    socket.addEventListener("message", ({ data }) =>
      this.#carry("down", () => this.#emit("message", { data }), String(data)),
    );
  }

  addEventListener(type: string, listener: Listener): void {
    this.#listeners.set(type, listener);
  }

  send(frame: string): void {
    this.#carry("up", () => this.#socket.send(frame), frame);
  }

  close(): void {
    this.closed = true;
    this.#carry("up", () => this.#socket.close());
  }

  /** Half-open: it carries nothing more, and neither end is told. */
  silence(): void {
    this.broken.up = this.broken.down = true;
    setTimeout(() => this.#socket.close(), this.#hooks.reapDelay());
  }

  /** The client is told, and the server finds out later. */
  cut(): void {
    this.silence();
    setTimeout(() => this.#hangUp(1006));
  }

  #hangUp(code: number): void {
    this.#emit("close", { code });
    this.closed = true;
  }

  #emit(type: string, event: object): void {
    if (!this.closed) this.#listeners.get(type)?.(event as never);
  }

  #carry(direction: Direction, deliver: () => void, frame?: string): void {
    if (frame) this.#hooks.onSend(direction, frame);
    const queue = this.#inTransit[direction];
    queue.push(() => {
      const lost = this.broken[direction] || (direction === "down" && this.closed);
      if (frame) this.#hooks.onArrive(direction, frame, lost);
      if (!lost) deliver();
    });
    // Each timer delivers the oldest frame, whichever frame set it.
    const latency = this.#hooks.latency();
    if (latency === 0) queue.shift()!();
    else setTimeout(() => queue.shift()!(), latency);
  }
}
