import type { WebSocketLike } from "tantra-acp/client";

export interface WireEvent {
  id: number;
  /** Which pane's client: "A" or "B". */
  client: string;
  kind: "sent" | "received" | "socket";
  /** The heartbeat or its answer. Any answer proves life, and servers give "Method not found". */
  heartbeat: boolean;
  text: string;
}

const PING = '"method":"_tantra_acp/ping"';
const KEPT_EVENTS = 200;
/** A stream can bring hundreds of frames a second, and nobody reads that fast. */
const PUBLISH_MS = 100;
/** In the range that applications may use. */
const DROPPED = 4000;

function answers(frame: string, requestId: unknown): boolean {
  if (requestId === undefined || frame.includes('"method":')) return false;
  return JSON.parse(frame)?.id === requestId;
}

/** The SDK's `webSocketFactory` seam, used to watch the sockets and to break them. */
export class Wire {
  readonly #sockets = new Set<WebSocket>();
  readonly #listeners = new Set<() => void>();
  #events: WireEvent[] = [];
  #published: readonly WireEvent[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #nextId = 0;
  #offline = false;
  readonly #serverNames = new Map<string, string | undefined>();

  dial(client: string, url: string): WebSocketLike {
    if (this.#offline) throw new Error("The playground is set to offline.");
    const socket = new WebSocket(url);
    let pingId: unknown;
    const record = (kind: WireEvent["kind"], text: string): void => {
      const ping = kind === "sent" && text.includes(PING);
      if (ping) pingId = JSON.parse(text).id;
      const heartbeat = ping || (kind === "received" && answers(text, pingId));
      this.#record({ id: this.#nextId++, client, kind, heartbeat, text });
    };
    this.#sockets.add(socket);
    socket.addEventListener("open", () => record("socket", "opened"));
    socket.addEventListener("message", ({ data }) => record("received", String(data)));
    socket.addEventListener("message", ({ data }) => this.#greet(url, String(data)), {
      once: true,
    });
    socket.addEventListener("close", ({ code }) => {
      this.#sockets.delete(socket);
      record("socket", `closed (${code})`);
    });
    return {
      addEventListener: socket.addEventListener.bind(socket),
      close: socket.close.bind(socket),
      send: (frame) => {
        record("sent", frame);
        socket.send(frame);
      },
    };
  }

  drop(): void {
    for (const socket of this.#sockets) socket.close(DROPPED);
  }

  setOffline(offline: boolean): void {
    this.#offline = offline;
    if (offline) this.drop();
  }

  clear(): void {
    this.#events = [];
    this.#publish();
  }

  readonly events = (): readonly WireEvent[] => this.#published;

  serverName(url: string): string | undefined {
    return this.#serverNames.get(url);
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** A socket's first frame is the response to `initialize`. */
  #greet(url: string, frame: string): void {
    this.#serverNames.set(url, JSON.parse(frame)?.result?.info?.name);
    this.#publish();
  }

  #record(event: WireEvent): void {
    this.#events.push(event);
    this.#timer ??= setTimeout(() => this.#publish(), PUBLISH_MS);
  }

  #publish(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#events = this.#events.slice(-KEPT_EVENTS);
    this.#published = [...this.#events];
    for (const listener of this.#listeners) listener();
  }
}
