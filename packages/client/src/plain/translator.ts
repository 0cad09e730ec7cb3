import type { SessionUpdate } from "#protocol";
import type { Params, Translator } from "../connection/peer.js";
import { malformedFrame } from "../errors.js";
import type { AgentRequest } from "../transcript/types.js";
import { AgentRequests } from "./agent-requests.js";
import type { OpenAsks } from "./open-asks.js";
import { SessionMethods } from "./session-methods.js";
import { readUpdate } from "./shapes.js";
import type { Apply, Shared } from "./shared.js";

/** Updates that are dropped, because they would turn on controls that need a tantra server, such as Edit. */
const RESERVED_UPDATES = /^(_tantra|cursor_update$)/;

/** Stands between the engine and one socket to a plain agent, and gives each message to its part. */
export class PlainTranslator implements Translator {
  readonly #shared: Shared;
  readonly #requests: AgentRequests;
  readonly #sessions: SessionMethods;

  constructor(shared: Shared, asks: OpenAsks) {
    this.#shared = shared;
    this.#requests = new AgentRequests(shared, asks);
    this.#sessions = new SessionMethods(shared, this.#requests);
  }

  call<Shape>(method: string, params: Params, apply?: (result: Shape) => void): Promise<Shape> {
    return this.#route(method, params, (apply as Apply | undefined) ?? ignore) as Promise<Shape>;
  }

  update(sessionId: string, sent: SessionUpdate): Promise<void> | void {
    const { logs, signIn, delivery, engine } = this.#shared;
    const update = readUpdate(sent);
    if (!update) {
      const kind = JSON.stringify(sent.sessionUpdate);
      return engine.report(malformedFrame(`a ${kind} without a field that it needs`));
    }
    if (RESERVED_UPDATES.test(update.sessionUpdate)) return;
    if (update.sessionUpdate === "state_update" && logs.get(sessionId)?.reader)
      signIn.hearFailure(update.error);
    const due = logs.add(sessionId, update);
    if (update.sessionUpdate === "subagent_update") delivery.later(() => this.#requests.admit());
    return delivery.now(due);
  }

  request(request: AgentRequest): void {
    this.#requests.receive(request);
  }

  close(): void {
    this.#requests.socketEnded();
    this.#shared.logs.socketEnded();
    this.#shared.signIn.socketEnded();
  }

  async #route(method: string, params: Params, apply: Apply): Promise<object> {
    const { files, signIn } = this.#shared;
    switch (method) {
      case "session/new":
        return this.#sessions.create(params, apply);
      case "session/resume":
        return this.#sessions.resume(params, apply);
      case "session/list":
        return this.#sessions.list(params);
      case "session/set_config_option":
        return this.#sessions.setOption(params, apply);
      case "_tantra_acp/session/rename":
        return this.#sessions.rename(params);
      case "session/close":
        return this.#sessions.leave(params);
      case "session/delete":
        return this.#sessions.delete(params, apply);
      case "session/prompt":
        return this.#sessions.prompt(params, apply);
      case "tool_call/cancel":
        return this.#cancelCall(params);
      case "_tantra_acp/file/begin":
        return files.begin(params);
      case "_tantra_acp/file/upload":
        return files.upload(params);
      case "_tantra_acp/file/discard":
        return files.discard(params);
      case "_tantra/session/claim_writer":
        apply({});
        return {};
      default:
        return signIn.request(method, params, apply);
    }
  }

  #cancelCall(params: Params): Promise<object> {
    const { logs, signIn } = this.#shared;
    const { sessionId, toolCallId } = params;
    const terminalId = logs.get(sessionId!)?.reader?.calls.cancellableTerminal(String(toolCallId));
    return terminalId === undefined
      ? signIn.request("tool_call/cancel", params)
      : signIn.request("terminal/cancel", { sessionId, terminalId });
  }
}

function ignore(): void {}
