import { classify, type RequestId } from "#rpc";
import type { AcpAuth, AcpServer, Connection } from "../acp/index.js";
import { sleep } from "../support/timing.js";
import { abortCode, CloseCode, type SocketTransport } from "../transports/socket.js";
import type { WireFrame } from "./control.js";
import type { FaultPoint, OptInFault } from "./fault-run/protocol.js";
import { currentProbe } from "./fault-run/test-probe.js";
import type { Seeded } from "./seeded.js";
import { parseFrame, type WireLog } from "./wire-log.js";

interface ProxiedClient {
  /** None for the socket behind a request of `useChat`, which is logged and struck as HTTP. */
  number: number | undefined;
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
  readonly #inflict: ((fault: OptInFault) => void) | undefined;
  readonly #clients = new Set<ProxiedClient>();
  readonly #methodsToLose: string[] = [];
  #count = 0;
  #numbered = 0;

  /** With `inflict`, it also takes part in a run of `tantra-acp faults`. */
  constructor(
    log: WireLog | undefined,
    seeded: Seeded | undefined,
    inflict?: (fault: OptInFault) => void,
  ) {
    this.#inflict = inflict;
    this.#log = log;
    this.#seeded = seeded;
  }

  get sockets(): { ever: number; working: number } {
    return {
      ever: this.#count,
      working: [...this.#clients].filter(({ silent }) => !silent).length,
    };
  }

  connect(
    server: AcpServer,
    socket: SocketTransport,
    auth: AcpAuth,
    behindHttp = false,
  ): Connection {
    const connection = server.connect(
      {
        send: (frames) => this.#carry(client, "server", () => this.#toClient(client, frames)),
        abort: (reason) =>
          void this.#carry(client, "server", () => this.#drop(client, abortCode(reason))),
      },
      auth,
    );
    this.#count++;
    const number = behindHttp ? undefined : ++this.#numbered;
    const client: ProxiedClient = {
      number,
      socket,
      connection,
      silent: false,
      doomed: new Set(),
      delayed: {},
    };
    this.#clients.add(client);
    this.#note(client, "opened");
    if (number) currentProbe()?.socketOpened();
    return {
      receive: async (frame) => this.#carry(client, "client", () => this.#toServer(client, frame)),
      // On a half-open socket the server never hears that the client has gone.
      close: () => void this.#carry(client, "client", () => this.#drop(client, CloseCode.normal)),
    };
  }

  dropAll(code: number): void {
    for (const client of this.#clients) this.#drop(client, code);
  }

  silenceAll(): void {
    for (const client of this.#clients) client.silent = true;
  }

  loseResponseTo(method: string): void {
    this.#methodsToLose.push(method);
  }

  #drop(client: ProxiedClient, code: number): void {
    if (!this.#clients.delete(client)) return;
    this.#note(client, `closed (${code})`);
    client.silent = true;
    client.socket.close(code);
    client.connection.close();
  }

  /** Delivers in order, after the latency, unless the socket has gone silent by then. */
  #carry(
    client: ProxiedClient,
    from: WireFrame["from"],
    deliver: () => Promise<void> | void,
  ): Promise<void> | void {
    const arrive = (): Promise<void> | void => (client.silent ? undefined : deliver());
    if (this.latencyMs === 0 && !client.delayed[from]) return arrive();
    const due = Promise.all([client.delayed[from], this.latencyMs > 0 && sleep(this.latencyMs)]);
    client.delayed[from] = due.then(() => void arrive());
  }

  async #toServer(client: ProxiedClient, sent: string): Promise<void> {
    const text = this.#seeded?.toServer(sent) ?? sent;
    const fault = this.#plannedAt(client, "client", text);
    if (fault?.frame === "lost") return this.#lose(client, text, fault);
    if (client.number) this.#log?.frame(client.number, "client", text);
    const message = classify(parseFrame(text));
    if (message.type === "request" && this.#methodsToLose.includes(message.method)) {
      this.#methodsToLose.splice(this.#methodsToLose.indexOf(message.method), 1);
      client.doomed.add(message.id);
    }
    // The server gets to act on the frame, and the client hears nothing of that.
    if (fault) client.silent = true;
    await client.connection.receive(text);
    if (fault) this.#strike(client, fault);
  }

  #toClient(client: ProxiedClient, frames: readonly string[]): Promise<void> | void {
    let fault: FaultPoint | undefined;
    const at = frames.findIndex(
      (text) => (fault = this.#plannedAt(client, "server", text)) ?? isDoomed(text, client),
    );
    if (at === -1) return this.#deliver(client, frames);
    // A socket never skips a frame: one is lost because the socket dies before it.
    void this.#deliver(client, frames.slice(0, at));
    if (fault?.frame !== "delivered") return this.#lose(client, frames[at]!, fault);
    // Another tab's taking the writer is the one fault that leaves the socket open.
    void this.#deliver(
      client,
      frames.slice(at, fault.optIn === "stolen-writer" ? undefined : at + 1),
    );
    this.#strike(client, fault);
  }

  #deliver(client: ProxiedClient, frames: readonly string[]): Promise<void> | void {
    for (const text of frames) if (client.number) this.#log?.frame(client.number, "server", text);
    return client.socket.send(frames.map((text) => this.#seeded?.toClient(text) ?? text));
  }

  #plannedAt(
    { number }: ProxiedClient,
    from: WireFrame["from"],
    text: string,
  ): FaultPoint | undefined {
    if (!number || !this.#inflict) return undefined;
    return currentProbe()?.inspect({ connection: number, from, message: parseFrame(text) });
  }

  #note({ number }: ProxiedClient, text: string): void {
    if (number) this.#log?.note(`#${number} ${text}`);
  }

  #lose(client: ProxiedClient, text: string, fault: FaultPoint | undefined): void {
    this.#note(client, `lost ${text}`);
    this.#strike(client, fault);
  }

  #strike(client: ProxiedClient, fault: FaultPoint | undefined): void {
    if (fault) this.#log?.note(`FAULT: ${fault.title}`);
    if (fault?.optIn) this.#inflict?.(fault.optIn);
    else this.#drop(client, CloseCode.abnormal);
  }
}

function isDoomed(text: string, { doomed }: ProxiedClient): boolean {
  if (doomed.size === 0) return false;
  const message = classify(parseFrame(text));
  return message.type === "response" && doomed.has(message.id);
}

/** Decides which new sockets get in. A socket's credentials are its URL's query string. */
export class SocketAdmission {
  readonly #used = new Set<string>();
  #expired = new Set<string>();
  #shut = false;

  /** Why a socket to `url` is turned away, if it is. */
  objection(url: string): string | undefined {
    if (this.#shut) return "connections are refused";
    const [credentials] = /\?.+/.exec(url) ?? [];
    if (credentials === undefined) return undefined;
    this.#used.add(credentials);
    return this.#expired.has(credentials) ? "its credentials have expired" : undefined;
  }

  shut(): void {
    this.#shut = true;
  }

  expire(): void {
    this.#expired = new Set(this.#used);
  }

  open(): void {
    this.#shut = false;
    this.#expired.clear();
  }
}
