import { Dialect } from "../connection/dialect.js";
import type { InitializeResult } from "../connection/handshake.js";
import type { Params, Peer, PeerHandlers } from "../connection/peer.js";
import type { SignIn } from "../options.js";
import { OpenAsks } from "./open-asks.js";
import { SessionLogs } from "./session-logs.js";
import { SignInGate, type OfferedMethod } from "./sign-in.js";
import { PlainTranslator } from "./translator.js";

/**
 * ACP v2 without the profile. Its translator supplies what the engine expects of the profile, as
 * far as a client can: ids for prompts and asks, children that open on demand, and a writer.
 */
export class PlainDialect extends Dialect {
  override readonly listsAsks = true;
  override readonly confirmsStop = true;
  override readonly holdsPrompts = true;
  override readonly resumesAtCursor = false;
  override readonly deletes: boolean;
  readonly #logs: SessionLogs;
  readonly #asks: OpenAsks;
  readonly #signIn: SignInGate;
  readonly #translator: PlainTranslator;

  /** `previous` is the dialect of the last socket, from which it takes over. */
  constructor(hello: InitializeResult, peer: Peer, handlers: PeerHandlers, previous: Dialect) {
    super();
    const last = previous instanceof PlainDialect ? previous : undefined;
    const logs = (this.#logs = last ? last.#logs : new SessionLogs());
    const asks = (this.#asks = last ? last.#asks : new OpenAsks());
    const methods = hello.authMethods as OfferedMethod[];
    const lastMethodId = last && last.#signIn.lastMethodId;
    const signIn = new SignInGate(peer, methods, () => handlers.publish(), lastMethodId);
    this.#signIn = signIn;
    this.deletes = hello.capabilities?.session?.delete != null;
    peer.translator = this.#translator = new PlainTranslator(peer, handlers, {
      logs,
      asks,
      signIn,
    });
  }

  override get signIn(): SignIn | undefined {
    return this.#signIn.prompt;
  }

  override async stop(peer: Peer, { sessionId }: Params): Promise<unknown> {
    this.#translator.cancel(sessionId!);
    return peer.ping();
  }
}
