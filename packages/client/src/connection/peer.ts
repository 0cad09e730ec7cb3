import {
  keepNumbers,
  MAX_FRAME_BYTES,
  WholeLists,
  type SessionUpdate,
  type WebSocketLike,
} from "#protocol";
import { Calls, classify, errorFrame, isRecord, notificationFrame, resultFrame } from "#rpc";
import { RpcCode, RpcError, type RequestId } from "#rpc";
import { handlerFailed, malformedFrame, notConnected, serverError } from "../errors.js";
import { TantraAcpError } from "../errors.js";
import type { Timing } from "../options.js";
import type { AgentRequest } from "../transcript/types.js";
import type { Chain } from "./chain.js";
import { Heartbeat } from "./heartbeat.js";

const DENIED = 1008;

export interface PeerHandlers extends RequestHandlers {
  /** Never throws. A promise holds back the frames that follow. */
  update(sessionId: string, update: SessionUpdate): Promise<void> | void;
  /** Hears any notification that is no update of a session. */
  notified?(method: string, params: Record<string, unknown>): void;
  /** The session's next updates replace all that it has had. */
  restart(sessionId: string): void;
  /** What the session has had is wrong, and it is to be resumed. */
  reopen(sessionId: string): void;
  publish(): void;
}

/** Speaks for a server that lacks the profile. Once a peer has one, all traffic goes through it. */
export interface Translator extends Pick<Peer, "call" | "close">, Pick<PeerHandlers, "update"> {
  request(request: AgentRequest): void;
}

export interface Params {
  sessionId?: string;
  _meta?: { tantra?: { commandId?: string; mode?: string }; "tantra-acp"?: object };
  [name: string]: unknown;
}

/** JSON-RPC over one socket. Once it has closed, nothing that the socket does has any effect. */
export class Peer {
  /** Stays pending if the socket never opens. */
  readonly opened: Promise<void>;
  readonly heartbeat: Heartbeat;
  readonly #socket: WebSocketLike;
  readonly #handlers: PeerHandlers;
  readonly #calls = new Calls((frame) => this.#send(frame));
  readonly #requests: Requests;
  readonly #lists = new WholeLists();
  readonly #chain: Chain;
  translator: Translator | undefined;
  closed = false;

