import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type * as acp from "@agentclientprotocol/sdk";
import { ExplainedError } from "../../../runtime/index.js";
import { MAX_OUTPUT_CHARACTERS, OversizeError, storable } from "../../../runtime/limits.js";

export interface QuestionSignals {
  /** The agent has taken the question back. */
  withdrawn: AbortSignal;
  /** The agent says that what its link led to has been done. That can come after the answer. */
  completed: AbortSignal;
}

/** What an agent sends to one of its sessions. */
export interface SessionListener {
  update(update: acp.SessionUpdate): void;
  permit(
    request: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<acp.RequestPermissionResponse>;
  question(
    request: acp.CreateElicitationRequest,
    signals: QuestionSignals,
  ): Promise<acp.CreateElicitationResponse>;
  /** Resolves when it can take more. */
  ready(): Promise<void>;
  /** Nothing more will come. */
  end(): void;
}

const KNOWN_UPDATES: Record<acp.SessionUpdate["sessionUpdate"], true> = {
  user_message_chunk: true,
  agent_message_chunk: true,
  agent_thought_chunk: true,
  tool_call: true,
  tool_call_update: true,
  plan: true,
  plan_update: true,
  plan_removed: true,
  available_commands_update: true,
  current_mode_update: true,
  config_option_update: true,
  session_info_update: true,
  usage_update: true,
  notice: true,
  compaction_update: true,
  compaction_summary_chunk: true,
  subagent_update: true,
  session_message: true,
  session_message_chunk: true,
};

/** Hands what an agent sends to the session that it names. */
export class Inbound {
  readonly #listeners = new Map<string, SessionListener>();
  /** An agent may speak of a new session before it answers with that session's id. */
  readonly #early = new HeldUpdates<acp.SessionNotification>();
  /** By `elicitationId`, the links that wait for an answer, or have been opened. */
  readonly #links = new Map<unknown, AbortController>();
  #opening = 0;

  connect(app: acp.ClientApp, { readable, writable }: acp.Stream): acp.ClientConnection {
    return app
      .onNotification("session/update", ({ params }) => this.#deliver(params))
      .onRequest("session/request_permission", ({ params, signal }) => {
        const listener = this.#listeners.get(params.sessionId);
        return listener?.permit(params, signal) ?? { outcome: { outcome: "cancelled" } };
      })
      .onRequest("elicitation/create", ({ params, signal }) => this.#ask(params, signal))
      .onNotification("elicitation/complete", ({ params: { elicitationId } }) => {
        this.#links.get(elicitationId)?.abort();
        this.#links.delete(elicitationId);
      })
      .connect({ writable, readable: this.#paced(readable) });
  }

  /** Keeps updates for sessions that nobody listens to yet, while `open` runs. */
  async expecting<T>(open: () => Promise<T>): Promise<T> {
    this.#opening++;
    try {
      return await open();
    } finally {
      if (--this.#opening === 0) this.#early.take();
    }
  }

  has(sessionId: string): boolean {
    return this.#listeners.has(sessionId);
  }

  listen(sessionId: string, listener: SessionListener): void {
    if (this.#listeners.has(sessionId)) {
      throw new ExplainedError(
        `The agent answered with session ${sessionId}, which is already open`,
      );
    }
    this.#listeners.set(sessionId, listener);
    for (const notification of this.#early.take()) this.#deliver(notification);
  }

  forget(sessionId: string): void {
    const listener = this.#listeners.get(sessionId);
    this.#listeners.delete(sessionId);
    listener?.end();
  }

  end(): void {
    for (const sessionId of this.#listeners.keys()) this.forget(sessionId);
  }

  /**
   * The SDK reads as fast as it is given. This gives it a message only when that message's session
   * can take it, so an agent that outruns the store fills its pipe and waits.
   */
  #paced(messages: acp.Stream["readable"]): acp.Stream["readable"] {
    const reader = messages.getReader();
    return new ReadableStream({
      pull: async (controller) => {
        let next = await reader.read();
        // The SDK would print an error for each update of a kind that is newer than it is.
        while (!next.done && isUnknownUpdate(next.value)) next = await reader.read();
        if (next.done) return controller.close();
        const { params } = next.value as { params?: { sessionId?: string } };
        await this.#listeners.get(params?.sessionId ?? "")?.ready();
        controller.enqueue(next.value);
      },
      cancel: (reason) => reader.cancel(reason),
    });
  }

  async #ask(
    request: acp.CreateElicitationRequest,
    withdrawn: AbortSignal,
  ): Promise<acp.CreateElicitationResponse> {
    const listener = "sessionId" in request && this.#listeners.get(String(request.sessionId));
    if (!listener) return { action: "decline" };
    const completion = new AbortController();
    const linkId = "elicitationId" in request ? request.elicitationId : undefined;
    if (linkId !== undefined) this.#links.set(linkId, completion);
    let response: acp.CreateElicitationResponse | undefined;
    try {
      response = await listener.question(request, { withdrawn, completed: completion.signal });
      return response;
    } finally {
      if (response?.action !== "accept") this.#links.delete(linkId);
    }
  }

  #deliver(notification: acp.SessionNotification): void {
    const listener = this.#listeners.get(notification.sessionId);
    if (listener) listener.update(notification.update);
    else if (this.#opening > 0) this.#early.add(notification);
  }
}

function isUnknownUpdate(message: acp.AnyMessage): boolean {
  const { method, params } = message as { method?: string; params?: acp.SessionNotification };
  const kind = params?.update?.sessionUpdate;
  return (
    method === "session/update" && typeof kind === "string" && !Object.hasOwn(KNOWN_UPDATES, kind)
  );
}

/** What an agent sends while there is no turn to show it in. What does not fit is dropped. */
export class HeldUpdates<Item extends SessionUpdate | { update: SessionUpdate }> {
  readonly #items: Item[] = [];
  #room: number = MAX_OUTPUT_CHARACTERS;

  add(item: Item): void {
    try {
      this.#room -= JSON.stringify(storable(item, "An update", this.#room)).length;
      this.#items.push(item);
    } catch (error) {
      if (!(error instanceof OversizeError)) throw error;
    }
  }

  take(): Item[] {
    this.#room = MAX_OUTPUT_CHARACTERS;
    return this.#items.splice(0);
  }
}
