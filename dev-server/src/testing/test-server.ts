import { v4 } from "uuid";
import type { WebSocketLike } from "#protocol";
import type { Connection } from "../acp/index.js";
import { AGENT_NAME, LOCAL_USER, startBackend, type Backend } from "../dev/backend.js";
import { MemoryStore } from "../journal/memory-store.js";
import { UnavailableError } from "../runtime/index.js";
import type { Agent, AskResponse, LoggedEvent, Runtime } from "../runtime/index.js";
import type { Logger } from "../support/logger.js";
import { deferred } from "../support/timing.js";
import { MemorySocket } from "../transports/memory.js";
import { CloseCode, type SocketTransport } from "../transports/socket.js";
import { Gates } from "./gates.js";
import { linkTo } from "./store-link.js";
import { Switchboard, type WireFrame } from "./switchboard.js";

const GATE_TIMEOUT_MS = 10_000;

export interface TestServerOptions {
  /** By default the demo. */
  scenario?: Agent;
  models?: readonly string[];
  /** False leaves exactly what the Python server speaks. */
  extensions?: boolean;
  logger?: Logger;
}

export interface ReceivedPrompt {
  sessionId: string;
  commandId: string;
  text: string;
}

export interface ReceivedAnswer {
  sessionId: string;
  askId: string;
  response: AskResponse;
}

/** One life of the server, from a start to a crash. */
interface Life extends Backend {
  crash(): Promise<void>;
}

/** The real server in memory, with a script and a switchboard of faults. */
export function createTestServer(options: TestServerOptions = {}): Promise<TestServer> {
  return TestServer.start(options);
}

export class TestServer {
  readonly #store = new MemoryStore();
  readonly #gates = new Gates();
  readonly #switchboard = new Switchboard();
  readonly #events: LoggedEvent[] = [];
  readonly #options: TestServerOptions;
  #life: Life | undefined;
  #refusing = false;
  #storeDown = false;

  private constructor(options: TestServerOptions) {
    this.#options = { ...options };
  }

  static async start(options: TestServerOptions): Promise<TestServer> {
    const server = new TestServer(options);
    await server.#boot();
    return server;
  }

  get runtime(): Runtime {
    if (!this.#life) throw new Error("The test server is restarting or closed");
    return this.#life.runtime;
  }

  /** For a client or a store: sockets that reach this server with no network. */
  readonly webSocketFactory = (): WebSocketLike =>
    new MemorySocket((socket) => this.accept(socket));

  /** Serves a socket of any kind, unless connections are being refused. */
  accept(socket: SocketTransport): Connection | undefined {
    if (this.#refusing || !this.#life) return undefined;
    return this.#switchboard.connect(this.#life.server, socket, LOCAL_USER);
  }

  async use(scenario: Agent): Promise<void> {
    this.#options.scenario = scenario;
    this.runtime.setAgent(AGENT_NAME, scenario);
  }

  async reached(gate: string): Promise<void> {
    await this.#gates.reached(gate, AbortSignal.timeout(GATE_TIMEOUT_MS)).catch(() => {
      throw new Error(`Gate "${gate}" was not reached. Held at: ${this.#gates.holding.join(", ")}`);
    });
  }

  async release(gate: string): Promise<void> {
    this.#gates.release(gate);
  }

  /** Creates a session, runs the prompts to their end, and returns its id. */
  async seed({
    title,
    prompts = [],
  }: { title?: string; prompts?: string[] } = {}): Promise<string> {
    const { runtime } = this;
    const { id } = await runtime.create({ agent: AGENT_NAME, title, metadata: { acp_cwd: "/" } });
    const writer = await runtime.claimWriter(id);
    for (const text of prompts) {
      await runtime.prompt(writer, { commandId: v4(), text });
      await idle(runtime, id);
    }
    await runtime.releaseWriter(writer);
    return id;
  }

