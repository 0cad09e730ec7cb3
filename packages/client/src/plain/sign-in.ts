import type { AgentState } from "#protocol";
import type { Params, Peer } from "../connection/peer.js";
import { notConnected, TantraAcpError } from "../errors.js";
import type { SignIn } from "../options.js";
import type { AuthMethod } from "./shapes.js";

const AUTH_REQUIRED = -32000;
/** A sign-in that takes longer is probably waiting for its user, who may prefer another. */
const QUIET_MS = 1000;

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
  /** Hides the prompt while that try may yet succeed by itself. */
  #quiet: ReturnType<typeof setTimeout> | undefined;
  #signIns = 0;
  lastMethodId: string | undefined;

  constructor(peer: Peer, offered: AuthMethod[], changed: () => void, lastMethodId?: string) {
    this.#peer = peer;
    // The other types need a terminal, or are unknown.
    this.#methods = offered
      .filter(({ type }) => type === "agent")
      .map(({ methodId, name, description = null }) => ({ methodId, name, description }));
    this.#changed = changed;
    this.#untried = this.lastMethodId = lastMethodId;
  }

  /** Set while the user has to sign in. */
  get prompt(): SignIn | undefined {
    return this.#quiet ? undefined : this.#prompt;
  }

  /** As `Peer.request`, but made again after a sign-in if it is refused for want of one. */
  async request<Shape extends object>(
    method: string,
    params: Params,
    apply?: (result: Shape) => void,
  ): Promise<Shape> {
    for (;;) {
      const signInsBefore = this.#signIns;
      try {
        return await this.#peer.request(method, params, apply);
      } catch (error) {
        if ((error as TantraAcpError).rpcCode !== AUTH_REQUIRED) throw error;
        // Otherwise the refusal has crossed a sign-in, and is out of date.
        if (this.#signIns === signInsBefore) await this.#hold(params, error as TantraAcpError);
      }
    }
  }

  /** A turn can fail for want of a sign-in too. */
  hearFailure(error: AgentState["error"]): void {
    if (error?.code === AUTH_REQUIRED) this.#require(error.message);
  }

  dropPrompts(sessionId: string): void {
    const stopped = new TantraAcpError("unauthorized", "Stopped while it waited for a sign-in");
    this.#abandon(stopped, (params) => params.sessionId === sessionId && "prompt" in params);
  }

  socketEnded(): void {
    clearTimeout(this.#quiet);
    this.#prompt = undefined;
    this.#abandon(notConnected(), () => true);
  }

  #hold(params: Params, refusal: TantraAcpError): Promise<void> {
    if (this.#peer.closed) throw notConnected();
    if (this.#methods.length === 0) {
      const { message, rpcCode, sessionId, commandId } = refusal;
      throw new TantraAcpError("unauthorized", message, { rpcCode, sessionId, commandId });
    }
    return new Promise((resolve, reject) => {
      this.#held.add({ params, resolve, reject });
      this.#require(refusal.message);
    });
  }

  #require(message: string): void {
    if (this.#methods.length === 0 || this.#prompt) return;
    this.#prompt = { message, methods: this.#methods, start: (id) => this.#signIn(id) };
    const methodId = this.#untried;
    this.#untried = undefined;
    if (methodId === undefined) return this.#changed();
    const endQuiet = (): void => {
      clearTimeout(this.#quiet);
      this.#quiet = undefined;
      this.#changed();
    };
    this.#quiet = setTimeout(endQuiet, QUIET_MS);
    this.#signIn(methodId).then(endQuiet, endQuiet);
  }

  #abandon(error: TantraAcpError, matches: (params: Params) => boolean): void {
    for (const held of this.#held)
      if (matches(held.params) && this.#held.delete(held)) held.reject(error);
  }

  async #signIn(methodId: string): Promise<void> {
    if (!this.#methods.some((method) => method.methodId === methodId))
      throw new TantraAcpError("invalid_params", `The agent offers no sign-in "${methodId}"`);
    await this.#peer.request("auth/login", { methodId }, () => this.#signIns++);
    this.lastMethodId = methodId;
    this.#prompt = undefined;
    for (const { resolve } of this.#held) resolve();
    this.#held.clear();
    this.#changed();
  }
}
