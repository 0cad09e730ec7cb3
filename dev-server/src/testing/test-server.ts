import type { WebSocketLike } from "#protocol";
import { isAuth, type AcpAuth, type Connection } from "../acp/index.js";
import { METHODS } from "../acp/methods/index.js";
import { userIdOf, userIdsOf } from "../acp/users.js";
import type { Store } from "../journal/store.js";
import type { Agent, AskAnswer, Runtime } from "../runtime/index.js";
import { messageOf } from "../support/logger.js";
import { MemorySocket } from "../transports/memory.js";
import { CloseCode, type SocketTransport } from "../transports/socket.js";
import { ChatProxy } from "./chat-proxy.js";
import {
  serverOptionsIn,
  userAt,
  type ReceivedAnswer,
  type ReceivedPrompt,
  type SeedOptions,
  type WireFrame,
  type TestServer,
  type TestServerOptions,
} from "./control.js";
import { SocketAdmission, FaultProxy } from "./fault-proxy.js";
import type { OptInFault } from "./fault-run/protocol.js";
import { currentProbe } from "./fault-run/test-probe.js";
import type { Recording } from "./recording/format.js";
import { newestSessionId, record } from "./recording/record.js";
import { ScenarioRunner } from "./scenario-runner.js";
import { Seeded } from "./seeded.js";
import { WireLog } from "./wire-log.js";

const REQUIRED = ["MessageChannel", "structuredClone", "TextEncoder"];

export type { TestServer, TestServerOptions };

/** Clients send a cancel as a notification. */
const REQUESTS = [...METHODS.extended.keys()].filter((method) => method !== "session/cancel");

/**
 * Starts the real server in memory, with a script and faults on demand.
 *
 * @example
 * const acp = await createTestServer({ scenario });
 * const store = createAcpStore({ url: "ws://test/acp", webSocketFactory: acp.webSocketFactory });
 */
export async function createTestServer(options: TestServerOptions = {}): Promise<TestServer> {
  const server = new InProcessServer(options);
  await server.ready();
  return server;
}

/** A `TestServer`, and the members beyond it that the environments are built on. */
export class InProcessServer implements TestServer {
  /** Wraps the calls that take time, for an environment that must know of them. */
  waiting: <T>(work: Promise<T>) => Promise<T> = (work) => work;
  readonly seedValue: TestServerOptions["seed"];
  readonly #options: TestServerOptions;
  readonly #log = new WireLog();
  readonly #admission = new SocketAdmission();
  readonly #proxy: FaultProxy;
  readonly #runner: ScenarioRunner;
  readonly #signedOut = new Set<string>();
  #user: TestServerOptions["user"];
  #requests = 0;

  constructor(options: TestServerOptions, store?: Store) {
    requireGlobals();
    if (options.scenario !== undefined) checkScenario(options.scenario);
    this.#options = options;
    this.#user = options.user;
    this.seedValue = options.seed;
    const seeded = options.seed === undefined ? undefined : new Seeded(options.seed);
    this.#proxy = new FaultProxy(this.#log, seeded, (fault) => void this.#inflict(fault));
    this.#runner = new ScenarioRunner(options, seeded, () => this.#proxy.sockets, store);
  }

