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
const PROMPT = '"method":"session/prompt"';
const KEPT_EVENTS = 20_000;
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
  readonly #sockets = new Set<WebSocketLike>();
  /** Sockets that carry nothing any more, although neither end has been told. */
  readonly #silent = new WeakSet<WebSocketLike>();
  readonly #listeners = new Set<() => void>();
  #events: WireEvent[] = [];
  #published: readonly WireEvent[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #nextId = 0;
  #offline = false;
  #losesResponse = false;
  #latencyMs = 0;
  readonly #serverNames = new Map<string, string | undefined>();

  dial(client: string, url: string, open: (url: string) => WebSocketLike): WebSocketLike {
    if (this.#offline) throw new Error("The playground is set to offline.");
    const socket = open(url);
    const hearers: ((event: { data: unknown }) => void)[] = [];
    const [inbound, outbound] = [this.#delayLine(socket), this.#delayLine(socket)];
    let pingId: unknown;
    let doomedId: unknown;
    let greeted = false;
    const record = (kind: WireEvent["kind"], text: string): void => {
      const ping = kind === "sent" && text.includes(PING);
      if (ping) pingId = JSON.parse(text).id;
      const heartbeat = ping || (kind === "received" && answers(text, pingId));
      this.#record({ id: this.#nextId++, client, kind, heartbeat, text });
    };
    const receive = (frame: string): void => {
      if (answers(frame, doomedId)) {
        record("socket", "lost a response");
        this.#silent.add(socket);
        return socket.close(DROPPED);
      }
      record("received", frame);
      if (!greeted) this.#greet(url, frame);
      greeted = true;
      for (const hear of hearers) hear({ data: frame });
    };
    this.#sockets.add(socket);
    socket.addEventListener("open", () => record("socket", "opened"));
    socket.addEventListener("message", ({ data }) => inbound(() => receive(String(data))));
    socket.addEventListener("close", (event) => {
      this.#sockets.delete(socket);
      record("socket", `closed (${(event as CloseEvent).code})`);
    });
    return {
      addEventListener: (type: string, listener: never) =>
        type === "message"
          ? hearers.push(listener)
          : socket.addEventListener(type as "open", listener),
      close: socket.close.bind(socket),
      send: (frame) => {
        record("sent", frame);
        if (this.#losesResponse && frame.includes(PROMPT)) {
          this.#losesResponse = false;
          doomedId = JSON.parse(frame).id;
        }
        outbound(() => socket.send(frame));
      },
    };
  }

  goHalfOpen(): void {
    for (const socket of this.#sockets) this.#silent.add(socket);
  }

  /** The next prompt arrives, and its socket dies in place of the response. */
  loseNextResponse(): void {
    this.#losesResponse = true;
  }

  setLatency(ms: number): void {
    this.#latencyMs = ms;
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

  /** Carries frames one way, in order, after the latency. */
  #delayLine(socket: WebSocketLike): (deliver: () => void) => void {
    let previous: Promise<unknown> | undefined;
    return (deliver) => {
      const arrive = (): void => (this.#silent.has(socket) ? undefined : deliver());
      if (this.#latencyMs === 0 && !previous) return arrive();
      const due = new Promise((resolve) => setTimeout(resolve, this.#latencyMs));
      previous = Promise.all([previous, due]).then(arrive);
    };
  }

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
