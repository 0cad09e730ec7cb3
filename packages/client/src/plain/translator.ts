import { listOf } from "#protocol";
import type { AvailableCommand, ConfigOption, ContentBlock, SessionPage } from "#protocol";
import type { Timer } from "../connection/connection.js";
import type { Params, Peer, PeerHandlers, Translator } from "../connection/peer.js";
import { handlerFailed, hasCode, notConnected, TantraAcpError } from "../errors.js";
import type { AgentRequest } from "../transcript/types.js";
import type { OpenAsks } from "./open-asks.js";
import type { Addressed, SessionLog } from "./session-log.js";
import type { SessionLogs } from "./session-logs.js";
import { AUTH_REQUIRED, type SignInGate } from "./sign-in.js";
import type { PlainUpdate } from "./wire.js";

/** How long after a resume the agent has to repeat a request that the last socket took with it. */
const REPEAT_MS = 2000;
const LOST_ASK = "The agent waits for an answer to a question that this page does not have";

interface Opened {
  sessionId?: string;
  configOptions?: ConfigOption[];
  availableCommands?: AvailableCommand[];
}

type Apply = (result: object) => void;

/** Stands between the engine and one socket to a plain agent, and answers as the profile would. */
export class PlainTranslator implements Translator {
  readonly #peer: Peer;
  readonly #handlers: PeerHandlers;
  readonly #logs: SessionLogs;
  readonly #asks: OpenAsks;
  readonly #signIn: SignInGate;
  /** The roots that the agent has made or resumed on this socket. */
  readonly #active = new Map<string, Timer | undefined>();

