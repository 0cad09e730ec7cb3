import { newCommandId, type ResumeResult, type SessionUpdate } from "#protocol";
import { requestFrame } from "#rpc";
import { checkSize, type Params } from "./connection/peer.js";
import { handlerFailed, TantraAcpError } from "./errors.js";
import type { ClientOptions, SessionStatus } from "./options.js";
import type { Reporter } from "./reporter.js";
import type { Engine } from "./session/engine.js";
import type { Command, Pending } from "./session/outbox.js";
import { Session, type Ending } from "./session/session.js";

export interface PromptResult {
  /** The id of the user entry that the prompt becomes. */
  messageId: string;
}

/** Its `id` is its own, because an app may make two calls under one command id. */
interface Prompt extends Command {
  commandId: string | undefined;
  reject(error: TantraAcpError): void;
}

/** A session of the bare client. The app's handlers get its updates, and only the app claims. */
export class ClientSession extends Session<Prompt> {
  readonly #engine: Engine<ClientSession>;
  readonly #options: ClientOptions;
  readonly #reporter: Reporter;

  constructor(
    id: string,
    engine: Engine<ClientSession>,
    options: ClientOptions,
    reporter: Reporter,
  ) {
    super(id);
    this.#engine = engine;
    this.#options = options;
    this.#reporter = reporter;
  }

  get status(): SessionStatus {
    const { name } = this.writer;
    const cursor = this.subscription?.cursor ?? null;
    return { writer: name === "writing", cursor, paused: name === "paused" };
  }

  prompt(given: Params): Promise<PromptResult> {
    return new Promise((resolve, reject) => {
      // The copy keeps a retry identical, whatever the caller does to its blocks.
      const frame = checkSize(requestFrame(0, "session/prompt", given));
      const { params } = JSON.parse(frame) as { params: Params };
      this.outbox.add({
        id: newCommandId(),
        kind: "prompt",
        waitsFor: ["prompt"],
        commandId: params._meta?.tantra?.commandId,
        reject,
        send: (peer) => peer.call("session/prompt", params, resolve).then(() => "gone"),
        refused: (error, isRetry) => {
          if (!isRetry || error.code !== "writer_required") {
            reject(error);
            return "gone";
          }
          // The first attempt's outcome is still unknown. Only a claim since this one lets it go on.
          if (!this.status.writer) this.moveWriter("pause");
          return "waiting";
        },
      });
      this.changed();
    });
  }

  /** Takes back a prompt that the server has never seen. */
  withdraw(commandId: string): boolean {
    const prompt = this.outbox.items.find(
      ({ command, sent }) => !sent && command.commandId === commandId,
    );
    if (prompt) this.#abandon(prompt);
    return prompt !== undefined;
  }

  changed(): void {
    const peer = this.#engine.openPeer;
    this.#reporter.publishSoon();
    if (!peer || this.status.paused || this.subscription?.pendingResumes) return;
    for (const prompt of this.outbox.due()) this.dispatch(prompt, peer);
  }

  receive(sessionId: string, update: SessionUpdate): unknown {
    return this.#options.onUpdate?.(sessionId, update);
  }

  reset(): boolean {
    try {
      this.#options.onReset?.(this.id);
    } catch (cause) {
      // A replay onto text that the app still holds would double it.
      throw handlerFailed("onReset", cause, this.id);
    }
    return this.#options.onReset !== undefined;
  }

  connectionChanged(lostSocket: boolean): void {
    const { status } = this.#engine.connection;
    if (lostSocket) this.moveWriter(this.status.writer ? "pause" : "detached");
    if (status === "closed") this.moveWriter("unpause");
    if (status === "closed" || status === "failed") this.#abandonAll();
    else this.changed();
  }

  override resumed(writes: boolean, result: ResumeResult): void {
    super.resumed(writes, result);
    this.#reporter.publish();
    try {
      if (this.subscription) this.#options.onResumed?.(this.id, result);
    } catch (cause) {
      this.#reporter.report(handlerFailed("onResumed", cause, this.id));
    }
  }

  override end(ending: Ending): void {
    super.end(ending);
    this.#abandonAll();
    this.#engine.sessions.remove(this.id);
  }

  #abandonAll(): void {
    for (const prompt of this.outbox.items) this.#abandon(prompt);
  }

  #abandon({ command, sent }: Pending<Prompt>): void {
    this.outbox.move(command.id, "gone");
    command.reject(
      sent
        ? new TantraAcpError("uncertain", "The prompt got no answer, and may have been accepted")
        : new TantraAcpError("closed", "The prompt was not sent"),
    );
  }
}
