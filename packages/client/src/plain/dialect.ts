import { fillForm, type FileLimits } from "#protocol";
import { Dialect } from "../connection/dialect.js";
import type { InitializeResult } from "../connection/handshake.js";
import type { Params, Peer, PeerHandlers } from "../connection/peer.js";
import type { SignIn } from "../options.js";
import { Delivery } from "./delivery.js";
import { InlineFiles, inlineLimits } from "./inline-files.js";
import { OpenAsks } from "./open-asks.js";
import { SessionLogs } from "./session-logs.js";
import { readAuthMethods } from "./shapes.js";
import { SignInGate } from "./sign-in.js";
import { PlainTranslator } from "./translator.js";

/**
 * ACP v2 without the profile. Its translator supplies what the engine expects of the profile, as
 * far as a client can: ids for prompts and asks, children that open on demand, and a writer.
 */
export class PlainDialect extends Dialect {
  override readonly listsAsks = true;
  override readonly confirmsStop = true;
  override readonly holdsPrompts = true;
  override readonly replaysCommandIds = false;
  override readonly resumesAtCursor = false;
  override readonly takesAnyLink = true;
  override readonly fillForm = fillForm;
  override readonly deletes: boolean;
  override readonly renames: boolean;
  override readonly fileLimits: FileLimits | undefined;
  readonly #files: InlineFiles;
  readonly #logs: SessionLogs;
  readonly #asks: OpenAsks;
  readonly #signIn: SignInGate;

  /** `previous` is the dialect of the last socket, from which it takes over. */
  constructor(hello: InitializeResult, peer: Peer, engine: PeerHandlers, previous: Dialect) {
    super();
    const last = previous instanceof PlainDialect ? previous : undefined;
    this.deletes = hello.capabilities?.session?.delete != null;
    this.renames = hello.capabilities?.session?.title != null;
    this.#files = last ? last.#files : new InlineFiles();
    this.#files.takes = hello.capabilities?.session?.prompt ?? {};
    this.fileLimits = inlineLimits(this.#files.takes);
    this.#logs = last ? last.#logs : new SessionLogs();
    this.#asks = last ? last.#asks : new OpenAsks();
    this.#signIn = new SignInGate(
      peer,
      readAuthMethods(hello.authMethods),
      () => engine.publish(),
      last && last.#signIn.lastMethodId,
    );
    const delivery = new Delivery(peer, engine);
    const shared = { logs: this.#logs, files: this.#files, signIn: this.#signIn, delivery, engine };
    peer.translator = new PlainTranslator(shared, this.#asks);
  }

  override get signIn(): SignIn | undefined {
    return this.#signIn.prompt;
  }

  /** A child that works on after its parent is idle has to be cancelled by itself. */
  override async stop(peer: Peer, { sessionId }: Params): Promise<unknown> {
    this.#signIn.dropPrompts(sessionId!);
    peer.notify("session/cancel", { sessionId });
    for (const { id, cancellable, state } of this.#logs.family(sessionId!))
      if (cancellable && state !== "idle") peer.notify("session/cancel", { sessionId: id });
    return peer.ping();
  }
}
