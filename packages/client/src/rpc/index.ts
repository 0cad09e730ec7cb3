/** JSON-RPC as the client and the server both speak it: its messages, and the calls that await an answer. */

export type RequestId = string | number | null;

export const RpcCode = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  notFound: -32002,
  cancelled: -32800,
} as const;

export class RpcError extends Error {
  override readonly name = "RpcError";

  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

export interface RpcResponse {
  type: "response";
  id: RequestId;
  result?: unknown;
  error?: RpcError;
}

export type RpcMessage =
  | { type: "request"; id: RequestId; method: string; params: unknown }
  | { type: "notification"; method: string; params: unknown }
  | RpcResponse
  | { type: "invalid"; id: RequestId };

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isRequestId(id: unknown): id is RequestId {
  return id === null || typeof id === "string" || typeof id === "number";
}

/** Says which JSON-RPC 2.0 message a parsed JSON value is. */
export function classify(value: unknown): RpcMessage {
  if (!isRecord(value)) return { type: "invalid", id: null };
  const { id, method, params, error } = value;
  if (value.jsonrpc === "2.0") {
    if (typeof method === "string" && (params === undefined || typeof params === "object")) {
      if (id === undefined) return { type: "notification", method, params };
      if (isRequestId(id)) return { type: "request", id, method, params };
    } else if (method === undefined && isRequestId(id)) {
      if (isRecord(error)) return { type: "response", id, error: errorOf(error) };
      if ("result" in value) return { type: "response", id, result: value.result };
    }
  }
  return { type: "invalid", id: isRequestId(id) ? id : null };
}

function errorOf({ code, message, data }: Record<string, unknown>): RpcError {
  return new RpcError(
    typeof code === "number" ? code : RpcCode.internal,
    typeof message === "string" ? message : "Internal error",
    data,
  );
}

export function requestFrame(id: RequestId, method: string, params: unknown): string {
  return JSON.stringify({ jsonrpc: "2.0", id, method, params });
}

export function notificationFrame(method: string, params: unknown): string {
  return JSON.stringify({ jsonrpc: "2.0", method, params });
}

export function resultFrame(id: RequestId, result: unknown): string {
  return JSON.stringify({ jsonrpc: "2.0", id, result });
}

export function errorFrame(id: RequestId, { code, message, data }: RpcError): string {
  return JSON.stringify({ jsonrpc: "2.0", id, error: { code, message, data } });
}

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
