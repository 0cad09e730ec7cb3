import {
  newCommandId,
  type ConfigOption,
  type ContentBlock,
  type NewSessionResult,
  type ResumeResult,
  type SessionPage,
  type WriterMode,
} from "#protocol";
import { Connection } from "./connection/connection.js";
import { errorAbout, type Peer } from "./connection/peer.js";
import { notConnected, notOpen, TantraAcpError } from "./errors.js";
import type { ClientOptions, ClientState, ConnectionStatus } from "./options.js";
import { Reporter } from "./reporter.js";
import type { Host } from "./session/host.js";
import { Lifecycle } from "./session/lifecycle.js";
import { Registry } from "./session/registry.js";
import type { PromptResult, Session } from "./session/session.js";
import { receiveUpdate } from "./session/updates.js";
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
  readonly #connection: Connection;
  readonly #registry: Registry;
  readonly #lifecycle: Lifecycle;
  readonly #reporter: Reporter;

  /** Nothing happens until `connect()`. */
  constructor(options: ClientOptions) {
    if (!options.url) {
      throw new TantraAcpError(
        "invalid_params",
        "url must be a ws:// or wss:// URL, or return one",
      );
    }
    const host: Host = {
      options,
      openPeer: () => (this.#connection.status === "open" ? this.#connection.peer : undefined),
      publish: () => this.#reporter.publish(),
      publishSoon: () => this.#reporter.publishSoon(),
      report: (error) => this.#reporter.report(error),
      // A handler can still throw after `disconnect()`, which stays in force.
      fail: (error) =>
        this.#connection.status === "closed" ? host.report(error) : this.#connection.fail(error),
    };
    const registry = (this.#registry = new Registry(host));
    this.#lifecycle = new Lifecycle(registry, host);
    this.#connection = new Connection(options, {
      ...host,
      onRequest: options.onRequest,
      update: (sessionId, update) => receiveUpdate(registry, host, sessionId, update),
      restore: (peer) => this.#lifecycle.restore(peer),
      entered: (status, lostPeer) => this.#follow(status, lostPeer),
    });
    this.#reporter = new Reporter(options, () => ({
      ...this.#connection.state,
      sessions: recordOf([...registry.sessions].map(([id, { status }]) => [id, status])),
    }));
  }

  /** What `onState` gets. It is the same object until something changes. */
  get state(): ClientState {
    return this.#reporter.state;
  }

  /** Dials and resumes every open session. It keeps trying, and rejects once the client fails. */
  connect(): Promise<void> {
    return this.#connection.connect();
  }

  /** Closes the socket and rejects outstanding calls. Sessions and cursors stay for `connect()`. */
  disconnect(): void {
    this.#connection.disconnect();
  }

  /**
   * For when the network may have changed: cuts a wait short, starts over after `failed`, or
   * checks that an open socket is alive. After `disconnect()` it does nothing.
   */
  retryNow(): void {
    this.#connection.retryNow();
  }

  /** Creates a session and opens it, with this client as its writer. */
  async newSession(): Promise<NewSessionResult> {
    return this.#lifecycle.create(this.#peer());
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
    return this.#lifecycle.resume(this.#peer(sessionId), sessionId, options?.mode ?? "read");
  }

  /** Stops following a session, and a root's descendants. It cancels no work. */
  async close(sessionId: string): Promise<Empty> {
    await this.#lifecycle.close(this.#connection.peer, sessionId);
    return {};
  }

  /** Deletes a session and its descendants for every client. */
  async delete(sessionId: string): Promise<Empty> {
    const forget = (): void => this.#registry.forget(sessionId);
    return this.#peer(sessionId).call("session/delete", { sessionId }, forget);
  }

  /** Queues a prompt. One whose response is lost is sent again under the same command id. */
  prompt(
    sessionId: string,
    blocks: readonly ContentBlock[],
    options?: { commandId?: string },
  ): PendingPrompt {
    const commandId = options?.commandId ?? newCommandId();
    const params = { sessionId, prompt: blocks, _meta: { tantra: { commandId } } };
    const send = async (): Promise<PromptResult> => {
      const { status } = this.#connection;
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
    if (this.#registry.tails.get(sessionId)?.session.dropped !== false) throw notOpen(sessionId);
    peer.notify("session/cancel", { sessionId, _meta: { tantra: { commandId } } });
  }

  /** Takes the writer from whoever has it. Pending asks come here, and held prompts are sent. */
  async claimWriter(sessionId: string): Promise<Empty> {
    await this.#claim(sessionId, "_tantra/session/claim_writer");
    return {};
  }

  /** Takes the writer only if no other client has it. Needs the extensions. */
  async tryClaimWriter(sessionId: string): Promise<boolean> {
    const { writer } = await this.#claim(sessionId, "_tantra_acp/session/try_claim_writer");
    return writer === true;
  }

  /**
   * Takes back a prompt, and answers false if it has started. One that is already in the server's
   * queue needs the extensions and the writer.
   */
  async withdrawPrompt(sessionId: string, commandId: string): Promise<boolean> {
    if (this.#session(sessionId).withdraw(commandId)) return true;
    const { withdrawn } = await this.#peer(sessionId).call<{ withdrawn?: boolean }>(
      "_tantra_acp/session/withdraw_prompt",
      { sessionId, commandId },
    );
    return withdrawn === true;
  }

  /** Sets a session's title. Needs the extensions. */
  async rename(sessionId: string, title: string): Promise<Empty> {
    return this.#peer(sessionId).call("_tantra_acp/session/rename", { sessionId, title });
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
    const params = {
      sessionId,
      configId,
      type: typeof value === "boolean" ? "boolean" : "id",
      value,
    };
    return this.#peer(sessionId).call("session/set_config_option", params);
  }

  #claim(sessionId: string, method: string): Promise<{ writer?: boolean }> {
    return this.#lifecycle.claim(this.#peer(sessionId), this.#session(sessionId), method);
  }

  #peer(sessionId?: string): Peer {
    const { peer } = this.#connection;
    if (!peer) throw errorAbout({ sessionId }, notConnected());
    return peer;
  }

  #session(sessionId: string): Session {
    const session = this.#registry.sessions.get(sessionId);
    if (!session) throw notOpen(sessionId);
    return session;
  }

  #follow(status: ConnectionStatus, lostPeer: boolean): void {
    if (lostPeer) this.#registry.tails.clear();
    for (const session of this.#registry.sessions.values()) {
      if (status === "closed") session.setPaused(false);
      else if (lostPeer && session.status.writer) session.setPaused(true);
      if (status === "closed" || status === "failed") session.abandonPrompts();
      else session.flush();
    }
  }
}
