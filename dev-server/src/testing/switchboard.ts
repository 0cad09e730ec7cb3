import { classify, type RequestId } from "#rpc";
import type { AcpAuth, AcpServer, Connection } from "../acp/index.js";
import { sleep } from "../support/timing.js";
import { CloseCode, type SocketTransport } from "../transports/socket.js";

/** One message that crossed the wire. */
export interface WireFrame {
  /** Counts connections from 1. */
  connection: number;
  from: "client" | "server";
  /** The parsed JSON; the raw text if it is not JSON. */
  message: unknown;
}

interface Line {
  number: number;
  socket: SocketTransport;
  connection: Connection;
  silent: boolean;
  /** The request whose response is to be lost. */
  doomed?: RequestId;
  /** The frames that latency is holding back, by sender. */
  delayed: Partial<Record<WireFrame["from"], Promise<void>>>;
}

/** Sits between the sockets and the server, logs what passes, and breaks it on demand. */
export class Switchboard {
  latencyMs = 0;
  readonly #lines = new Set<Line>();
  readonly #log: (Omit<WireFrame, "message"> & { text: string })[] = [];
  readonly #methodsToLose: string[] = [];
  #count = 0;

  get frames(): WireFrame[] {
    return this.#log.map(({ text, ...frame }) => ({ ...frame, message: parse(text) }));
  }

  connect(server: AcpServer, socket: SocketTransport, auth: AcpAuth): Connection {
    const connection = server.connect(
      {
        send: (frames) => this.#carry(line, "server", () => this.#toClient(line, frames)),
        abort: () => void this.#carry(line, "server", () => this.#drop(line, CloseCode.failed)),
      },
      auth,
    );
    const line: Line = { number: ++this.#count, socket, connection, silent: false, delayed: {} };
    this.#lines.add(line);
    return {
      receive: async (frame) => this.#carry(line, "client", () => this.#toServer(line, frame)),
      // On a half-open line the server never hears that the client has gone.
      close: () => void this.#carry(line, "client", () => this.#drop(line, CloseCode.normal)),
    };
  }

  dropAll(code: number): void {
    for (const line of this.#lines) this.#drop(line, code);
  }

  silenceAll(): void {
    for (const line of this.#lines) line.silent = true;
  }

  loseResponseTo(method: string): void {
    this.#methodsToLose.push(method);
  }

  #drop(line: Line, code: number): void {
    if (!this.#lines.delete(line)) return;
    line.silent = true;
    line.socket.close(code);
    line.connection.close();
  }

  /** Delivers in order, after the latency, unless the line has gone silent by then. */
  #carry(
    line: Line,
    from: WireFrame["from"],
    deliver: () => Promise<void> | void,
  ): Promise<void> | void {
    const arrive = (): Promise<void> | void => (line.silent ? undefined : deliver());
    if (this.latencyMs === 0 && !line.delayed[from]) return arrive();
    const due = Promise.all([line.delayed[from], this.latencyMs > 0 && sleep(this.latencyMs)]);
    line.delayed[from] = due.then(() => void arrive());
  }

  #toServer(line: Line, text: string): Promise<void> {
    this.#log.push({ connection: line.number, from: "client", text });
    const message = classify(parse(text));
    if (message.type === "request" && this.#methodsToLose.includes(message.method)) {
      this.#methodsToLose.splice(this.#methodsToLose.indexOf(message.method), 1);
      line.doomed = message.id;
    }
    return line.connection.receive(text);
  }

  #toClient(line: Line, frames: readonly string[]): Promise<void> | void {
    const lost =
      line.doomed === undefined ? -1 : frames.findIndex((text) => answers(text, line.doomed));
    const delivered = lost === -1 ? frames : frames.slice(0, lost);
    for (const text of delivered) this.#log.push({ connection: line.number, from: "server", text });
    const sent = line.socket.send(delivered);
    // A socket never skips a frame: a response is lost because the socket dies before it.
    if (lost !== -1) this.#drop(line, CloseCode.abnormal);
    return sent;
  }
}

function answers(text: string, id: RequestId | undefined): boolean {
  const message = classify(parse(text));
  return message.type === "response" && message.id === id;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