  constructor(
    socket: WebSocketLike,
    chain: Chain,
    timing: Timing,
    handlers: PeerHandlers,
    onLost: (error: TantraAcpError) => void,
  ) {
    const lost = (why: string, code: "closed" | "unauthorized" = "closed"): void => {
      if (!this.closed) onLost(new TantraAcpError(code, why));
    };
    this.#socket = socket;
    this.#handlers = handlers;
    this.#chain = chain;
    this.#requests = new Requests((frame) => this.#send(frame), {
      ...handlers,
      onRequest:
        handlers.onRequest &&
        ((request) =>
          this.translator ? this.translator.request(request) : handlers.onRequest!(request)),
    });
    this.heartbeat = new Heartbeat(
      timing,
      () => void this.ping().catch(() => {}),
      () => lost("The server stopped answering"),
    );
    this.opened = new Promise((resolve) => socket.addEventListener("open", resolve));
    socket.addEventListener("error", () => lost("The socket failed"));
    let heard = false;
    socket.addEventListener("close", ({ code }) =>
      // After a frame, this code only asks for fresh credentials, and the next dial will tell.
      code === DENIED && !heard
        ? lost("The server refused the connection.", "unauthorized")
        : lost(`The socket closed with code ${code}`),
    );
    socket.addEventListener("message", ({ data }) => {
      if (this.closed) return;
      heard = true;
      this.heartbeat.heard();
      // A backlog dies with its socket: the next one replays from the cursors.
      chain.push(() => (this.closed ? undefined : this.#receive(data)));
    });
  }

  /** `apply` runs inside the chain, so what it changes is in place before the next frame. */
  call<Shape>(method: string, params: Params, apply?: (result: Shape) => void): Promise<Shape> {
    return this.translator?.call(method, params, apply) ?? this.request(method, params, apply);
  }

  /** As `call`, but sent as it is. */
  request<Shape>(method: string, params: Params, apply?: (result: Shape) => void): Promise<Shape> {
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void => reject(errorAbout(params, error));
      const succeed = (answer: unknown): void => {
        const result = (isRecord(answer) ? answer : {}) as Shape;
        apply?.(result);
        resolve(result);
      };
      try {
        this.#calls.start(method, params, { resolve: succeed, reject: fail });
      } catch (error) {
        fail(error);
      }
    });
  }

  /** No server has this method. Its refusal is as good an answer as any, so only a drop rejects. */
  async ping(): Promise<void> {
    await this.request("_tantra_acp/ping", {}).catch((error: TantraAcpError) => {
      if (error.code === "closed") throw error;
    });
  }

  notify(method: string, params: Params): void {
    this.#send(notificationFrame(method, params));
  }

  /** Runs a task between two frames. It must not throw. */
  inTurn(task: () => Promise<void> | void): void {
    this.#chain.push(task);
  }

  close(): void {
    this.closed = true;
    this.heartbeat.stop();
    this.#socket.close(1000);
    this.translator?.close();
    this.#calls.rejectAll(notConnected());
    this.#requests.abortAll();
  }

  #send(frame: string): void {
    if (this.closed) throw notConnected();
    this.#socket.send(checkSize(frame));
  }

  #receive(data: unknown): Promise<void> | void {
    const message = classify(parse(data));
    if (message.type === "response") return this.#calls.settle(message);
    if (message.type === "invalid") return this.#handlers.report(malformedFrame("not JSON-RPC"));
    const { method, params } = message;
    if (message.type === "request") return void this.#requests.receive(message.id, method, params);
    const { sessionId, update, requestId } = isRecord(params) ? params : {};
    if (method === "$/cancel_request") return this.#requests.cancel(requestId as RequestId);
    if (method !== "session/update")
      return isRecord(params) ? this.#handlers.notified?.(method, params) : undefined;
    if (typeof sessionId === "string" && isRecord(update) && update.sessionUpdate) {
      const sent = update as SessionUpdate;
      if (this.translator) return this.translator.update(sessionId, sent);
      return this.#handlers.update(sessionId, this.#lists.expand(sessionId, sent));
    }
    this.#handlers.report(malformedFrame("an update without a session or a kind"));
  }
}

function parse(data: unknown): unknown {
  try {
    // A server in another language can send a 19-digit id, which must not be shown rounded.
    return typeof data === "string" ? JSON.parse(keepNumbers(data)) : undefined;
  } catch {
    return undefined;
  }
}

/** The server would close the connection on a larger frame, and again on each retry. */
export function checkSize(frame: string): string {
  if (frame.length > MAX_FRAME_BYTES || new TextEncoder().encode(frame).length > MAX_FRAME_BYTES) {
    throw new TantraAcpError("too_large", "The message is over the limit of 1 MiB");
  }
  return frame;
}

/** Names the session and the command in whatever made a call fail. */
export function errorAbout({ sessionId, _meta }: Params, error: unknown): TantraAcpError {
  const details = { sessionId, commandId: _meta?.tantra?.commandId };
  if (error instanceof RpcError) return serverError(error, details);
  if (!(error instanceof TantraAcpError))
    return new TantraAcpError("invalid_params", String(error), { ...details, cause: error });
  const { code, message, rpcCode, reason, retryable } = error;
  return new TantraAcpError(code, message, { rpcCode, reason, retryable, ...details });
}

export interface RequestHandlers {
  onRequest?: (request: AgentRequest) => unknown;
  report(error: TantraAcpError): void;
}

/** The server's requests on one socket. Each gets one answer at most. */
class Requests {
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
