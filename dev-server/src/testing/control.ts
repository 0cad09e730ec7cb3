import type { ContentBlock, PromptContext, WebSocketLike } from "#protocol";
import { ownChats, type AcpAuth, type AcpServerOptions } from "../acp/index.js";
import type { AskAnswer } from "tantra-acp/client";
import type { Agent, AskResponse, FileOptions, OutgoingFile, Runtime } from "../runtime/index.js";
import type { Logger } from "../support/logger.js";
import type { Recording } from "./recording/format.js";
import { userNamedIn } from "../acp/users.js";
import type { BackendOptions } from "../dev/backend.js";

/** As a method's type, a hook also accepts one that was written for a team's own principal. */
type Hook<Name extends "scope" | "shared" | "policy" | "encodePrompt"> = {
  hook(
    ...args: Parameters<NonNullable<AcpServerOptions[Name]>>
  ): ReturnType<NonNullable<AcpServerOptions[Name]>>;
}["hook"];

/** How a test's server starts. The same in every environment. */
export interface TestServerOptions
  extends Pick<AcpServerOptions, "decodeInput" | "view">, Pick<BackendOptions, "onEvent"> {
  /** These four, `decodeInput` and `view` are those of `AcpServer`. By default all is allowed. */
  scope?: Hook<"scope">;
  shared?: Hook<"shared">;
  policy?: Hook<"policy">;
  encodePrompt?: Hook<"encodePrompt">;
  /**
   * Applies the hooks as `serveAcp` does: each chat gets an `owner`, and `policy` can open no other
   * user's unless it is `shared`. It is on by default if `shared` is given.
   */
  ownChats?: boolean;
  /**
   * Who connects: an id, an auth, or a function of the socket's URL, which throws to refuse. By
   * default it is the user that the URL names, as in `?as=max`, or else the local one.
   */
  user?: string | AcpAuth | ((url: URL) => AcpAuth);
  /** By default the demo. */
  scenario?: Agent;
  /** In place of the scenario's own. */
  models?: readonly string[];
  /** Whether to offer the extensions, which the Python server lacks. */
  extensions?: boolean;
  /** The entries in each page of history. A small number lets a short session page. */
  pageEntries?: number;
  /** The limits of uploads, as a Runtime takes them. */
  files?: FileOptions;
  /** Makes ids and timestamps the same on every run. */
  seed?: number | string;
  /** The pause after each word, in ms. By default none. */
  pace?: number;
  /** How long `reached`, `seed`, `answer` and `passDeadline` wait. By default 4 s, and 15 s in Playwright. */
  gateTimeoutMs?: number;
  /** By default the console. */
  logger?: Logger;
}

/** A session's history, which the current scenario makes by running. */
export interface SeedOptions {
  title?: string;
  /** Whose session it is, for `scope`. By default that of the user who is signed in. */
  user?: AcpAuth;
  /** Each runs to its end, subagents included, before the next is sent. */
  prompts?: readonly (string | SeedPrompt)[];
  /**
   * For the asks, in order: what `ask.respond` would take, or null to decline.
   * An ask of the last prompt that gets none is left pending.
   */
  answers?: readonly (AskAnswer | null)[];
  /** Leaves the last prompt held at this gate. Seeding passes through all others. */
  holdAt?: string;
}

export interface SeedPrompt {
  text: string;
  files?: readonly OutgoingFile[];
  context?: PromptContext;
}

export interface ReceivedPrompt {
  sessionId: string;
  commandId: string;
  text: string;
  /** Only if it had any. A scenario reads their bytes with `t.readFile`. */
  files?: ContentBlock[];
  context?: PromptContext;
}

export interface ReceivedAnswer {
  /** The session that asked, which may be a child. */
  sessionId: string;
  askId: string;
  response: AskResponse;
}

/** One message that crossed the wire. */
export interface WireFrame {
  /** Counts connections from 1. */
  connection: number;
  from: "client" | "server";
  /** The parsed JSON; the raw text if it is not JSON. */
  message: unknown;
}

/**
 * Scripts a test's server, reads what it saw, and breaks it. It is an object in the test's own
 * process, so no page can reach it. A `sessionId` that is left out means the newest session.
 *
 * @example
 * await acp.use(release);
 * await acp.reached("built");
 * await acp.dropSockets();
 * await acp.release("built");
 */
