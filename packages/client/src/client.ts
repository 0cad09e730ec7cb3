import {
  newCommandId,
  type ConfigOption,
  type ContentBlock,
  type NewSessionResult,
  type ResumeResult,
  type SessionPage,
  type WriterMode,
} from "#protocol";
import { ClientSession, type PromptResult } from "./client-session.js";
import { rename, setOption, withdraw } from "./connection/methods.js";
import { errorAbout, type Peer } from "./connection/peer.js";
import { notConnected, notOpen, TantraAcpError } from "./errors.js";
import type { ClientOptions, ClientState } from "./options.js";
import { Reporter } from "./reporter.js";
import { Engine } from "./session/engine.js";
import { recordOf } from "./transcript/table.js";

/** Resolves once the server has stored the prompt. Its command id is known at once. */
export type PendingPrompt = Promise<PromptResult> & { commandId: string };

type Empty = Record<string, never>;

/**
 * A client for ACP v2 with the tantra profile. It reconnects by itself, hands over each update
 * exactly once, and never lets a prompt run twice.
 *
 * @example
 * const client = new TantraAcpClient({
 *   url: "ws://localhost:4780/acp",
 *   onUpdate: (sessionId, update) => console.log(update.sessionUpdate),
 *   onRequest: (request) => askOf(request).respond(confirm("Allow?")),
 * });
 * await client.connect();
 * const { sessionId } = await client.newSession();
 * await client.prompt(sessionId, [{ type: "text", text: "deploy" }]);
 */
export class TantraAcpClient {
  readonly #engine: Engine<ClientSession>;
  readonly #reporter: Reporter;

