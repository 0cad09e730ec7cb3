import { notConnected, TantraAcpError } from "../errors.js";
import type { ClientOptions, ClientState, ConnectionStatus, Timing } from "../options.js";
import { Chain } from "./chain.js";
import { setDeadline } from "./heartbeat.js";
import { Dialect } from "./dialect.js";
import { initializeParams, negotiate, rethrowRefusal, userKeyIn } from "./handshake.js";
import type { InitializeResult } from "./handshake.js";
import { Peer, type PeerHandlers } from "./peer.js";

export type Timer = ReturnType<typeof setTimeout>;

/** Each phase owns its socket and its timer, and leaving the phase ends them. */
type Link = (
  | { phase: "closed" }
  | { phase: "dialing"; cancel: () => void }
  | { phase: "resuming"; peer: Peer }
  | { phase: "open"; peer: Peer; since: number }
  | { phase: "waiting"; cancel: () => void; until: number }
  | { phase: "failed"; error: TantraAcpError }
) & { peer?: Peer; cancel?: () => void; error?: TantraAcpError };

export interface ConnectionOptions extends Pick<
  ClientOptions,
  "url" | "webSocketFactory" | "timing" | "acceptPlain"
> {
  /** Asked at each dial, and always the same. */
  clientId(): string;
  /** Goes on dialling after it has `failed`, and lets no one session fail a dial. */
  persistent?: boolean;
  /** Hears whom each handshake names, before anything else is sent. It may disconnect. */
  greeted?(userKey: string): void;
}

export interface ConnectionHandlers extends PeerHandlers {
  /** The connection is open once this resolves. If it rejects, the dial has failed. */
  restore(peer: Peer): Promise<void>;
  /** Brings the sessions in line with a new phase, before any handler of the app hears of it. */
  entered(lostSocket: boolean): void;
}

const DEFAULT_TIMING: Timing = {
  reconnectBaseMs: 1_000,
  reconnectCapMs: 30_000,
  reconnectStableMs: 10_000,
  dialTimeoutMs: 10_000,
  // Under the 30 s after which common proxies drop an idle socket.
  probeIntervalMs: 15_000,
  probeTimeoutMs: 10_000,
};
const MAX_FAILED_DIALS = 10;
/** Another dial would meet the same. */
const FATAL = ["profile_unsupported", "handler_failed", "unauthorized"];

/** Keeps one socket open: dials, backs off, and says when ten dials in a row have failed. */
export class Connection {
  readonly #options: ConnectionOptions;
  readonly #handlers: ConnectionHandlers;
  readonly #timing: Timing;
  /**
   * One for all sockets. A handler that outlives its socket then holds back the next handshake,
   * so the cursor that we resume from includes its update.
   */
  readonly #chain = new Chain();
  #link: Link = { phase: "closed" };
  #dialect = new Dialect();
  #failures = 0;
  #redials = 0;
  #progressed = false;
  /** Whom the first handshake named. All that waits to be sent is theirs. */
  #userKey: string | undefined;
  /** Set while a persistent connection dials on after its tenth failure, or a refusal. */
  #exhausted: TantraAcpError | undefined;
  #connecting: { resolve(): void; reject(error: Error): void }[] = [];

  constructor(options: ConnectionOptions, handlers: ConnectionHandlers) {
    this.#options = options;
    this.#handlers = handlers;
    const chosen = Object.entries(options.timing ?? {}).filter(([, ms]) => ms !== undefined);
    this.#timing = { ...DEFAULT_TIMING, ...Object.fromEntries(chosen) };
  }

  get status(): ConnectionStatus {
    const { phase } = this.#link;
    if (phase === "open" || phase === "closed" || phase === "failed") return phase;
    return this.#exhausted && phase !== "resuming" ? "failed" : "connecting";
  }

  /** The server has answered, and the open sessions are being resumed. */
  get catchingUp(): boolean {
    return this.#link.phase === "resuming";
  }

  get state(): Omit<ClientState, "sessions"> {
    const link = this.#link;
    return {
      connection: this.status,
      extensions: this.#dialect.extensions,
      versionMismatch: this.#dialect.versionMismatch,
      attempt: this.status === "connecting" ? this.#redials : 0,
      nextRetryAt: link.phase === "waiting" ? link.until : null,
      error: this.#exhausted ?? link.error ?? null,
      ...(this.#dialect.signIn && { signIn: this.#dialect.signIn }),
    };
  }

  /** The dialect of the server that was last reached. */
  get dialect(): Dialect {
    return this.#dialect;
  }

  /** It takes calls from the handshake on, so that `onResumed` can make them. */
  get peer(): Peer | undefined {
    return this.#link.phase === "dialing" ? undefined : this.#link.peer;
  }

  connect(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#startCounting();
      if (this.#link.phase === "open") return resolve();
      this.#connecting.push({ resolve, reject });
      const { phase, error } = this.#link;
      // A user who was refused counts as refused until a dial says otherwise.
      if (phase !== "dialing" && phase !== "resuming")
        void this.#dial(error?.code === "unauthorized" ? error : undefined);
      else this.#handlers.publish();
    });
  }

  disconnect(): void {
    this.#enter({ phase: "closed" });
  }

  retryNow(): void {
    const { phase, error } = this.#link;
    if (this.status === "failed") this.connect().catch(() => {});
    else if (phase === "waiting") void this.#dial(error);
    else this.peer?.heartbeat.probe();
  }