export interface AcpControl {
  /** Later turns run this scenario. */
  use(scenario: Agent): Promise<void>;
  /** Waits until a turn is at `t.gate(name)`. If none comes, it says what the scenario waits on. */
  reached(gate: string): Promise<void>;
  /** Lets go of the turns that the gate holds or, if there are none, of the next to arrive. */
  release(gate: string): Promise<void>;
  /** Makes a session with history, and returns its id. */
  seed(history?: SeedOptions): Promise<string>;
  /**
   * Answers the oldest pending ask from the backend, as `runtime.answerAsk` does. It waits for one
   * as `reached` does for a gate. False if another answer came first.
   */
  answer(answer: AskAnswer, options?: { by?: string }): Promise<boolean>;
  /**
   * Moves the server's clock to the next deadline of a pending ask, which so expires. It waits for
   * such an ask as `reached` does for a gate.
   */
  passDeadline(): Promise<void>;

  /** The prompts that were accepted, in order. Neither a retry nor seeding counts. */
  prompts(): Promise<ReceivedPrompt[]>;
  /** The answers that were accepted, in order. Seeding does not count. */
  answers(): Promise<ReceivedAnswer[]>;
  /** Every message that was delivered, in order. */
  frames(): Promise<WireFrame[]>;
  /** The frames, the sockets' opening and closing and the faults, as text for a person. */
  wireLog(): Promise<string>;
  /** A session as `replay` takes it. */
  record(sessionId?: string): Promise<Recording>;

  /**
   * From now on sockets connect as this user, as if a cookie had changed, and those of the user
   * before are closed. An id stands for `{ principal: id, submittedBy: id }`. A tab that was given
   * a `user` of its own keeps it.
   */
  signIn(user: string | AcpAuth): Promise<void>;
  /** Closes a user's sockets, and refuses them until `signIn`. By default the one who is signed in. */
  signOut(userId?: string): Promise<void>;
  /** Closes a user's sockets with 1008, as `server.disconnect` does. They may connect again. */
  disconnect(userId: string): Promise<void>;

  /**
   * Closes the open sockets. The default code, 1006, is a cut with no closing handshake. The streams
   * of `useChat` break too, and with 1000 they end as if they were whole.
   */
  dropSockets(code?: number): Promise<void>;
  /** The open sockets carry nothing from now on, and neither end is told. New ones work. */
  goHalfOpen(): Promise<void>;
  /** New sockets fail until `acceptConnections`. The open ones go on. */
  refuseConnections(): Promise<void>;
  /** Ends `refuseConnections`, and honours expired credentials again. */
  acceptConnections(): Promise<void>;
  /** The next such request takes effect, and its socket dies in place of the response. */
  loseResponse(method: string): Promise<void>;
  /** Delays each frame by this much, in each direction. 0 turns it off. */
  addLatency(ms: number): Promise<void>;
  /** Kills the server with no chance to write anything, and starts another on the same store. */
  restart(): Promise<void>;
  /**
   * Closes the open sockets with 1008, and from now on refuses every query string, such as
   * `?token=…`, that has been used so far. A URL with no query has nothing to expire.
   */
  expireCredentials(): Promise<void>;
  /** Takes the session's writer and keeps it, as another tab would. */
  stealWriter(sessionId?: string): Promise<void>;
  /** Deletes the session, as another tab would. */
  deleteSession(sessionId?: string): Promise<void>;
  /** Every read and write of the store fails until `restoreStore`. */
  makeStoreUnavailable(): Promise<void>;
  restoreStore(): Promise<void>;
}

/** The real server in this process, with no port. */
export interface TestServer extends AcpControl {
  /** For a client or a store: sockets that need no network and no timer. */
  readonly webSocketFactory: (url?: string) => WebSocketLike;
  /** For the transport of `useChat`: it answers as `/api/chat` does, whatever the address. */
  readonly fetch: typeof fetch;
  /** For what only a host can do, such as `post`. A restart replaces it. */
  readonly runtime: Runtime;
  close(): Promise<void>;
}

/** What a team's production server is given too, as `startBackend` takes it. */
export function serverOptionsIn(options: TestServerOptions): Omit<BackendOptions, "store"> {
  const { models, extensions, pageEntries, onEvent } = options;
  const { scope, shared, policy, encodePrompt, decodeInput, view } = options;
  const hooks = { scope, shared, policy, encodePrompt, decodeInput, view };
  if (options.ownChats ?? shared) Object.assign(hooks, ownChats(hooks));
  return { models, extensions, pageEntries, onEvent, hooks };
}

/** Who is on a socket to `url`. It throws if the team's `user` function refuses them. */
export function userAt({ user = userNamedIn }: TestServerOptions, url = ""): AcpAuth {
  if (typeof user === "string") return { principal: user, submittedBy: user };
  return typeof user === "function" ? user(new URL(url, "ws://test")) : user;
}
