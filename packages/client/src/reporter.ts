import { handlerFailed, type TantraAcpError } from "./errors.js";
import type { ClientOptions, ClientState } from "./options.js";
import { same } from "./transcript/values.js";

/** Tells the app of state and errors, and keeps a throwing listener from harming the client. */
export class Reporter {
  readonly #options: ClientOptions;
  readonly #read: () => ClientState;
  #current: ClientState;
  #published: ClientState;
  #scheduled = false;

  constructor(options: ClientOptions, read: () => ClientState) {
    this.#options = options;
    this.#read = read;
    this.#current = this.#published = read();
  }

  /** The same object until something changes. */
  get state(): ClientState {
    const state = this.#read();
    if (state.error !== this.#current.error || !same(state, this.#current)) this.#current = state;
    return this.#current;
  }

  publish(): void {
    if (!this.#options.onState) return;
    const { state } = this;
    if (state === this.#published) return;
    try {
      this.#options.onState((this.#published = state));
    } catch (cause) {
      this.report(handlerFailed("onState", cause));
    }
  }

  publishSoon(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    void Promise.resolve().then(() => {
      this.#scheduled = false;
      this.publish();
    });
  }

  report(error: TantraAcpError): void {
    try {
      this.#options.onError?.(error);
    } catch (cause) {
      console.error(cause);
    }
  }
}
