import type { IncomingMessage } from "node:http";
import type { Writable } from "node:stream";
import { AccessDeniedError, isAuth, type AcpAuth } from "../acp/index.js";
import { isUnnamed, UNNAMED_USER, userIdOf } from "../acp/users.js";
import type { Logger } from "../support/logger.js";

const MAX_SOCKETS_PER_USER = 32;

type OriginCheck = (origin: string, request: IncomingMessage) => boolean;

export interface AcpWebSocketOptions<Principal = unknown> {
  /**
   * Says who is connecting. Throw `AccessDeniedError` to turn them away. Unless it gives `expiresAt`,
   * it is asked again about the same request every 30 s, and a refusal closes the socket.
   */
  bind: (request: IncomingMessage) => AcpAuth<Principal> | Promise<AcpAuth<Principal>>;
  /** Exact origins, such as `https://app.example`, or a function that must return `true`. */
  allowedOrigins: readonly string[] | ReadonlySet<string> | OriginCheck;
  /** Admits clients that send no Origin, which browsers always do. */
  allowMissingOrigin?: boolean;
  /** How many sockets, and so tabs, one user may have. More get HTTP 429. By default 32. */
  maxSocketsPerUser?: number;
}

/** Who gets in, by a socket or over HTTP: from which pages, as whom, and how many times at once. */
export class Admission<Principal> {
  readonly #options: AcpWebSocketOptions<Principal>;
  readonly #logger: Logger;
  readonly #allows: OriginCheck;
  /** `reported` keeps a user who is at the limit to one line of the log. */
  readonly #byUser = new Map<string, { sockets: number; reported: boolean }>();

  constructor(options: AcpWebSocketOptions<Principal>, logger: Logger) {
    this.#options = options;
    this.#logger = logger;
    this.#allows = originCheck(options.allowedOrigins);
  }

  /** Counts a socket for its user until it closes. False if the user has too many. */
  count(auth: AcpAuth, stream: Writable): boolean {
    const user = userIdOf(auth);
    const { maxSocketsPerUser = MAX_SOCKETS_PER_USER } = this.#options;
    if (user === undefined || stream.destroyed) return true;
    const counted = this.#byUser.get(user) ?? { sockets: 0, reported: false };
    if (counted.sockets >= maxSocketsPerUser) {
      if (!counted.reported)
        this.#logger.warn(
          `The user ${JSON.stringify(user)} has ${counted.sockets} sockets, and more are refused. maxSocketsPerUser sets that limit.`,
        );
      counted.reported = true;
      return false;
    }
    counted.sockets++;
    this.#byUser.set(user, counted);
    stream.once("close", () => {
      if (--counted.sockets === 0) this.#byUser.delete(user);
    });
    return true;
  }

  /** "denied" is `bind`'s refusal of the user. Nothing stands for any other objection. */
  async admit(request: IncomingMessage): Promise<AcpAuth<Principal> | "denied" | undefined> {
    try {
      if (!this.acceptsOrigin(request)) return undefined;
      return await this.bind(request);
    } catch (error) {
      if (error instanceof AccessDeniedError) return "denied";
      this.#logger.error("bind failed:", error);
      return undefined;
    }
  }

  async bind(request: IncomingMessage): Promise<AcpAuth<Principal>> {
    const auth = await this.#options.bind(request);
    if (!isAuth(auth))
      this.#logger.warn("bind returned no valid AcpAuth, so the client is denied.");
    else if (isUnnamed(auth)) throw new TypeError(UNNAMED_USER);
    else if (!auth.expiresAt || auth.expiresAt.getTime() > Date.now()) return auth;
    throw new AccessDeniedError();
  }

  acceptsOrigin(request: IncomingMessage): boolean {
    const [origin, ...more] = request.headersDistinct.origin ?? [];
    // A page sends no Origin with a plain GET to its own site, and another site cannot read the answer.
    const isPlainGet = request.method === "GET" && !request.headers.upgrade;
    if (origin === undefined) return isPlainGet || this.#options.allowMissingOrigin === true;
    const verdict: unknown = more.length === 0 && this.#allows(origin, request);
    return verdict === true;
  }
}

function originCheck(allowed: AcpWebSocketOptions["allowedOrigins"]): OriginCheck {
  if (typeof allowed === "function") return allowed;
  const origins = new Set(allowed);
  if (typeof allowed !== "object" || origins.has("*")) {
    throw new TypeError(
      'allowedOrigins takes a list of exact origins, such as ["https://app.example"], and no "*"',
    );
  }
  return (origin) => origins.has(origin);
}
