import type { WebSocketLike } from "#protocol";
import type { Connection } from "../acp/index.js";
import { METHODS } from "../acp/methods/index.js";
import { LOCAL_USER } from "../dev/backend.js";
import type { Store } from "../journal/store.js";
import type { Agent, Runtime } from "../runtime/index.js";
import { MemorySocket } from "../transports/memory.js";
import { CloseCode, type SocketTransport } from "../transports/socket.js";
import type { ReceivedAnswer, ReceivedPrompt, SeedOptions, WireFrame } from "./control.js";
import type { TestServer, TestServerOptions } from "./control.js";
import { SocketAdmission } from "./socket-admission.js";
import type { Recording } from "./recording/format.js";
import { newestSessionId, record } from "./recording/record.js";
import { Seeded } from "./seeded.js";
import { ScenarioRunner } from "./scenario-runner.js";
import { FaultProxy } from "./fault-proxy.js";
import { WireLog } from "./wire-log.js";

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
  const server = new Rig(options);
  await server.ready();
  return server;
}

/** A `TestServer`, and the members beyond it that the environments are built on. */
export class Rig implements TestServer {
  /** Wraps the calls that take time, for an environment that must know of them. */
  waiting: <T>(work: Promise<T>) => Promise<T> = (work) => work;
  readonly seedValue: TestServerOptions["seed"];
  readonly #log = new WireLog();
  readonly #admission = new SocketAdmission();
  readonly #proxy: FaultProxy;
  readonly #runner: ScenarioRunner;

  constructor(options: TestServerOptions, store?: Store) {
    if (options.scenario !== undefined) checkScenario(options.scenario);
    this.seedValue = options.seed;
    const seeded = options.seed === undefined ? undefined : new Seeded(options.seed);
    this.#proxy = new FaultProxy(this.#log, seeded);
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

  /** Whether a socket to `url` would get in. */
  admits(url = ""): boolean {
    const objection = this.#runner.process.backend
      ? this.#admission.objection(url)
      : "the server is down";
    if (objection) this.#log.note(`A socket was turned away: ${objection}`);
    return !objection;
  }

  /** Serves a socket of any kind, or returns nothing to refuse it. */
  accept(socket: SocketTransport, url?: string): Connection | undefined {
    const { backend } = this.#runner.process;
    if (!this.admits(url) || !backend) return undefined;
    return this.#proxy.connect(backend.server, socket, LOCAL_USER);
  }

  async use(scenario: Agent): Promise<void> {
    checkScenario(scenario);
    await this.#runner.process.use(scenario);
  }

  reached(gate: string): Promise<void> {
    return this.waiting(this.#runner.reached(gate));
  }

  async release(gate: string): Promise<void> {
    this.#note("release", gate);
    this.#runner.gates.release(gate);
  }

  seed(history: SeedOptions = {}): Promise<string> {
    return this.waiting(this.#runner.seed(history));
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
    this.#note("dropSockets", code);
    this.#proxy.dropAll(code);
  }

  async goHalfOpen(): Promise<void> {
    this.#note("goHalfOpen");
    this.#proxy.silenceAll();
  }

  async refuseConnections(): Promise<void> {
    this.#note("refuseConnections");
    this.#admission.shut();
  }

  async acceptConnections(): Promise<void> {
    this.#note("acceptConnections");
    this.#admission.open();
  }

  async loseResponse(method: string): Promise<void> {
    if (!REQUESTS.includes(method))
      throw new RangeError(`${method} gets no response. These do: ${REQUESTS.join(", ")}`);
    this.#note("loseResponse", method);
    this.#proxy.loseResponseTo(method);
  }

  async addLatency(ms: number): Promise<void> {
    if (!Number.isFinite(ms) || ms < 0)
      throw new RangeError(`addLatency takes 0 or more milliseconds, not ${ms}`);
    this.#note("addLatency", ms);
    this.#proxy.latencyMs = ms;
  }

  async restart(): Promise<void> {
    this.#note("restart");
    await this.#runner.process.restart(() => this.#proxy.dropAll(CloseCode.abnormal));
  }

  async expireCredentials(): Promise<void> {
    this.#note("expireCredentials");
    this.#admission.expire();
    this.#proxy.dropAll(CloseCode.denied);
  }

  async stealWriter(sessionId?: string): Promise<void> {
    const id = sessionId ?? (await newestSessionId(this.#runner.process.store));
    this.#note("stealWriter", id);
    await (await this.ready()).claimWriter(id);
  }

  async deleteSession(sessionId?: string): Promise<void> {
    const id = sessionId ?? (await newestSessionId(this.#runner.process.store));
    this.#note("deleteSession", id);
    await (await this.ready()).delete(id);
  }

  async makeStoreUnavailable(): Promise<void> {
    this.#note("makeStoreUnavailable");
    this.#runner.process.storeDown = true;
  }

  async restoreStore(): Promise<void> {
    this.#note("restoreStore");
    this.#runner.process.storeDown = false;
  }

  close(): Promise<void> {
    return this.#runner.process.close(() => this.#proxy.dropAll(CloseCode.abnormal));
  }

  #note(call: string, argument?: string | number): void {
    this.#log.note(`acp.${call}(${JSON.stringify(argument) ?? ""})`);
  }
}

/** The rig behind a server that a user hands back to us. */
export function rigOf(server: TestServer): Rig {
  if (server instanceof Rig) return server;
  throw new TypeError("Expected the server that `await createTestServer()` gives");
}

function checkScenario(scenario: Partial<Agent> | null | undefined): void {
  if (typeof scenario?.run === "function") return;
  throw new TypeError("Expected a scenario: scenario(async (t) => { … }), or replay(recording)");
}