  /** Nothing happens until `connect()`. */
  constructor(options: ClientOptions) {
    if (!options.url) {
      throw new TantraAcpError(
        "invalid_params",
        "url must be a ws:// or wss:// URL, or return one",
      );
    }
    if (options.acceptPlain && !options.onReset) {
      const message = "acceptPlain needs onReset, or each reconnect would double the text";
      throw new TantraAcpError("invalid_params", message);
    }
    let { clientId } = options;
    const engine: Engine<ClientSession> = (this.#engine = new Engine({
      ...options,
      clientId: () => (clientId ??= newCommandId()),
      resets: options.onReset !== undefined,
      createSession: (id) => new ClientSession(id, engine, options, this.#reporter),
      publish: () => this.#reporter.publish(),
      cursorMoved: () => this.#reporter.publishSoon(),
      report: (error) => this.#reporter.report(error),
    }));
    this.#reporter = new Reporter(options, () => ({
      ...engine.connection.state,
      sessions: recordOf(engine.sessions.all().map(({ id, status }) => [id, status])),
    }));
  }

  /** What `onState` gets. It is the same object until something changes. */
  get state(): ClientState {
    return this.#reporter.state;
  }

  /** Dials and resumes every open session. It keeps trying, and rejects once the client fails. */
  connect(): Promise<void> {
    return this.#engine.connection.connect();
  }

  /** Closes the socket and rejects outstanding calls. Sessions and cursors stay for `connect()`. */
  disconnect(): void {
    this.#engine.connection.disconnect();
  }

  /**
   * For when the network may have changed: cuts a wait short, starts over after `failed`, or
   * checks that an open socket is alive. After `disconnect()` it does nothing.
   */
  retryNow(): void {
    this.#engine.connection.retryNow();
  }

  /** Creates a session and opens it, with this client as its writer. */
  async newSession(): Promise<NewSessionResult> {
    return this.#engine.lifecycle.create(this.#peer());
  }

  /** One page of sessions, newest first. Pass its `nextCursor` for the next. */
  async listSessions(cursor?: string): Promise<SessionPage> {
    return this.#peer().call("session/list", { cursor });
  }

  /**
   * Opens a session, and resolves once `onUpdate` has had its history: all of it, or what follows
   * the cursor if the session is open already. If the server refuses, the session is closed.
   */
  async resume(sessionId: string, options?: { mode?: WriterMode }): Promise<ResumeResult> {
    return this.#engine.lifecycle.resume(this.#peer(sessionId), sessionId, options?.mode ?? "read");
  }

  /** Stops following a session, and a root's descendants. It cancels no work. */
  async close(sessionId: string): Promise<Empty> {
    await this.#engine.lifecycle.close(sessionId);
    return {};
  }

  /** Deletes a session and its descendants for every client. */
  async delete(sessionId: string): Promise<Empty> {
    await this.#engine.lifecycle.delete(this.#peer(sessionId), sessionId);
    return {};
  }

  /** Queues a prompt. One whose response is lost is sent again under the same command id. */
  prompt(
    sessionId: string,
    blocks: readonly ContentBlock[],
    options?: { commandId?: string },
  ): PendingPrompt {
    const commandId = options?.commandId ?? newCommandId();
    const params = this.#engine.dialect.promptParams(sessionId, commandId, blocks);
    const send = async (): Promise<PromptResult> => {
      const { status } = this.#engine.connection;
      if (status === "closed" || status === "failed") throw notConnected();
      return this.#session(sessionId).prompt(params);
    };
    const accepted = send().catch((error: unknown) => Promise.reject(errorAbout(params, error)));
    return Object.assign(accepted, { commandId });
  }

  /** Stops the session's whole tree. It resolves once sent: a refusal comes as a notice. */
  async cancel(sessionId: string, options?: { commandId?: string }): Promise<void> {
    const commandId = options?.commandId ?? newCommandId();
    const peer = this.#peer(sessionId);
    // Until its resume is sent, the server would drop the notification without a word.
    if (this.#engine.lifecycle.tails.get(sessionId)?.subscription.ended !== false)
      throw notOpen(sessionId);
    peer.notify("session/cancel", this.#engine.dialect.cancelParams(sessionId, commandId));
  }

  /** Stops one tool call. A plain agent offers that while the call's entry is `cancellable`. */
  async cancelTool(sessionId: string, toolCallId: string): Promise<Empty> {
    await this.#peer(sessionId).call("tool_call/cancel", { sessionId, toolCallId });
    return {};
  }

  /** Takes the writer from whoever has it. Pending asks come here, and held prompts are sent. */
  async claimWriter(sessionId: string): Promise<Empty> {
    await this.#claim(sessionId, false);
    return {};
  }

  /** Takes the writer only if no other client has it. Needs the extensions. */
  async tryClaimWriter(sessionId: string): Promise<boolean> {
    return this.#claim(sessionId, true);
  }

  /**
   * Takes back a prompt, and answers false if it has started. One that is already in the server's
   * queue needs the extensions and the writer.
   */
  async withdrawPrompt(sessionId: string, commandId: string): Promise<boolean> {
    if (this.#session(sessionId).withdraw(commandId)) return true;
    return withdraw(this.#peer(sessionId), sessionId, commandId);
  }

  /** Sets a session's title. Needs the extensions. */
  async rename(sessionId: string, title: string): Promise<Empty> {
    await rename(this.#peer(sessionId), sessionId, title);
    return {};
  }

  /** Chooses the model for the next turn. */
  setModel(sessionId: string, model: string): Promise<{ configOptions: ConfigOption[] }> {
    return this.setConfigOption(sessionId, "model", model);
  }

  /** Sets an advertised option. Any but `model` needs the extensions. */
  async setConfigOption(
    sessionId: string,
    configId: string,
    value: string | boolean,
  ): Promise<{ configOptions: ConfigOption[] }> {
    return setOption(this.#peer(sessionId), { sessionId, configId, value });
  }

  #claim(sessionId: string, conditional: boolean): Promise<boolean> {
    const peer = this.#peer(sessionId);
    return this.#engine.lifecycle.claim(peer, this.#session(sessionId), conditional);
  }

  #peer(sessionId?: string): Peer {
    const { peer } = this.#engine.connection;
    if (!peer) throw errorAbout({ sessionId }, notConnected());
    return peer;
  }

  #session(sessionId: string): ClientSession {
    const session = this.#engine.sessions.get(sessionId);
    if (!session) throw notOpen(sessionId);
    return session;
  }
}