  constructor(
    peer: Peer,
    handlers: PeerHandlers,
    parts: { logs: SessionLogs; asks: OpenAsks; signIn: SignInGate },
  ) {
    this.#peer = peer;
    this.#handlers = handlers;
    this.#logs = parts.logs;
    this.#asks = parts.asks;
    this.#signIn = parts.signIn;
    // Later, because the app may be in the middle of answering.
    this.#asks.onChange = (rootId) =>
      queueMicrotask(() => peer.inTurn(() => this.#showAsks(rootId)));
  }

  call<Shape>(method: string, params: Params, apply?: (result: Shape) => void): Promise<Shape> {
    return this.#route(method, params, apply as Apply | undefined) as Promise<Shape>;
  }

  update(sessionId: string, update: PlainUpdate): Promise<void> | void {
    const isLive = this.#logs.get(sessionId)?.reader !== undefined;
    if (isLive && update.sessionUpdate === "state_update" && update.error?.code === AUTH_REQUIRED)
      this.#signIn.require(update.error.message);
    return this.#deliver(this.#logs.add(sessionId, update));
  }

  request(request: AgentRequest): void {
    const { sessionId, method, params } = request;
    // No other mode was advertised, and an answer as to a form would be a false one.
    if (method === "elicitation/create" && params.mode !== "form")
      return request.respond({ action: "decline" });
    const call = method === "session/request_permission" && params.subject?.toolCall;
    if (call) {
      const update = { ...call, sessionUpdate: "tool_call_update" } as const;
      void this.update(sessionId, update);
    }
    this.#asks.receive(this.#logs.obtain(sessionId).rootId, request);
  }

  /** A child that works on after its parent is idle has to be cancelled by itself. */
  cancel(rootId: string): void {
    const stopped = new TantraAcpError("unauthorized", "Stopped while it waited for a sign-in");
    this.#signIn.abandon(stopped, (params) => params.sessionId === rootId && "prompt" in params);
    this.#peer.notify("session/cancel", { sessionId: rootId });
    for (const { id, cancellable, state } of this.#logs.family(rootId))
      if (cancellable && state !== "idle") this.#peer.notify("session/cancel", { sessionId: id });
  }

  close(): void {
    for (const timer of this.#active.values()) clearTimeout(timer);
    this.#logs.socketEnded();
    this.#asks.socketEnded();
    this.#signIn.socketEnded(notConnected());
  }

  async #route(method: string, params: Params, apply?: Apply): Promise<object> {
    const sessionId = params.sessionId!;
    switch (method) {
      case "session/new":
        return this.#create(params, apply);
      case "session/resume":
        return this.#resume(sessionId, params.cwd as string, apply);
      case "session/prompt":
        return this.#prompt(sessionId, params, apply);
      case "session/list":
        return this.#list(params);
      case "session/close":
        // Not sent, because it would cancel the session's work.
        for (const log of this.#logs.family(sessionId)) log.unfollow();
        this.#asks.takeBack(sessionId);
        return {};
      case "session/delete":
        return this.#request(method, params, (result) => {
          this.#logs.drop(sessionId);
          this.#active.delete(sessionId);
          apply?.(result);
        });
      case "_tantra/session/claim_writer":
        apply?.({});
        return {};
      case "tool_call/cancel": {
        const { calls } = this.#logs.get(sessionId)?.reader ?? {};
        const terminalId = calls?.cancellableTerminal(params.toolCallId as string);
        if (terminalId) return this.#request("terminal/cancel", { sessionId, terminalId });
      }
    }
    return this.#request(method, params, apply);
  }

  async #request<Shape extends object>(
    method: string,
    params: Params,
    apply?: (result: Shape) => void,
  ): Promise<Shape> {
    for (;;) {
      try {
        return await this.#peer.request(method, params, apply);
      } catch (error) {
        if ((error as TantraAcpError).rpcCode !== AUTH_REQUIRED) throw error;
        await this.#signIn.hold(params, error as TantraAcpError);
      }
    }
  }

  async #create(params: Params, apply?: Apply): Promise<Opened> {
    const result = await this.#request<Opened>("session/new", params, (made) => {
      if (made.sessionId) this.#activate(this.#logs.obtain(made.sessionId), made);
    });
    const log = this.#logs.get(result.sessionId ?? "");
    if (log) this.#logs.about(log.id).cwd = params.cwd as string;
    await this.#inTurn(() => {
      apply?.(result);
      return log && inOrder([() => this.#deliver(log.follow()), () => this.#showSnapshot(log)]);
    });
    return result;
  }

  async #resume(sessionId: string, cwd: string, apply?: Apply): Promise<Opened> {
    const rootId = this.#logs.get(sessionId)?.rootId ?? sessionId;
    const result = this.#active.has(rootId) ? {} : await this.#replay(sessionId, cwd);
    // In one go, so that a page never shows the transcript half replaced.
    await this.#inTurn(() => {
      const log = this.#logs.obtain(sessionId);
      this.#handlers.restart(sessionId);
      return inOrder([
        () => this.#deliver(log.follow()),
        () => apply?.({}),
        () => this.#showSnapshot(log),
      ]);
    });
    return result;
  }

  async #replay(sessionId: string, defaultCwd: string): Promise<Opened> {
    const remembered = this.#logs.about(sessionId);
    // A child comes with its root's replay, or not at all.
    if (remembered.isChild)
      throw new TantraAcpError("not_found", "Session not found", { sessionId });
    const cwd = remembered.cwd ?? defaultCwd;
    const log = this.#logs.restart(sessionId);
    try {
      const params = { sessionId, cwd, replayFrom: { type: "start" } };
      return await this.#request<Opened>("session/resume", params, (result) => {
        log.markResumed();
        this.#activate(log, result);
      });
    } catch (error) {
      // The agent may insist on the session's own directory, which only the list tells.
      if (hasCode(error, "invalid_params")) await this.#findInList(sessionId);
      if ((remembered.cwd ?? cwd) === cwd) throw error;
      return this.#replay(sessionId, defaultCwd);
    }
  }

  async #findInList(sessionId: string): Promise<void> {
    let cursor: string | undefined;
    do cursor = (await this.#list({ cursor })).nextCursor;
    while (cursor && !this.#logs.about(sessionId).cwd);
  }

  async #list(params: Params): Promise<SessionPage> {
    const page = await this.#request<SessionPage>("session/list", params);
    const sessions = listOf(page.sessions).map(({ title, updatedAt, ...info }) => ({
      ...info,
      ...(title && { title }),
      updatedAt: updatedAt ?? "",
    }));
    await this.#inTurn(() => this.#deliver(this.#logs.noteListed(sessions)));
    return { sessions, ...(page.nextCursor && { nextCursor: page.nextCursor }) };
  }

  async #prompt(sessionId: string, params: Params, apply?: Apply): Promise<object> {
    const commandId = params._meta!.tantra!.commandId!;
    const { promptIds } = this.#logs.about(sessionId);
    const answered = (messageId?: string): void => {
      if (promptIds.answered(commandId, messageId)) this.#handlers.reopen(sessionId);
    };
    const accepted = { messageId: commandId };
    promptIds.sent(commandId, params.prompt as ContentBlock[]);
    try {
      const keyed = { ...params, idempotencyKey: commandId };
      await this.#request<typeof accepted>("session/prompt", keyed, ({ messageId }) => {
        answered(messageId);
        apply?.(accepted);
      });
      return accepted;
    } catch (error) {
      if (!hasCode(error, "closed")) answered();
      throw error;
    }
  }

  #activate(log: SessionLog, { configOptions, availableCommands }: Opened): void {
    log.add({ sessionUpdate: "config_option_update", configOptions: listOf(configOptions) });
    // Many agents list their commands in an update, which may have come first.
    if (availableCommands)
      log.add({ sessionUpdate: "available_commands_update", availableCommands });
    const giveUpOnAsks = (): void => {
      this.#asks.dropUnrepeated(log.id);
      if (log.state !== "requires_action" || this.#asks.listOf(log.id).length > 0) return;
      const description = "Stop the turn, unless another tab has the question.";
      const notice = { severity: "warning", title: LOST_ASK, description } as const;
      this.#peer.inTurn(() => this.update(log.id, { sessionUpdate: "notice", ...notice }));
    };
    this.#active.set(log.id, setTimeout(giveUpOnAsks, REPEAT_MS));
  }

  /** Every client of a plain agent may write, and the agent shows no queue. */
  #showSnapshot({ id, rootId }: SessionLog): Promise<void> | void {
    if (id !== rootId) return;
    const snapshot: Addressed[] = [
      [id, { sessionUpdate: "_tantra_writer", writer: true, reason: "claimed" }],
      [id, { sessionUpdate: "_tantra_queue_update", entries: [] }],
    ];
    return inOrder([() => this.#deliver(snapshot), () => this.#showAsks(id)]);
  }

  #showAsks(rootId: string): Promise<void> | void {
    if (this.#peer.closed || !this.#logs.get(rootId)?.reader) return;
    const list = { sessionUpdate: "_tantra_acp_asks", asks: this.#asks.listOf(rootId) } as const;
    return inOrder([
      () => this.#deliver([[rootId, list]]),
      () => this.#asks.offer(rootId).forEach((request) => void this.#offer(request)),
    ]);
  }

  async #offer(request: AgentRequest): Promise<void> {
    try {
      await this.#handlers.onRequest?.(request);
    } catch (cause) {
      if (request.signal.aborted && cause === request.signal.reason) return;
      const isForm = request.method === "elicitation/create";
      request.respond(isForm ? { action: "cancel" } : { outcome: { outcome: "cancelled" } });
      this.#handlers.report(handlerFailed("onRequest", cause, request.sessionId));
    }
  }

  #deliver(updates: Addressed[]): Promise<void> | void {
    return inOrder(
      updates.map(([sessionId, update]) => () => {
        return this.#peer.closed ? undefined : this.#handlers.update(sessionId, update);
      }),
    );
  }

  /** Runs between two frames, and rejects if the socket has ended by then. */
  #inTurn(task: () => Promise<void> | void): Promise<void> {
    return new Promise((resolve, reject) => {
      const run = (): Promise<void> | void => {
        try {
          if (this.#peer.closed) throw notConnected();
          return inOrder([task, resolve]);
        } catch (error) {
          reject(error);
        }
      };
      this.#peer.inTurn(run);
    });
  }
}

/** Stays synchronous for as long as the steps do. */
function inOrder(steps: (() => Promise<void> | void)[], from = 0): Promise<void> | void {
  for (let index = from; index < steps.length; index++) {
    const pending = steps[index]!();
    if (pending) return pending.then(() => inOrder(steps, index + 1));
  }
}
