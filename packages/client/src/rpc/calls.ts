import { requestFrame, type RequestId, type RpcResponse } from "./messages.js";

export interface Caller {
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/**
 * One side's requests that wait for a response. Callers are told synchronously,
 * so the side that owns this decides in what order things happen.
 */
export class Calls {
  readonly #waiting = new Map<RequestId, Caller>();
  readonly #send: (frame: string) => void;
  #nextId = 0;

  constructor(send: (frame: string) => void) {
    this.#send = send;
  }

  /** If sending throws, nothing is left waiting. */
  start(method: string, params: unknown, caller: Caller): RequestId {
    const id = this.#nextId++;
    this.#send(requestFrame(id, method, params));
    this.#waiting.set(id, caller);
    return id;
  }

  /** A response to nothing that waits is ignored: it may have crossed a cancellation. */
  settle({ id, result, error }: RpcResponse): void {
    const caller = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (error) caller?.reject(error);
    else caller?.resolve(result);
  }

  /** Stops waiting, without telling the caller. True if the request was still open. */
  forget(id: RequestId): boolean {
    return this.#waiting.delete(id);
  }

  rejectAll(error: Error): void {
    const callers = [...this.#waiting.values()];
    this.#waiting.clear();
    for (const caller of callers) caller.reject(error);
  }
}