  /** This socket has brought something new, so its end is no failed dial, however soon it comes. */
  noteProgress(): void {
    this.#progressed = this.#dialect.resumesAtCursor;
  }

  /** A handler can still throw after `disconnect()`, which stays in force. */
  fail(error: TantraAcpError): void {
    if (this.#link.phase !== "closed") this.#enter({ phase: "failed", error });
    this.#handlers.report(error);
  }

  async #dial(error?: TantraAcpError): Promise<void> {
    const { url, webSocketFactory } = this.#options;
    // The deadline queues behind an answer that came in time and waits for a slow handler.
    let answered = false;
    const expire = (): void => {
      if (this.#link !== link || answered) return;
      this.#redial(new TantraAcpError("closed", "The dial timed out"));
    };
    const cancel = setDeadline(this.#timing.dialTimeoutMs, () => this.#chain.push(expire));
    let link: Link = { phase: "dialing", cancel, error };
    this.#progressed = false;
    this.#enter(link);
    if (!webSocketFactory && typeof WebSocket === "undefined") {
      const message = "There is no global WebSocket: pass webSocketFactory";
      return this.fail(new TantraAcpError("dial_failed", message));
    }
    try {
      const address = typeof url === "function" ? await url() : url;
      if (this.#link !== link) return;
      const socket = webSocketFactory ? webSocketFactory(address) : new WebSocket(address);
      const lost = (why: TantraAcpError): void => this.#redial(why);
      const peer = (link.peer = new Peer(socket, this.#chain, this.#timing, this.#handlers, lost));
      await peer.opened;
      const hello = initializeParams(this.#options.clientId());
      const result = await peer
        .call<InitializeResult>("initialize", hello, () => (answered = true))
        .catch(rethrowRefusal);
      if (this.#link !== link) return;
      const dialect =
        negotiate(result, this.#options.acceptPlain) ?? (await this.#plainDialect(result, peer));
      if (this.#link !== link) return;
      const userKey = userKeyIn(result);
      this.#options.greeted?.(userKey);
      if (this.#link !== link) return;
      if ((this.#userKey ??= userKey) !== userKey)
        throw new TantraAcpError("unauthorized", "Another user has signed in: make a new client");
      this.#dialect = dialect;
      const restored = this.#handlers.restore(peer);
      link = { phase: "resuming", peer, error } as Link;
      this.#enter(link);
      await restored;
      if (this.#link === link) this.#enter({ phase: "open", peer, since: Date.now() });
    } catch (cause) {
      if (this.#link !== link) return;
      if (cause instanceof TantraAcpError && FATAL.includes(cause.code)) return this.fail(cause);
      this.#redial(
        cause instanceof TantraAcpError
          ? cause
          : new TantraAcpError("closed", `Could not dial: ${String(cause)}`, { cause }),
      );
    }
  }

  /** Loaded on first use, since an app that talks to a tantra server never needs it. */
  async #plainDialect(hello: InitializeResult, peer: Peer): Promise<Dialect> {
    const { PlainDialect } = await import("../plain/dialect.js");
    if (peer.closed) throw notConnected();
    return new PlainDialect(hello, peer, this.#handlers, this.#dialect);
  }

  #redial(error: TantraAcpError): void {
    const { reconnectBaseMs, reconnectCapMs, reconnectStableMs } = this.#timing;
    const link = this.#link;
    const stable = link.phase === "open" && Date.now() - link.since >= reconnectStableMs;
    const { persistent } = this.#options;
    if (stable || this.#progressed) this.#startCounting();
    else if (persistent && error.code === "unauthorized") {
      // It dials on, because the user may sign in in another tab.
      if (this.#exhausted?.code !== error.code) this.#handlers.report(error);
      this.#exhausted = error;
    } else if (++this.#failures >= MAX_FAILED_DIALS) {
      const summary = persistent ? "Still trying after" : "Gave up after";
      const message = `${summary} ${this.#failures} failed dials. ${error.message}`;
      const failure = new TantraAcpError("dial_failed", message, { cause: error });
      if (!persistent) return this.fail(failure);
      if (!this.#exhausted) this.#handlers.report(failure);
      this.#exhausted = failure;
    }
    const ceiling = Math.min(reconnectCapMs, reconnectBaseMs * 2 ** this.#redials++);
    const wait = Math.round((ceiling * (1 + Math.random())) / 2);
    const timer = setTimeout(() => void this.#dial(error), wait);
    const cancel = (): void => clearTimeout(timer);
    this.#enter({ phase: "waiting", cancel, until: Date.now() + wait, error });
  }

  #startCounting(): void {
    this.#failures = this.#redials = 0;
    this.#exhausted = undefined;
  }

  /** The app's code runs only in the last two steps, so it may call the client from there. */
  #enter(link: Link): void {
    const { peer, cancel } = this.#link;
    const lostPeer = peer === link.peer ? undefined : peer;
    this.#link = link;
    cancel?.();
    if (link.phase !== "waiting" && link.phase !== "dialing") this.#exhausted = undefined;
    if (this.status !== "connecting") {
      for (const caller of this.#connecting.splice(0)) {
        if (link.phase === "open") caller.resolve();
        else caller.reject(this.state.error ?? notConnected());
      }
    }
    this.#handlers.entered(lostPeer !== undefined);
    lostPeer?.close();
    this.#handlers.publish();
  }
}
