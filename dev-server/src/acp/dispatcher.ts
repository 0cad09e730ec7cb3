import { classify, errorFrame, isRecord, resultFrame } from "#rpc";
import type { RequestId, RpcError, RpcResponse } from "#rpc";
import { unlessAborted } from "../support/timing.js";
import { Refusal } from "./errors.js";

/** A batch is handled all at once, so its size bounds what one frame can cost. */
const MAX_BATCH = 1000;

/** A handler's side of one request. */
export class Exchange {
  readonly #abort = new AbortController();
  #committed = false;
  #sequel: (() => void) | undefined;

  /** Aborts when the client cancels the request or goes away, unless it was committed by then. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** The point of no return. Throws if the request is already cancelled. */
  commit(): void {
    this.signal.throwIfAborted();
    this.#committed = true;
  }

  /** Runs `sequel` right after the response has been sent. */
  afterResponse(sequel: () => void): void {
    this.#sequel = sequel;
  }

  cancel(): void {
    if (!this.#committed) this.#abort.abort(Refusal.cancelled);
  }

  responded(): void {
    this.#sequel?.();
  }
}

export interface Endpoint {
  request(method: string, params: unknown, exchange: Exchange): Promise<unknown>;
  notification(method: string, params: unknown): Promise<void>;
  response(response: RpcResponse): void;
  send(frame: string): void;
  /** Decides what a client may know of an error. */
  explain(error: unknown): RpcError;
}

interface Reply {
  frame: string;
  exchange?: Exchange;
}

/** The server's half of JSON-RPC: requests run concurrently, and each is answered exactly once. */
export class Dispatcher {
  readonly #endpoint: Endpoint;
  readonly #inFlight = new Map<Exchange, RequestId>();

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** Resolves once the frame has been dealt with. */
  async receive(frame: string): Promise<void> {
    let value: unknown;
    try {
      value = JSON.parse(frame);
    } catch {
      return this.#endpoint.send(errorFrame(null, Refusal.parseError));
    }
    const messages: unknown[] = Array.isArray(value) ? value : [value];
    if (messages.length === 0 || messages.length > MAX_BATCH) {
      return this.#endpoint.send(errorFrame(null, Refusal.invalidRequest));
    }
    const handled = await Promise.all(messages.map((message) => this.#handle(message)));
    const replies = handled.filter((reply) => reply !== undefined);
    if (replies.length === 0) return;
    const frames = replies.map((reply) => reply.frame).join();
    this.#endpoint.send(Array.isArray(value) ? `[${frames}]` : frames);
    for (const { exchange } of replies) exchange?.responded();
  }

  cancelAll(): void {
    for (const exchange of this.#inFlight.keys()) exchange.cancel();
  }

  async #handle(value: unknown): Promise<Reply | undefined> {
    const message = classify(value);
    if (message.type === "request") return this.#answer(message.id, message.method, message.params);
    if (message.type === "invalid")
      return { frame: errorFrame(message.id, Refusal.invalidRequest) };
    if (message.type === "response") this.#endpoint.response(message);
    else if (message.method === "$/cancel_request") this.#cancel(message.params);
    else {
      await this.#endpoint
        .notification(message.method, message.params)
        .catch((error: unknown) => this.#endpoint.explain(error));
    }
    return undefined;
  }

  async #answer(id: RequestId, method: string, params: unknown): Promise<Reply> {
    const exchange = new Exchange();
    this.#inFlight.set(exchange, id);
    try {
      const handling = this.#endpoint.request(method, params, exchange);
      return { frame: resultFrame(id, await unlessAborted(handling, exchange.signal)), exchange };
    } catch (error) {
      return { frame: errorFrame(id, this.#endpoint.explain(error)) };
    } finally {
      this.#inFlight.delete(exchange);
    }
  }

  #cancel(params: unknown): void {
    for (const [exchange, id] of this.#inFlight) {
      if (isRecord(params) && params.requestId === id) exchange.cancel();
    }
  }
}
