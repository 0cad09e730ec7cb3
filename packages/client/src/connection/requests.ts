import { errorFrame, isRecord, resultFrame, RpcCode, RpcError, type RequestId } from "#rpc";
import { handlerFailed, malformedFrame, type TantraAcpError } from "../errors.js";
import type { AgentRequest } from "../transcript/types.js";

export interface RequestHandlers {
  onRequest?: (request: AgentRequest) => unknown;
  report(error: TantraAcpError): void;
}

/** The server's requests on one socket. Each gets one answer at most. */
export class Requests {
  readonly #open = new Map<RequestId, AbortController>();
  readonly #send: (frame: string) => void;
  readonly #handlers: RequestHandlers;

  constructor(send: (frame: string) => void, handlers: RequestHandlers) {
    this.#send = send;
    this.#handlers = handlers;
  }

  /** Never rejects. */
  async receive(id: RequestId, method: string, params: unknown): Promise<void> {
    const { onRequest } = this.#handlers;
    if (
      !onRequest ||
      (method !== "session/request_permission" && method !== "elicitation/create")
    ) {
      return this.#refuse(id, RpcCode.methodNotFound, "Method not found");
    }
    if (!isRecord(params) || typeof params.sessionId !== "string") {
      this.#refuse(id, RpcCode.invalidParams, "Invalid params");
      return this.#handlers.report(malformedFrame(`${method} names no session`));
    }
    const { sessionId } = params;
    const controller = new AbortController();
    const isOpen = (): boolean => this.#open.get(id) === controller;
    const respond = (result: unknown): void => {
      if (!isOpen()) return;
      // An answer that is too large throws here, and leaves the request open for another.
      this.#send(resultFrame(id, result));
      this.#open.delete(id);
    };
    this.#open.set(id, controller);
    try {
      const request = { method, sessionId, params, respond, signal: controller.signal };
      await onRequest(request as unknown as AgentRequest);
    } catch (cause) {
      // A handler that passed the signal on rejects with its reason, and has not failed.
      if (controller.signal.aborted && cause === controller.signal.reason) return;
      if (isOpen()) this.#refuse(id, RpcCode.internal, "Internal error");
      this.#handlers.report(handlerFailed("onRequest", cause, sessionId));
    }
  }

  cancel(id: RequestId): void {
    if (this.#open.has(id)) this.#refuse(id, RpcCode.cancelled, "Request cancelled");
  }

  abortAll(): void {
    const controllers = [...this.#open.values()];
    this.#open.clear();
    for (const controller of controllers) controller.abort();
  }

  #refuse(id: RequestId, code: number, message: string): void {
    const controller = this.#open.get(id);
    this.#open.delete(id);
    this.#send(errorFrame(id, new RpcError(code, message)));
    controller?.abort();
  }
}
