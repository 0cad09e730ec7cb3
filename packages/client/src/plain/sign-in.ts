import { listOf } from "#protocol";
import type { Params, Peer } from "../connection/peer.js";
import { TantraAcpError } from "../errors.js";
import type { SignIn } from "../options.js";

export const AUTH_REQUIRED = -32000;

export interface OfferedMethod {
  type?: string;
  methodId: string;
  name: string;
  description?: string | null;
}

interface Held {
  params: Params;
  resolve: () => void;
  reject: (error: TantraAcpError) => void;
}

/** Holds the requests that an agent refuses for want of a sign-in, until its user has signed in. */
export class SignInGate {
  readonly #peer: Peer;
  readonly #methods: SignIn["methods"];
  readonly #changed: () => void;
  readonly #held = new Set<Held>();
  #prompt: SignIn | undefined;
  /** The method that worked on an earlier socket is tried once, with no click. */
  #untried: string | undefined;
  #trying = false;
  lastMethodId: string | undefined;

  constructor(peer: Peer, offered: OfferedMethod[], changed: () => void, lastMethodId?: string) {
    this.#peer = peer;
    // The other types need a terminal, or are unknown.
    this.#methods = listOf(offered)
      .filter(({ type = "agent" }) => type === "agent")
      .map(({ methodId, name, description }) => ({
        methodId,
        name,
        description: description ?? null,
      }));
    this.#changed = changed;
    this.#untried = this.lastMethodId = lastMethodId;
  }

  /** There while the user has to sign in. */
  get prompt(): SignIn | undefined {
    return this.#trying ? undefined : this.#prompt;
  }

  /** Resolves when the refused request may be made again. */
  hold(params: Params, refusal: TantraAcpError): Promise<void> {
    if (this.#methods.length === 0) {
      const { message, rpcCode, sessionId, commandId } = refusal;
      throw new TantraAcpError("unauthorized", message, { rpcCode, sessionId, commandId });
    }
    const signedIn = new Promise<void>((resolve, reject) =>
      this.#held.add({ params, resolve, reject }),
    );
    this.require(refusal.message);
    return signedIn;
  }

  require(message: string): void {
    if (this.#methods.length === 0 || this.#prompt) return;
    this.#prompt = { message, methods: this.#methods, start: (id) => this.#signIn(id) };
    const methodId = this.#untried;
    this.#untried = undefined;
    if (methodId === undefined) return this.#changed();
    this.#trying = true;
    // If it fails, the user is asked.
    void this.#signIn(methodId)
      .catch(() => {})
      .then(() => {
        this.#trying = false;
        this.#changed();
      });
  }

  /** Ends the wait of each request that `matches`. */
  abandon(error: TantraAcpError, matches: (params: Params) => boolean): void {
    for (const held of this.#held)
      if (matches(held.params) && this.#held.delete(held)) held.reject(error);
  }

  socketEnded(error: TantraAcpError): void {
    this.#prompt = undefined;
    this.abandon(error, () => true);
  }

  async #signIn(methodId: string): Promise<void> {
    if (!this.#methods.some((method) => method.methodId === methodId))
      throw new TantraAcpError("invalid_params", `The agent offers no sign-in "${methodId}"`);
    await this.#peer.request("auth/login", { methodId });
    this.lastMethodId = methodId;
    this.#prompt = undefined;
    for (const { resolve } of this.#held) resolve();
    this.#held.clear();
    this.#changed();
  }
}
