import { joinText, type ContentBlock } from "#protocol";
import { RpcCode } from "#rpc";
import type { Params } from "../connection/peer.js";
import { hasCode, TantraAcpError } from "../errors.js";
import type { AgentRequests } from "./agent-requests.js";
import { inOrder } from "./delivery.js";
import type { Addressed, SessionLog } from "./session-log.js";
import { readOpened, readPage, readTitle, type Opened, type ListedPage } from "./shapes.js";
import type { Apply, Shared } from "./shared.js";

const FROM_START = { type: "start" };

/** The `session/` methods, asked of a plain agent and answered as the profile would. */
export class SessionMethods {
  readonly #shared: Shared;
  readonly #requests: AgentRequests;

  constructor(shared: Shared, requests: AgentRequests) {
    this.#shared = shared;
    this.#requests = requests;
  }

  async create(params: Params, apply: Apply): Promise<Opened> {
    const { logs, signIn, delivery } = this.#shared;
    let made: Opened = {};
    await signIn.request("session/new", params, (result) => {
      made = readOpened(result);
      if (!made.sessionId) return;
      logs.about(made.sessionId).directories = { cwd: params.cwd as string };
      this.#opened(logs.obtain(made.sessionId), made);
    });
    await delivery.run(() => {
      const log = logs.get(made.sessionId ?? "");
      apply(made);
      return log && inOrder([() => delivery.now(log.follow()), () => this.#showSnapshot(log)]);
    });
    return made;
  }

  /** The agent is asked once on each socket. After that the log has all that a replay would bring. */
  async resume({ sessionId, cwd }: Params, apply: Apply): Promise<Opened> {
    const { logs, delivery, engine } = this.#shared;
    const isOpen = logs.get(sessionId!)?.root.phase === "open";
    const result = isOpen ? {} : await this.#replay(sessionId!, cwd as string);
    // In one go, so that a page never shows the transcript half replaced.
    await delivery.run(() => {
      const log = logs.obtain(sessionId!);
      engine.restart(log.id);
      return inOrder([
        () => delivery.now(log.follow()),
        () => apply({}),
        () => this.#showSnapshot(log),
      ]);
    });
    return result;
  }

  /** Sends a prompt under its command id as `idempotencyKey`, and sees that it shows under that id. */
  async prompt(params: Params, apply: Apply): Promise<object> {
    const { logs, files, signIn, delivery, engine } = this.#shared;
    const sessionId = params.sessionId!;
    const commandId = params._meta!.tantra!.commandId!;
    const linked = params.prompt as ContentBlock[];
    const content = files.embedIn(linked);
    const { promptIds } = logs.about(sessionId);
    const log = logs.obtain(sessionId);
    const turnStart = log.nextTurnStart;
    const accepted = { messageId: commandId };

    function hearAnswer({ messageId: named }: { messageId?: unknown }): void {
      files.answered(linked);
      const guessed = promptIds.messageIdOf(commandId);
      const messageId = typeof named === "string" ? named : (guessed ?? commandId);
      if (promptIds.accepted(commandId, messageId)) engine.reopen(sessionId);
      delivery.later(() => showUnlessEchoed(messageId));
      apply(accepted);
    }

    /** The echo may come after the response, or never, and the reply must not show above its prompt. */
    function showUnlessEchoed(messageId: string): Promise<void> | void {
      if (promptIds.wasEchoed(messageId)) return;
      const due = log.addStandIn({ sessionUpdate: "user_message", messageId, content }, turnStart);
      return due ? delivery.now(due) : engine.reopen(sessionId);
    }

    /** A prompt that seemed to show has left the outbox, where its refusal would have shown. */
    function reportIfShown({ message, rpcCode }: TantraAcpError): void {
      if (promptIds.messageIdOf(commandId) === undefined || rpcCode === RpcCode.cancelled) return;
      const description = `That is the agent's answer to “${joinText(content, " ")}”.`;
      delivery.later(() => delivery.now(log.notify("error", message, description)));
    }

    function hearRefusal(error: TantraAcpError): void {
      files.answered(linked);
      promptIds.refused(commandId);
      if (error.code !== "not_found") return reportIfShown(error);
      // The agent has closed the session or lost it, and only a resume tells which.
      logs.drop(sessionId);
      engine.reopen(sessionId);
    }

    promptIds.sent(commandId, content);
    try {
      const request = { ...params, prompt: content, idempotencyKey: commandId };
      await signIn.request("session/prompt", request, hearAnswer);
      return accepted;
    } catch (error) {
      if ((error as TantraAcpError).code !== "closed") hearRefusal(error as TantraAcpError);
      throw error;
    }
  }

  async list(params: Params): Promise<ListedPage> {
    const { logs, signIn, delivery } = this.#shared;
    const page = readPage(await signIn.request("session/list", params));
    await delivery.run(() => delivery.now(logs.noteListed(page.sessions)));
    return page;
  }

  /** The answer goes in the log too, or a session that is opened again would show the old value. */
  async setOption(params: Params, apply: Apply): Promise<Opened> {
    const { logs, signIn } = this.#shared;
    const result = await signIn.request("session/set_config_option", params, (sent) => {
      const { configOptions } = readOpened(sent);
      if (!configOptions) return;
      logs.get(params.sessionId!)?.add({ sessionUpdate: "config_option_update", configOptions });
      apply({ configOptions });
    });
    return readOpened(result);
  }

  /** The agent need not send an update for a title that it was given. */
  rename({ sessionId, title: asked }: Params): Promise<object> {
    const { logs, signIn, delivery } = this.#shared;
    return signIn.request("session/set_title", { sessionId, title: asked }, (result) => {
      const title = readTitle(result) ?? (asked as string);
      logs.noteTitle(sessionId!, title);
      const due = logs.get(sessionId!)?.add({ sessionUpdate: "session_info_update", title });
      if (due) delivery.later(() => delivery.now(due));
    });
  }

  /** In place of `session/close`, which would cancel the session's work. */
  leave({ sessionId }: Params): object {
    for (const log of this.#shared.logs.family(sessionId!)) log.unfollow();
    this.#requests.hide(sessionId!);
    return {};
  }

  delete(params: Params, apply: Apply): Promise<object> {
    return this.#shared.signIn.request("session/delete", params, (result) => {
      this.#shared.logs.forget(params.sessionId!);
      apply(result);
    });
  }

  async #replay(sessionId: string, defaultCwd: string): Promise<Opened> {
    const { logs, signIn } = this.#shared;
    const known = logs.about(sessionId);
    // A child comes with its root's replay, or not at all.
    if (known.isChild) throw notFound(sessionId);
    // An agent need not refuse a wrong directory, and would then work in it.
    if (!known.directories) await this.#isUnlisted(sessionId);
    const params = { sessionId, cwd: defaultCwd, ...known.directories, replayFrom: FROM_START };
    const log = logs.restart(sessionId);
    try {
      return readOpened(
        await signIn.request("session/resume", params, (result) =>
          this.#opened(log, readOpened(result)),
        ),
      );
    } catch (error) {
      if (hasCode(error, "closed")) throw error;
      logs.drop(sessionId);
      // `invalid_params` means that the session is a child, but some agents also use it for an unknown one.
      const unknown = hasCode(error, "invalid_params") && (await this.#isUnlisted(sessionId));
      if (!unknown && !hasCode(error, "not_found")) throw error;
      logs.forget(sessionId);
      throw unknown ? notFound(sessionId, error) : error;
    }
  }

  /** Reads the list as far as the session. False also if the agent gives no list. */
  async #isUnlisted(sessionId: string): Promise<boolean> {
    const asked = new Set<string | undefined>();
    try {
      for (let cursor: string | undefined; !asked.has(cursor);) {
        asked.add(cursor);
        const page = await this.list({ cursor });
        if (page.sessions.some((each) => each.sessionId === sessionId)) return false;
        cursor = page.nextCursor || undefined;
      }
      return true;
    } catch (error) {
      if (hasCode(error, "closed")) throw error;
      return false;
    }
  }

  #opened(log: SessionLog, { configOptions = [], availableCommands }: Opened): void {
    for (const member of this.#shared.logs.family(log.id)) member.markOpen();
    log.add({ sessionUpdate: "config_option_update", configOptions });
    // Many agents list their commands only in an update, which may have come first.
    if (availableCommands)
      log.add({ sessionUpdate: "available_commands_update", availableCommands });
    this.#requests.opened(log);
  }

  /** Every client of a plain agent may write, and the agent shows no queue. */
  #showSnapshot({ id, parent }: SessionLog): Promise<void> | void {
    if (parent) return;
    const snapshot: Addressed[] = [
      [id, { sessionUpdate: "_tantra_writer", writer: true, reason: "claimed" }],
      [id, { sessionUpdate: "_tantra_queue_update", entries: [] }],
    ];
    return inOrder([() => this.#shared.delivery.now(snapshot), () => this.#requests.show(id)]);
  }
}

function notFound(sessionId: string, cause?: unknown): TantraAcpError {
  return new TantraAcpError("not_found", "Session not found", { sessionId, cause });
}
