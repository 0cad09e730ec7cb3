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
  response(response: RpcResponse): void;
  send(frame: string): void;
  /** Decides what a client may know of an error. */
  explain(error: unknown): RpcError;
}

interface Reply {
  /** A notification has none. */
  frame?: string;
  exchange?: Exchange;
}

/** The server's half of JSON-RPC: requests run concurrently, and each is answered exactly once. */
export class Dispatcher {
  readonly #endpoint: Endpoint;
  readonly #inFlight = new Map<Exchange, RequestId | undefined>();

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
    const replies = await Promise.all(messages.map((message) => this.#handle(message)));
    const frames = replies.flatMap(({ frame: reply }) => reply ?? []).join();
    if (frames) this.#endpoint.send(Array.isArray(value) ? `[${frames}]` : frames);
    for (const { exchange } of replies) exchange?.responded();
  }

  cancelAll(): void {
    for (const exchange of this.#inFlight.keys()) exchange.cancel();
  }

  async #handle(value: unknown): Promise<Reply> {
    const message = classify(value);
    const id = message.type === "notification" ? undefined : message.id;
    // A fraction is no id in ACP, and a larger number could not be sent back unchanged.
    if (typeof id === "number" && !Number.isSafeInteger(id))
      return { frame: errorFrame(null, Refusal.invalidRequest) };
    if (message.type === "invalid")
      return { frame: errorFrame(message.id, Refusal.invalidRequest) };
    if (message.type === "response") this.#endpoint.response(message);
    else if (id === undefined && message.method === "$/cancel_request")
      this.#cancel(message.params);
    else return this.#call(id, message.method, message.params);
    return {};
  }

  async #call(id: RequestId | undefined, method: string, params: unknown): Promise<Reply> {
    const exchange = new Exchange();
    this.#inFlight.set(exchange, id);
    try {
      const handling = this.#endpoint.request(method, params, exchange);
      const result = await unlessAborted(handling, exchange.signal);
      return { frame: id === undefined ? undefined : resultFrame(id, result), exchange };
    } catch (error) {
      const refusal = this.#endpoint.explain(error);
      return id === undefined ? {} : { frame: errorFrame(id, refusal) };
    } finally {
      this.#inFlight.delete(exchange);
    }
  }

  #cancel(params: unknown): void {
    for (const [exchange, id] of this.#inFlight) {
      if (id !== undefined && isRecord(params) && params.requestId === id) exchange.cancel();
    }
  }
}