  /** The prompts that were accepted, in order. A retry does not count twice. */
  async prompts(): Promise<ReceivedPrompt[]> {
    return this.#events.flatMap(({ sessionId, event }) =>
      event.type === "input_queued" && event.input.origin === "user"
        ? { sessionId, commandId: event.commandId, text: event.input.text }
        : [],
    );
  }

  async answers(): Promise<ReceivedAnswer[]> {
    return this.#events.flatMap(({ sessionId, event }) =>
      event.type === "ask_answered"
        ? { sessionId, askId: event.askId, response: event.response }
        : [],
    );
  }

  async frames(): Promise<WireFrame[]> {
    return this.#switchboard.frames;
  }

  async dropSockets(code: number = CloseCode.abnormal): Promise<void> {
    this.#switchboard.dropAll(code);
  }

  /** The open sockets carry nothing from now on, and neither end is told. */
  async goHalfOpen(): Promise<void> {
    this.#switchboard.silenceAll();
  }

  async refuseConnections(): Promise<void> {
    this.#refusing = true;
  }

  async acceptConnections(): Promise<void> {
    this.#refusing = false;
  }

  /** The next such request takes effect, and its socket dies in place of the response. */
  async loseResponse(method: string): Promise<void> {
    this.#switchboard.loseResponseTo(method);
  }

  /** Delays each frame, in each direction. 0 turns it off. */
  async addLatency(ms: number): Promise<void> {
    this.#switchboard.latencyMs = ms;
  }

  /** Kills the server with no chance to write anything, and starts another on the same store. */
  async restart(): Promise<void> {
    await this.#kill();
    await this.#boot();
  }

  async expireCredentials(): Promise<void> {
    this.#switchboard.dropAll(CloseCode.denied);
  }

  async stealWriter(sessionId: string): Promise<void> {
    await this.runtime.claimWriter(sessionId);
  }

  async deleteSession(sessionId: string): Promise<void> {
    await this.runtime.delete(sessionId);
  }

  async makeStoreUnavailable(): Promise<void> {
    this.#storeDown = true;
  }

  async restoreStore(): Promise<void> {
    this.#storeDown = false;
  }

  async close(): Promise<void> {
    await this.#kill();
  }

  async #kill(): Promise<void> {
    const life = this.#life;
    this.#life = undefined;
    const crashed = life?.crash();
    this.#switchboard.dropAll(CloseCode.abnormal);
    await crashed;
  }

  async #boot(): Promise<void> {
    const { logger = console } = this.#options;
    const workers: string[] = [];
    let dead = false;
    const backend = await startBackend({
      ...this.#options,
      pacing: { wordMs: 0, gate: (name, turn) => this.#gates.arrive(name, turn) },
      logger: {
        warn: (...details) => {
          if (!dead && !this.#storeDown) logger.warn(...details);
        },
        error: (...details) => {
          if (!dead) logger.error(...details);
        },
      },
      store: linkTo(this.#store, {
        check: () => {
          if (dead) throw new Error("The server was killed");
          if (this.#storeDown) throw new UnavailableError("The test made the store unavailable");
        },
        onCommit: ({ events }) => this.#events.push(...events.filter(isCommand)),
        onEnlist: (workerId) => workers.push(workerId),
      }),
    });
    this.#life = {
      ...backend,
      crash: async () => {
        dead = true;
        await backend.runtime.close();
        for (const workerId of workers) await this.#store.retire(workerId);
      },
    };
  }
}

function isCommand({ event }: LoggedEvent): boolean {
  return event.type === "input_queued" || event.type === "ask_answered";
}

async function idle(runtime: Runtime, rootId: string): Promise<void> {
  let changed = deferred();
  const unwatch = runtime.watchTree(rootId, {
    onChange: () => changed.resolve(),
    onError: () => changed.resolve(),
  });
  try {
    while ((await runtime.readTree(rootId)).headers.some(({ status }) => status !== "idle")) {
      await changed.promise;
      changed = deferred();
    }
  } finally {
    unwatch();
  }
}