  async ready(): Promise<Runtime> {
    return (await this.#runner.process.running()).runtime;
  }

  get runtime(): Runtime {
    const { backend } = this.#runner.process;
    if (!backend) throw new Error("The test server is starting, restarting or closed");
    return backend.runtime;
  }

  readonly webSocketFactory = (url?: string): WebSocketLike =>
    new MemorySocket((socket) => this.accept(socket, url));

  readonly fetch: typeof fetch = async (input, init) =>
    this.answerChat(
      new Request(typeof input === "string" ? new URL(input, "http://test") : input, init),
    );

  /** Serves a request of `useChat`. It rejects if the network would have failed. */
  answerChat(request: Request, user?: TestServerOptions["user"]): Promise<Response> {
    const number = ++this.#requests;
    return new ChatProxy(
      (socket) => this.accept(socket, request.url, user, true),
      (line) => this.#log.note(`HTTP ${number} ${line}`),
      currentProbe(),
    ).answer(request);
  }

  /**
   * Who a socket to `url` gets in as. "denied" refuses the user, and nothing is an outage.
   * `user` stands in for the one who is signed in.
   */
  admit(url = "", user = this.#user): AcpAuth | "denied" | undefined {
    const objection = this.#runner.process.backend
      ? this.#admission.objection(url)
      : "the server is down";
    try {
      if (objection) throw new Error(objection);
      const auth = userAt({ user }, url);
      if (userIdsOf(auth).some((id) => this.#signedOut.has(id)))
        throw new Error("its user has signed out");
      return auth;
    } catch (error) {
      this.#log.note(`A socket was turned away: ${messageOf(error)}`);
      return objection ? undefined : "denied";
    }
  }

  /** Serves a socket of any kind, or returns nothing to refuse it. */
  accept(
    socket: SocketTransport,
    url?: string,
    user?: TestServerOptions["user"],
    behindHttp?: boolean,
  ): Connection | undefined {
    const { backend } = this.#runner.process;
    const auth = this.admit(url, user);
    if (auth !== "denied")
      return auth && backend && this.#proxy.connect(backend.server, socket, auth, behindHttp);
    socket.close(CloseCode.denied);
    return undefined;
  }

  async signIn(user: string | AcpAuth): Promise<void> {
    const auth = typeof user === "string" ? userAt({ user }) : user;
    const userId = isAuth(auth) ? userIdOf(auth) : undefined;
    if (!userId) throw new TypeError("signIn takes a user's id, or an auth that names a user");
    const before = this.#signedInId;
    this.#log.note(`acp.signIn(${JSON.stringify(userId)})`);
    this.#user = auth;
    for (const id of userIdsOf(auth)) this.#signedOut.delete(id);
    if (before !== undefined && before !== userId) await this.#disconnect(before);
  }

  async signOut(userId = this.#user && this.#signedInId): Promise<void> {
    if (userId === undefined)
      throw new Error("Nobody is signed in: call acp.signIn first, or name the user to sign out");
    this.#noteFault("signOut", userId);
    this.#signedOut.add(userId);
    await this.#disconnect(userId);
  }

  async disconnect(userId: string): Promise<void> {
    this.#noteFault("disconnect", userId);
    await this.#disconnect(userId);
  }

  /** Undefined if each socket's URL says who it is. */
  get #signedInId(): string | undefined {
    return typeof this.#user === "function" ? undefined : userIdOf(userAt({ user: this.#user }));
  }

  async #disconnect(userId: string): Promise<void> {
    await (await this.#runner.process.running()).server.disconnect(userId);
  }

  async use(scenario: Agent): Promise<void> {
    checkScenario(scenario);
    await this.#runner.process.use(scenario);
  }

  reached(gate: string): Promise<void> {
    return this.waiting(this.#runner.reached(gate));
  }

  async release(gate: string): Promise<void> {
    this.#log.note(`acp.release(${JSON.stringify(gate)})`);
    this.#runner.gates.release(gate);
  }

  async seed(history: SeedOptions = {}): Promise<string> {
    const user = history.user ?? userAt({ user: this.#user });
    const scope = (await serverOptionsIn(this.#options).hooks?.scope?.(user, {})) ?? {};
    return this.waiting(this.#runner.seed(history, { scope, submittedBy: user.submittedBy }));
  }

  answer(answer: AskAnswer, { by }: { by?: string } = {}): Promise<boolean> {
    this.#log.note(`acp.answer(${JSON.stringify(answer)})`);
    return this.waiting(this.#runner.answer(answer, by));
  }

  passDeadline(): Promise<void> {
    this.#log.note("acp.passDeadline()");
    return this.waiting(this.#runner.passDeadline());
  }

  async prompts(): Promise<ReceivedPrompt[]> {
    return structuredClone(this.#runner.prompts);
  }

  async answers(): Promise<ReceivedAnswer[]> {
    return structuredClone(this.#runner.answers);
  }

  async frames(): Promise<WireFrame[]> {
    return this.#log.frames();
  }

  async wireLog(): Promise<string> {
    return this.#log.toString();
  }

  record(sessionId?: string): Promise<Recording> {
    return record(this.#runner.process.store, sessionId);
  }

  async dropSockets(code: number = CloseCode.abnormal): Promise<void> {
    const defined = code >= 1000 && code <= 1014 && code !== 1004 && code !== 1005;
    if (!Number.isInteger(code) || !(defined || (code >= 3000 && code <= 4999)))
      throw new RangeError(`${code} is no close code: use 1000-1003, 1006-1014 or 3000-4999`);
    this.#noteFault("dropSockets", code);
    this.#proxy.dropAll(code);
  }

  async goHalfOpen(): Promise<void> {
    this.#noteFault("goHalfOpen");
    this.#proxy.silenceAll();
  }

  async refuseConnections(): Promise<void> {
    this.#noteFault("refuseConnections");
    this.#admission.shut();
  }

  async acceptConnections(): Promise<void> {
    this.#noteFault("acceptConnections");
    this.#admission.open();
  }

  async loseResponse(method: string): Promise<void> {
    if (!REQUESTS.includes(method))
      throw new RangeError(`${method} gets no response. These do: ${REQUESTS.join(", ")}`);
    this.#noteFault("loseResponse", method);
    this.#proxy.loseResponseTo(method);
  }

  async addLatency(ms: number): Promise<void> {
    if (!Number.isFinite(ms) || ms < 0)
      throw new RangeError(`addLatency takes 0 or more milliseconds, not ${ms}`);
    this.#noteFault("addLatency", ms);
    this.#proxy.latencyMs = ms;
  }

  async restart(): Promise<void> {
    this.#noteFault("restart");
    await this.#runner.process.restart(() => this.#proxy.dropAll(CloseCode.abnormal));
  }

  async expireCredentials(): Promise<void> {
    this.#noteFault("expireCredentials");
    this.#admission.expire();
    this.#proxy.dropAll(CloseCode.denied);
  }

  async stealWriter(sessionId?: string): Promise<void> {
    const id = sessionId ?? (await newestSessionId(this.#runner.process.store));
    this.#noteFault("stealWriter", id);
    await (await this.ready()).claimWriter(id);
  }

  async deleteSession(sessionId?: string): Promise<void> {
    const id = sessionId ?? (await newestSessionId(this.#runner.process.store));
    this.#noteFault("deleteSession", id);
    await (await this.ready()).delete(id);
  }

  async makeStoreUnavailable(): Promise<void> {
    this.#noteFault("makeStoreUnavailable");
    this.#runner.process.storeDown = true;
  }

  async restoreStore(): Promise<void> {
    this.#noteFault("restoreStore");
    this.#runner.process.storeDown = false;
  }

  close(): Promise<void> {
    return this.#runner.process.close(() => this.#proxy.dropAll(CloseCode.abnormal));
  }

  #noteFault(call: string, argument?: string | number): void {
    const line = `acp.${call}(${JSON.stringify(argument) ?? ""})`;
    this.#log.note(line);
    currentProbe()?.output.observe({ type: "own_fault", call: line });
  }

  #inflict(fault: OptInFault): Promise<void> {
    if (fault === "restart") return this.restart();
    return fault === "stolen-writer" ? this.stealWriter() : this.expireCredentials();
  }
}

/** The whole of a server that a user hands back to us. */
export function inProcessServerOf(server: TestServer): InProcessServer {
  if (server instanceof InProcessServer) return server;
  throw new TypeError("Expected the server that `await createTestServer()` gives");
}

function checkScenario(scenario: Partial<Agent> | null | undefined): void {
  if (typeof scenario?.run === "function") return;
  throw new TypeError("Expected a scenario: scenario(async (t) => { … }), or replay(recording)");
}

/** Without this check, a missing global would show only as an internal error of the server. */
function requireGlobals(): void {
  const missing = REQUIRED.filter((name) => !(name in globalThis));
  if (missing.length === 0) return;
  throw new Error(
    `The test server needs ${missing.join(", ")}, which this environment lacks. Under Jest, wrap the config in withAcp from tantra-acp/jest.`,
  );
}
