import { handlerFailed } from "../errors.js";
import type { AgentRequest } from "../transcript/types.js";
import { inOrder } from "./delivery.js";
import type { OpenAsks } from "./open-asks.js";
import { objectionTo } from "./questions.js";
import type { SessionLog } from "./session-log.js";
import { readRequest } from "./shapes.js";
import type { Shared } from "./shared.js";

/** How long after a resume the agent has to repeat a request that the last socket took with it. */
const REPEAT_MS = 2000;
const LOST_ASK = "The agent waits for an answer to a question that this page does not have";
const CANNOT_SHOW = "The agent asked a question that this page cannot show";

/** Takes the agent's requests on one socket to the app, each as an ask of its tree. */
export class AgentRequests {
  readonly #shared: Shared;
  readonly #asks: OpenAsks;
  /** Until a session is open, its tree is unknown, and a replay would misplace the request's call. */
  readonly #early = new Set<AgentRequest>();
  readonly #repeatTimers = new Map<string, ReturnType<typeof setTimeout>>();

  constructor(shared: Shared, asks: OpenAsks) {
    this.#shared = shared;
    this.#asks = asks;
    // Not at once, because the app may be in the middle of answering.
    asks.onChange = (rootId) =>
      queueMicrotask(() => shared.delivery.later(() => this.show(rootId)));
  }

  receive(request: AgentRequest): void {
    this.#early.add(readRequest(request));
    this.admit();
  }

  /** Makes asks of the requests whose session is open by now. */
  admit(): void {
    for (const request of this.#early) {
      const log = this.#shared.logs.get(request.sessionId);
      if (log?.root.phase !== "open") continue;
      this.#early.delete(request);
      if (!request.signal.aborted) this.#ask(log, request);
    }
  }

  /** The agent has made or resumed a root. */
  opened(root: SessionLog): void {
    const giveUp = (): void => this.#shared.delivery.later(() => this.#dropUnrepeated(root));
    clearTimeout(this.#repeatTimers.get(root.id));
    this.#repeatTimers.set(root.id, setTimeout(giveUp, REPEAT_MS));
    this.admit();
  }

  /** Gives the app a tree's list of asks, and then those that it does not have as requests. */
  show(rootId: string): Promise<void> | void {
    const { logs, delivery } = this.#shared;
    if (!logs.get(rootId)?.reader) return;
    const list = { sessionUpdate: "_tantra_acp_asks", asks: this.#asks.listOf(rootId) } as const;
    return inOrder([
      () => delivery.now([[rootId, list]]),
      () => this.#asks.offer(rootId).forEach((request) => void this.#offer(request)),
    ]);
  }

  hide(rootId: string): void {
    this.#asks.takeBack(rootId);
  }

  socketEnded(): void {
    for (const timer of this.#repeatTimers.values()) clearTimeout(timer);
    this.#asks.socketEnded();
  }

  #ask(log: SessionLog, request: AgentRequest): void {
    const { delivery } = this.#shared;
    const objection = objectionTo(request);
    if (objection) {
      dismiss(request);
      return void delivery.now(log.root.notify("warning", CANNOT_SHOW, objection));
    }
    const { subject } = request.method === "session/request_permission" ? request.params : {};
    if (subject?.type === "tool_call")
      void delivery.now(log.add({ ...subject.toolCall, sessionUpdate: "tool_call_update" }));
    this.#asks.receive(log.root.id, request);
  }

  async #offer(request: AgentRequest): Promise<void> {
    const { engine } = this.#shared;
    try {
      await engine.onRequest?.(request);
    } catch (cause) {
      if (request.signal.aborted && cause === request.signal.reason) return;
      dismiss(request);
      engine.report(handlerFailed("onRequest", cause, request.sessionId));
    }
  }

  #dropUnrepeated(root: SessionLog): Promise<void> | void {
    this.#asks.dropUnrepeated(root.id);
    if (root.state !== "requires_action" || this.#asks.listOf(root.id).length > 0) return;
    const advice = "Stop the turn, unless another tab has the question.";
    return this.#shared.delivery.now(root.notify("warning", LOST_ASK, advice));
  }
}

/** Answers that the user has made no choice. */
function dismiss({ method, respond }: AgentRequest): void {
  respond(
    method === "elicitation/create" ? { action: "cancel" } : { outcome: { outcome: "cancelled" } },
  );
}
