import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { AcpAuth, Connection } from "../acp/index.js";
import { userIdOf } from "../acp/users.js";
import { Budget, type Account } from "../support/budget.js";
import { deferred, type Deferred } from "../support/timing.js";
import { abortCode, CloseCode, type SocketServer, type SocketTransport } from "./socket.js";
import { InFlight } from "./in-flight.js";
import { textFrames } from "./text-frames.js";

const SEND_DEADLINE_MS = 10_000;
/** How long a peer has to acknowledge a close before the socket is cut. */
const CLOSE_DEADLINE_MS = 10_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const MI = 1024 * 1024;

// The two budgets are shared by all sockets of the process, because the heap is.
/** The frames that are being handled. A parsed frame can take twenty times its size. */
const received = new Budget({ free: MI / 16, perUser: 2 * MI, total: 4 * MI });
/** The bytes that clients have yet to take. A stream holds as much again, or more, until they do. */
const unsent = new Budget({ free: MI, perUser: 32 * MI, total: 64 * MI });
/** Sockets that are sent the same bytes hold one copy between them, which the first is charged for. */
const charged = new WeakSet<Buffer>();

type Timer = ReturnType<typeof setTimeout>;

/** One accepted socket: its flow control, its deadlines, and its end. */
export class WebSocketLink<Principal> implements SocketTransport {
  readonly closed: Promise<void>;
  readonly authenticate: (() => Promise<AcpAuth>) | undefined;
  readonly #socket: WebSocket;
  readonly #stream: Duplex;
  readonly #connection: Connection;
  readonly #timers = new Set<Timer>();
  /** The sends that the kernel has not taken yet. */
  readonly #backlog = new Set<Deferred<void>>();
  readonly #inFlight = new InFlight();
  /** The frames that wait for room, still as bytes, which are not on the heap. */
  readonly #unread: Buffer[] = [];
  readonly #received: Account;
  readonly #unsent: Account;
  #answeredPing = true;
  #closing = false;

  constructor(
    socket: WebSocket,
    stream: Duplex,
    server: SocketServer<Principal>,
    auth: AcpAuth<Principal>,
    bind: () => Promise<AcpAuth<Principal>>,
  ) {
    // Credentials with an end may be a ticket that is good only once.
    if (!auth.expiresAt) this.authenticate = bind;
    this.#socket = socket;
    this.#stream = stream;
    this.#received = received.open(userIdOf(auth));
    this.#unsent = unsent.open(userIdOf(auth));
    this.#connection = server.connect(this, auth);
    this.closed = new Promise((resolve) => {
      socket.once("close", () => {
        this.#unwind();
        for (const timer of this.#timers) clearTimeout(timer);
        resolve();
      });
    });
    // ws has already begun to close, with the code that fits: 1009 for a frame over the limit.
    socket.on("error", () => this.#unwind());
    socket.on("pong", () => (this.#answeredPing = true));
    socket.on("message", (data: Buffer, isBinary) => {
      if (isBinary || this.#closing) return;
      this.#unread.push(data);
      this.#read();
    });
    if (auth.expiresAt) this.#expireAt(auth.expiresAt);
  }

  send(frames: readonly string[]): Promise<void> | void {
    // No message may follow a close frame, and ws answers the client's by itself.
    if (this.#closing || this.#socket.readyState !== this.#socket.OPEN) return;
    // Without compression ws queues nothing, so its pings and closes stay in order with this.
    const bytes = textFrames(frames);
    if (!charged.has(bytes) && !this.#unsent.fits(bytes.length))
      return this.close(CloseCode.stalled);
    this.#stream.write(bytes);
    if (this.#stream.writableLength > 0) return this.#drained(bytes);
  }

  abort(reason?: "denied"): void {
    this.close(abortCode(reason));
  }

  close(code: number): void {
    if (this.#closing) return;
    this.#unwind();
    if (code === CloseCode.abnormal) this.#socket.terminate();
    else this.#socket.close(code);
  }

  /** Cuts a socket that has ignored the previous ping, so that a dead client frees its writer. */
  probe(): void {
    if (!this.#answeredPing && !this.#socket.isPaused) return this.close(CloseCode.abnormal);
    this.#answeredPing = false;
    if (!this.#closing) this.#socket.ping();
  }

  #read(): void {
    while (this.#unread[0] && this.#received.fits(this.#unread[0].length))
      void this.#receive(this.#unread.shift()!.toString());
    if (this.#unread.length > 0) this.#received.onRoom(() => this.#read());
    this.#regulate();
  }

  async #receive(frame: string): Promise<void> {
    this.#received.add(frame.length);
    await this.#inFlight.add(frame, this.#connection.receive(frame));
    this.#received.add(-frame.length);
    this.#read();
  }

  #drained(bytes: Buffer): Promise<void> {
    const cost = charged.has(bytes) ? 0 : bytes.length;
    charged.add(bytes);
    this.#unsent.add(cost);
    const drained = deferred();
    const deadline = this.#after(SEND_DEADLINE_MS, () => this.close(CloseCode.stalled));
    this.#backlog.add(drained);
    this.#regulate();
    this.#stream.write("", () => {
      clearTimeout(deadline);
      this.#timers.delete(deadline);
      this.#backlog.delete(drained);
      if (cost > 0) charged.delete(bytes);
      this.#unsent.add(-cost);
      this.#regulate();
      drained.resolve();
    });
    return drained.promise;
  }

  /** A client that does not read its responses cannot make us produce more of them. */
  #regulate(): void {
    const waits = this.#backlog.size > 0 || this.#unread.length > 0 || this.#inFlight.full;
    const busy = waits && !this.#closing;
    if (busy === this.#socket.isPaused) return;
    if (busy) return this.#socket.pause();
    // A pong may be waiting behind what was not read.
    this.#answeredPing = true;
    this.#socket.resume();
  }

  #unwind(): void {
    if (this.#closing) return;
    this.#closing = true;
    this.#connection.close();
    this.#unread.length = 0;
    this.#unsent.close();
    for (const drained of this.#backlog) drained.resolve();
    this.#regulate();
    this.#after(CLOSE_DEADLINE_MS, () => this.#socket.terminate());
  }

  #expireAt(time: Date): void {
    const remaining = time.getTime() - Date.now();
    if (remaining <= 0) this.close(CloseCode.denied);
    else this.#after(Math.min(remaining, LONGEST_TIMER_MS), () => this.#expireAt(time));
  }

  #after(ms: number, action: () => void): Timer {
    const timer = setTimeout(action, ms);
    this.#timers.add(timer);
    return timer;
  }
}
