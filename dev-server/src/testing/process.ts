import { AGENT_NAME, startBackend, type Backend, type BackendOptions } from "../dev/backend.js";
import type { Commit, Store } from "../journal/store.js";
import { UnavailableError, type Agent } from "../runtime/index.js";
import { linkTo } from "./store-link.js";

/** One life of the server, from a start to a crash. */
interface Life extends Backend {
  crash(): Promise<void>;
}

/** A server that can be killed and started again, and the store that outlives it. */
export class ServerProcess {
  readonly store: Store;
  storeDown = false;
  readonly #options: BackendOptions;
  readonly #onCommit: (commit: Commit) => void;
  #life: Life | undefined;
  /** Starts and kills take turns, so that overlapping restarts leave one server. */
  #settled: Promise<void>;
  #closed = false;

  constructor(options: BackendOptions, onCommit: (commit: Commit) => void) {
    this.store = options.store;
    this.#options = { ...options };
    this.#onCommit = onCommit;
    this.#settled = this.#start();
  }

  /** Undefined while it is down. */
  get backend(): Backend | undefined {
    return this.#life;
  }

  /** Waits out a start or a restart. */
  async running(): Promise<Backend> {
    while (!this.#life && !this.#closed) await this.#settled;
    if (!this.#life || this.#closed) throw new Error("The test server is closed");
    return this.#life;
  }

  async use(scenario: Agent): Promise<void> {
    this.#options.scenario = scenario;
    (await this.running()).runtime.setAgent(AGENT_NAME, scenario);
  }

  /** `onDeath` runs before the dying server can say anything to its sockets. */
  restart(onDeath: () => void): Promise<void> {
    return (this.#settled = this.#settled.then(async () => {
      await this.#kill(onDeath);
      if (!this.#closed) await this.#start();
    }));
  }

  close(onDeath: () => void): Promise<void> {
    this.#closed = true;
    return this.restart(onDeath);
  }

  async #kill(onDeath: () => void): Promise<void> {
    const crashed = this.#life?.crash();
    this.#life = undefined;
    onDeath();
    await crashed;
  }

  async #start(): Promise<void> {
    const { logger = console } = this.#options;
    const workers: string[] = [];
    let dead = false;
    const backend = await startBackend({
      ...this.#options,
      // What the test itself has broken is no news to it.
      logger: {
        warn: (...details) => {
          if (!dead && !this.storeDown) logger.warn(...details);
        },
        error: (...details) => {
          if (!dead && !(details[1] instanceof UnavailableError)) logger.error(...details);
        },
      },
      store: linkTo(this.store, {
        check: (purpose) => {
          if (dead) throw new Error("The server was killed");
          // Else what an outage does would depend on whether a timer happened to fire during it.
          if (this.storeDown && purpose === "work")
            throw new UnavailableError("The test made the store unavailable");
        },
        onCommit: this.#onCommit,
        onEnlist: (workerId) => workers.push(workerId),
      }),
    });
    this.#life = {
      ...backend,
      crash: async () => {
        dead = true;
        await backend.runtime.close({ drainMs: 0 });
        for (const workerId of workers) await this.store.retire(workerId);
      },
    };
  }
}
