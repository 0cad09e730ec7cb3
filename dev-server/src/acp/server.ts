import type { Runtime } from "../runtime/index.js";
import type { Logger } from "../support/logger.js";
import { vouch } from "./asks/allowances.js";
import { newBudgets } from "./budgets.js";
import { openConnection, type Connection } from "./connection.js";
import { retryUnavailable } from "./errors.js";
import { isAuth, type AcpAuth, type AcpServerOptions } from "./hooks.js";
import type { Host, Transport } from "./peer.js";
import { Segments } from "./projection/segments.js";
import { EventRedactor, shownText } from "./projection/event-redactor.js";
import { isUnnamed, UNNAMED_USER, userIdsOf } from "./users.js";
import { VisibleFiles } from "./visible-files.js";

/**
 * Serves one of a Runtime's agents over ACP v2 with the tantra profile, on any transport.
 * Starting and closing the Runtime is up to the application.
 *
 * @example
 * const server = new AcpServer<string>(runtime, {
 *   agent: "assistant",
 *   name: "assistant",
 *   scope: (auth) => ({ user: auth.principal }),
 *   policy: ({ root, auth }) => root.metadata.user === auth.principal,
 * });
 */
export class AcpServer<Principal = unknown> {
  readonly #host: Host;
  readonly #connections = new Set<ReturnType<typeof openConnection>>();

  constructor(runtime: Runtime, options: AcpServerOptions<Principal>) {
    if (!runtime.agent(options.agent))
      throw new Error(`The Runtime has no agent named "${options.agent}"`);
    for (const hook of ["scope", "policy"] as const) {
      if (typeof options[hook] !== "function")
        throw new TypeError(`AcpServer needs a ${hook} function`);
    }
    if (options.shared !== undefined && typeof options.shared !== "function")
      throw new TypeError("shared must be a function from an auth to an array of filters");
    const { pageEntries = 1 } = options;
    if (!Number.isInteger(pageEntries) || pageEntries < 1)
      throw new TypeError(`pageEntries must be a whole number above 0, not ${pageEntries}`);
    const { recheckMs = 1 } = options;
    if (!(recheckMs >= 1 && recheckMs < 2 ** 31))
      throw new TypeError(`recheckMs must be from 1 ms to 24 days, not ${recheckMs}`);
    const redactor = new EventRedactor(runtime, options);
    if (options.view || options.decodeInput)
      runtime.shownInputs.register(options.agent, (started) => shownText(redactor, started));
    // Only `connect` supplies principals, and it takes none of another type.
    this.#host = {
      runtime,
      options: options as AcpServerOptions,
      redactor,
      segments: new Segments(runtime, redactor),
      budgets: newBudgets(runtime, options),
      visibleFiles: new VisibleFiles(runtime, redactor),
    };
    runtime.allowances.register(options.agent, (answer) => {
      const peers = Array.from(this.#connections, ({ peer }) => peer);
      return vouch(this.#host, peers, answer);
    });
    runtime.closed.addEventListener("abort", () => {
      for (const connection of this.#connections) connection.peer.fail(runtime.closed.reason);
    });
  }

  /** The Runtime's logger, for transports to report to. */
  get logger(): Logger {
    return this.#host.runtime.logger;
  }

  /**
   * Closes a user's connections, on every worker. Call it when they sign out or lose a right. They
   * get in again only if `bind` lets them, and work that was accepted goes on.
   *
   * @param userId The `submittedBy` of their auth, its `principal`, or that principal's `id`.
   */
  async disconnect(userId: string | number): Promise<void> {
    if (typeof userId !== "string" && typeof userId !== "number")
      throw new TypeError("disconnect takes a user's id: a string or a number");
    const id = String(userId);
    // These go first, so that they are closed even if the store is out of reach.
    for (const connection of this.#connections)
      if (userIdsOf(connection.peer.auth).includes(id)) connection.deny();
    await retryUnavailable(() => this.#host.runtime.recordDisconnection(id));
  }

  /** Serves one client, which the caller has authenticated. */
  connect(transport: Transport, auth: AcpAuth<Principal>): Connection {
    if (!isAuth(auth)) {
      throw new TypeError(
        "auth needs a principal; submittedBy has 1 to 256 characters, and expiresAt is a Date",
      );
    }
    if (isUnnamed(auth)) throw new TypeError(UNNAMED_USER);
    const { closed } = this.#host.runtime;
    const connection = openConnection(this.#host, transport, auth, () =>
      this.#connections.delete(connection),
    );
    this.#connections.add(connection);
    if (closed.aborted) queueMicrotask(() => connection.peer.fail(closed.reason));
    return { receive: (frame) => connection.receive(frame), close: () => connection.close() };
  }
}
