import type { ResumeResult, SessionUpdate, WebSocketLike } from "#protocol";
import type { TantraAcpError } from "./errors.js";
import type { AgentRequest } from "./transcript/types.js";

/** The client's waits and deadlines, in milliseconds. */
export interface Timing {
  /** The longest first wait before a redial. It doubles with each failure. Default 1 s. */
  reconnectBaseMs: number;
  /** The longest wait before a redial. Default 30 s. */
  reconnectCapMs: number;
  /** A connection that ends sooner than this counts as a failed dial. Default 10 s. */
  reconnectStableMs: number;
  /** The time to get a URL, open the socket and finish `initialize`. Default 10 s. */
  dialTimeoutMs: number;
  /** After this long without a frame, the client asks for a sign of life. Default 15 s. */
  probeIntervalMs: number;
  /** How long it waits for that sign before it redials. Default 10 s. */
  probeTimeoutMs: number;
}

/** `connecting` covers the waits between dials too. `failed` lasts until you connect again. */
export type ConnectionStatus = "closed" | "connecting" | "open" | "failed";

/** Where this client stands in one open session. */
export interface SessionStatus {
  writer: boolean;
  /** That of the last update that `onUpdate` finished with. */
  cursor: string | null;
  /** Prompts are held until this client is the writer again. */
  paused: boolean;
}

/** A plain ACP agent's demand that its user sign in. What it has refused goes on afterwards. */
export interface SignIn {
  /** In the agent's words. */
  message: string;
  methods: readonly { methodId: string; name: string; description: string | null }[];
  /** Resolves once signed in. If the agent refuses it rejects, and can be called again. */
  start(this: void, methodId: string): Promise<void>;
}

/** An immutable snapshot of a client. */
export interface ClientState {
  connection: ConnectionStatus;
  sessions: Readonly<Record<string, SessionStatus>>;
  /** Whether the server that was last reached confirmed the extensions. */
  extensions: boolean;
  /** The server has another version of the extensions, so they are off. Reloading may cure it. */
  versionMismatch: boolean;
  /** Which redial this is, from 1. It is 0 during the first dial, and unless `connecting`. */
  attempt: number;
  /** When the next dial starts, as `Date.now()` counts, while the client waits for it. */
  nextRetryAt: number | null;
  /** Why the client is redialling, or has failed. */
  error: TantraAcpError | null;
  signIn?: SignIn;
}

/** How a `TantraAcpClient` connects, and whom it tells. */
export interface ClientOptions {
  /** A function is called for every dial, so it can fetch a fresh ticket. */
  url: string | (() => string | Promise<string>);
  /** Sent with each new and resumed session. Default `/`. */
  cwd?: string;
  /** Lets the server recognise this client's own dead socket. Default: random. */
  clientId?: string;
  /** Default: the global `WebSocket`, which Node has from version 22. */
  webSocketFactory?: (url: string) => WebSocketLike;
  timing?: Partial<Timing>;
  /**
   * Also accepts an ACP v2 agent that lacks the tantra profile. Each reconnect then replays its
   * sessions from their start, so this needs `onReset`.
   */
  acceptPlain?: boolean;
  /**
   * Gets each update once, in order. A returned promise holds back every later frame, so never
   * await a call of the client here. If it throws, the client fails and keeps its cursors.
   */
  onUpdate?: (sessionId: string, update: SessionUpdate) => unknown;
  /** Gets each question. It is not awaited: call `respond` whenever the user has answered. */
  onRequest?: (request: AgentRequest) => unknown;
  /** Gets each change of `client.state`. Cursors that move in one burst make one call. */
  onState?: (state: ClientState) => void;
  /** Gets the failures that no call of yours is waiting for. */
  onError?: (error: TantraAcpError) => void;
  /**
   * Recovers from a cursor that the server rejects: drop what you hold of the session, and it
   * replays from its start. Without this handler, the resume fails.
   */
  onReset?: (sessionId: string) => void;
  /** Called between a session's replay and its live updates, after a reconnect too. */
  onResumed?: (sessionId: string, result: ResumeResult) => void;
}
