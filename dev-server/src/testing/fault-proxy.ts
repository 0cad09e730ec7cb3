import { classify, type RequestId } from "#rpc";
import type { AcpAuth, AcpServer, Connection } from "../acp/index.js";
import { sleep } from "../support/timing.js";
import { CloseCode, type SocketTransport } from "../transports/socket.js";
import type { WireFrame } from "./control.js";
import type { Seeded } from "./seeded.js";
import { parseFrame, type WireLog } from "./wire-log.js";

interface ProxiedSocket {
  number: number;
  socket: SocketTransport;
  connection: Connection;
  silent: boolean;
  /** The requests whose responses are to be lost. */
  doomed: Set<RequestId | null>;
  /** The frames that latency is holding back, by sender. */
  delayed: Partial<Record<WireFrame["from"], Promise<void>>>;
}

/** Sits between the sockets and the server, logs what passes, and breaks it on demand. */
export class FaultProxy {
  latencyMs = 0;
  readonly #log: WireLog | undefined;
  readonly #seeded: Seeded | undefined;
  readonly #lines = new Set<ProxiedSocket>();
  readonly #methodsToLose: string[] = [];
  #count = 0;

  constructor(log: WireLog | undefined, seeded: Seeded | undefined) {
    this.#log = log;
    this.#seeded = seeded;
  }

  get sockets(): { ever: number; working: number } {
    return { ever: this.#count, working: [...this.#lines].filter(({ silent }) => !silent).length };
  }

  connect(server: AcpServer, socket: SocketTransport, auth: AcpAuth): Connection {
    const connection = server.connect(
      {
        send: (frames) => this.#carry(line, "server", () => this.#toClient(line, frames)),
        abort: () => void this.#carry(line, "server", () => this.#drop(line, CloseCode.failed)),
      },
      auth,
    );
    const number = ++this.#count;
    const line: ProxiedSocket = {
      number,
      socket,
      connection,
      silent: false,
      doomed: new Set(),
      delayed: {},
    };
    this.#lines.add(line);
    this.#log?.note(`#${number} opened`);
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

  #drop(line: ProxiedSocket, code: number): void {
    if (!this.#lines.delete(line)) return;
    this.#log?.note(`#${line.number} closed (${code})`);
    line.silent = true;
    line.socket.close(code);
    line.connection.close();
  }

  /** Delivers in order, after the latency, unless the line has gone silent by then. */
  #carry(
    line: ProxiedSocket,
    from: WireFrame["from"],
    deliver: () => Promise<void> | void,
  ): Promise<void> | void {
    const arrive = (): Promise<void> | void => (line.silent ? undefined : deliver());
    if (this.latencyMs === 0 && !line.delayed[from]) return arrive();
    const due = Promise.all([line.delayed[from], this.latencyMs > 0 && sleep(this.latencyMs)]);
    line.delayed[from] = due.then(() => void arrive());
  }

  #toServer(line: ProxiedSocket, sent: string): Promise<void> {
    const text = this.#seeded?.toServer(sent) ?? sent;
    this.#log?.frame(line.number, "client", text);
    const message = classify(parseFrame(text));
    if (message.type === "request" && this.#methodsToLose.includes(message.method)) {
      this.#methodsToLose.splice(this.#methodsToLose.indexOf(message.method), 1);
      line.doomed.add(message.id);
    }
    return line.connection.receive(text);
  }

  #toClient(line: ProxiedSocket, frames: readonly string[]): Promise<void> | void {
    const lost = line.doomed.size === 0 ? -1 : frames.findIndex((text) => isDoomed(text, line));
    const delivered = lost === -1 ? frames : frames.slice(0, lost);
    for (const text of delivered) this.#log?.frame(line.number, "server", text);
    const sent = line.socket.send(delivered.map((text) => this.#seeded?.toClient(text) ?? text));
    if (lost === -1) return sent;
    // A socket never skips a frame: a response is lost because the socket dies before it.
    this.#log?.note(`#${line.number} lost ${frames[lost]}`);
    this.#drop(line, CloseCode.abnormal);
  }
}

function isDoomed(text: string, { doomed }: ProxiedSocket): boolean {
  const message = classify(parseFrame(text));
  return message.type === "response" && doomed.has(message.id);
}
