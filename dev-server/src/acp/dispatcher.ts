import { ANSWER_ASK, keepNumbers } from "#protocol";
import { classify, errorFrame, isRecord, resultFrame } from "#rpc";
import type { RequestId, RpcError, RpcResponse } from "#rpc";
import type { Account } from "../support/budget.js";
import { isNestedTooDeep } from "../support/json.js";
import { unlessAborted } from "../support/timing.js";
import { Refusal } from "./errors.js";
import { RequestSlots } from "./request-slots.js";

const MAX_BATCH = 1000;
/** A batch is answered in one frame. Once that is this long, its remaining requests do not run. */
const MAX_BATCH_ANSWER_CHARACTERS = 8 * 1024 * 1024;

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

interface Endpoint {
  request(method: string, params: unknown, exchange: Exchange): Promise<unknown>;
  response(response: RpcResponse): void;
  /** While the client is behind, it returns a promise for when it has caught up. */
  send(frame: string): Promise<void> | void;
  /** Decides what a client may know of the error of a request with these params. */
  explain(error: unknown, params: unknown): RpcError;
}

interface RpcReply {
  /** A notification has none. */
  frame?: string;
  exchange?: Exchange;
}

/** Takes the reply to one message of a frame. */
interface ReplySlot {
  readonly full: boolean;
  add(reply: RpcReply): Promise<void> | void;
}

function isAnswer(message: unknown): boolean {
  return classify(message).type === "response" || Object(message).method === ANSWER_ASK;
}

/** The server's half of JSON-RPC: requests run concurrently, and each is answered exactly once. */
export class Dispatcher {
  readonly #endpoint: Endpoint;
  readonly #slots: RequestSlots;
  readonly #batchAnswers: Account;
  readonly #inFlight = new Map<Exchange, RequestId | undefined>();

  constructor(endpoint: Endpoint, accountIn: (budget: "requests" | "batchAnswers") => Account) {
    this.#endpoint = endpoint;
    this.#slots = new RequestSlots(accountIn("requests"));
    this.#batchAnswers = accountIn("batchAnswers");
  }

  /** Resolves once the frame has been dealt with. */
  async receive(frame: string): Promise<void> {
    let value: unknown;
    try {
      value = JSON.parse(frame);
      // A number in an answer must not reach the agent rounded.
      if ([value].flat().every(isAnswer)) value = JSON.parse(keepNumbers(frame));
    } catch {
      return this.#endpoint.send(errorFrame(null, Refusal.parseError));
    }
    if (!Array.isArray(value)) {
      return this.#handle(value, { full: false, add: (reply) => this.#send(reply.frame, [reply]) });
    }
    if (value.length === 0 || value.length > MAX_BATCH) {
      return this.#endpoint.send(errorFrame(null, Refusal.invalidRequest));
    }
    return this.#handleBatch(value);
  }

  cancelAll(): void {
    for (const exchange of this.#inFlight.keys()) exchange.cancel();
  }

  async #handleBatch(messages: unknown[]): Promise<void> {
    const replies = messages.map((): RpcReply => ({}));
    let characters = 0;
    const account = this.#batchAnswers;
    const answerAt = (index: number): ReplySlot => ({
      get full() {
        return characters > MAX_BATCH_ANSWER_CHARACTERS || !account.fits(0);
      },
      add(reply) {
        replies[index] = reply;
        characters += reply.frame?.length ?? 0;
        account.add(reply.frame?.length ?? 0);
      },
    });
    try {
      await Promise.all(messages.map((message, index) => this.#handle(message, answerAt(index))));
      const frames = replies.flatMap(({ frame }) => frame ?? []).join();
      await this.#send(frames && `[${frames}]`, replies);
    } finally {
      account.add(-characters);
    }
  }

  #send(frame: string | undefined, replies: RpcReply[]): Promise<void> | void {
    const caughtUp = frame ? this.#endpoint.send(frame) : undefined;
    if (caughtUp) void this.#slots.countUnread(caughtUp);
    for (const { exchange } of replies) exchange?.responded();
    return caughtUp;
  }

  async #handle(value: unknown, answer: ReplySlot): Promise<void> {
    const message = classify(value);
    const id = message.type === "notification" ? undefined : message.id;
    // A fraction is no id in ACP, and a larger number could not be sent back unchanged.
    if (typeof id === "number" && !Number.isSafeInteger(id))
      return answer.add({ frame: errorFrame(null, Refusal.invalidRequest) });
    if (message.type === "invalid")
      return answer.add({ frame: errorFrame(message.id, Refusal.invalidRequest) });
    if (message.type === "response") {
      const tooDeep = isNestedTooDeep(message.result);
      return this.#endpoint.response(tooDeep ? { ...message, error: Refusal.tooDeep } : message);
    }
    if (id === undefined && message.method === "$/cancel_request")
      return this.#cancel(message.params);

    const exchange = new Exchange();
    this.#inFlight.set(exchange, id);
    // The slot is held until the reply is sent, since the reply takes memory until then.
    await this.#slots.run(async () => {
      const refusal = answer.full
        ? Refusal.batchTooLarge
        : isNestedTooDeep(message.params) && Refusal.tooDeep;
      const handle = async (): Promise<unknown> => {
        exchange.signal.throwIfAborted();
        if (refusal) throw refusal;
        return this.#endpoint.request(message.method, message.params, exchange);
      };
      await answer.add(await this.#replyOf(id, message.params, exchange, handle()));
    });
  }

  async #replyOf(
    id: RequestId | undefined,
    params: unknown,
    exchange: Exchange,
    handling: Promise<unknown>,
  ): Promise<RpcReply> {
    try {
      const result = await unlessAborted(handling, exchange.signal);
      return { frame: id === undefined ? undefined : resultFrame(id, result), exchange };
    } catch (error) {
      const refusal = this.#endpoint.explain(error, params);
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
