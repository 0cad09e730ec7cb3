import type { ContentBlock, PromptContext } from "#protocol";
import type { Timer } from "../connection/connection.js";
import type { Peer } from "../connection/peer.js";
import { TantraAcpError } from "../errors.js";
import type { Pending, Stage } from "../session/outbox.js";
import { entryKeys, entryOf } from "../transcript/entries.js";
import { same } from "../transcript/values.js";
import { withdrawCommand } from "./commands.js";
import type { Conversation, UserCommand } from "./conversation.js";
import { userKey } from "./feed.js";
import type { OutboxItem } from "./types.js";

/** An accepted prompt that is sure to show waits this many times `settleMs`: `view` may hide it. */
const PATIENCE = 30;

export interface Prompt {
  commandId: string;
  content: ContentBlock[];
  context?: PromptContext;
  steer?: boolean;
  /** For the first prompts of a chat: that of the session which is to be made for them. */
  metadata?: Record<string, string>;
  /** Why it failed. It then waits for its user, who may have sent the text anew since. */
  refusal?: Pick<TantraAcpError, "code" | "message" | "reason"> & { retryable?: boolean };
}

/** A prompt, from `send` until the session shows it in its queue or its transcript. */
export class PromptCommand implements UserCommand {
  readonly id: string;
  readonly kind = "prompt";
  /** So that it runs with the options that were picked before it, and no earlier Stop hits it. */
  readonly waitsFor = ["prompt", "stop", "withdraw", "option"];
  readonly needsWriter = true;
  readonly written: Omit<Prompt, "refusal">;
  error: TantraAcpError | undefined;
  readonly #session: Conversation;
  /** It may claim once more if the writer moves while it is on its way. */
  #mayClaim = false;
  /** The session's count of resumes when it was written on this page, and when it was accepted. */
  #writtenAt: number | undefined;
  #acceptedAt: number | undefined;
  #expiry: Timer | undefined;

  constructor(session: Conversation, { refusal, ...written }: Prompt) {
    this.#session = session;
    this.id = written.commandId;
    this.written = written;
    this.error = refusal && new TantraAcpError(refusal.code, refusal.message, refusal);
  }

  get saved(): Prompt {
    if (!this.error) return this.written;
    const { code, message, reason, retryable } = this.error;
    return { ...this.written, refusal: { code, message, reason, retryable } };
  }

  /**
   * An earlier page left it, and the last prompt that shows has the same content. A server that
   * replays no command ids tells only by its answer whether they are one prompt.
   */
  get seemsShown(): boolean {
    const { dialect, feed } = this.#session;
    if (dialect.replaysCommandIds || this.#writtenAt !== undefined || !feed.view) return false;
    const key = entryKeys(feed.view).findLast((each) => each.startsWith(userKey("")));
    const last = entryOf(feed.view, key ?? "");
    return last?.kind === "user" && same(last.content, this.written.content);
  }

  /** Sends it as a user's act, which takes the writer. */
  submit(): void {
    if (!this.error) this.#writtenAt = this.#session.resumes;
    this.error = undefined;
    this.#mayClaim = true;
    this.#session.moveWriter("want");
    this.#session.submit(this);
  }

  isReady(): boolean {
    return Array.isArray(this.#resolved);
  }

  async send(peer: Peer): Promise<Stage> {
    const { id, dialect } = this.#session;
    const content = this.#resolved as ContentBlock[];
    await peer.call("session/prompt", dialect.promptParams(id, this.id, content, this.written));
    return "accepted";
  }

  refused(error: TantraAcpError): Stage {
    if (error.code !== "writer_required") {
      this.#session.host.report((this.error = error));
      return "failed";
    }
    if (this.#mayClaim) this.#session.moveWriter("want");
    this.#mayClaim = false;
    return "waiting";
  }

  entered(stage: Stage): void {
    const { host, resumes, feed } = this.#session;
    this.#cancelExpiry();
    if (this.#acceptedAt !== undefined || (stage !== "accepted" && stage !== "gone")) return;
    this.#acceptedAt = resumes;
    host.attachments.release(this.written.content, stage === "gone" && !feed.hasPrompt(this.id));
  }

  review(stage: Stage): Stage | undefined {
    const { id: sessionId, feed, phase, root } = this.#session;
    if (feed.hasPrompt(this.id)) return "gone";
    if (feed.everQueued.has(this.id)) {
      // First in an idle session's queue, it is about to be an entry, and keeps its row.
      return feed.isIdle && feed.view?.queue[0]?.commandId === this.id ? "accepted" : "gone";
    }
    if (stage === "accepted") return this.#awaitEffect();
    if (stage === "failed") return undefined;
    const resolved = this.#resolved;
    if (resolved instanceof TantraAcpError) return this.refused(resolved);
    if (phase === "missing")
      return this.refused(new TantraAcpError("not_found", "Session not found", { sessionId }));
    if (root === this.#session) return undefined;
    const message = "Subagent sessions are read-only";
    return this.refused(new TantraAcpError("invalid_params", message, { sessionId }));
  }

  get #resolved(): ContentBlock[] | TantraAcpError | undefined {
    return this.#session.host.attachments.resolve(this.written.content);
  }

  /**
   * A prompt that was queued and cancelled while this tab was away leaves no trace. If it was
   * accepted before, the next snapshot tells. If it is sent again, the extensions tell, and without
   * them only silence does. Any other prompt is sure to show, unless the server hides it, and so
   * waits out a stalled socket or store.
   */
  #awaitEffect(): Stage | undefined {
    const session = this.#session;
    if (session.phase === "missing" || session.snapshots > this.#acceptedAt!) return "gone";
    if (!session.isLive) return this.#cancelExpiry();
    const sureToShow = session.dialect.extensions || this.#writtenAt === session.resumes;
    const expire = (): void => {
      session.outbox.move(this.id, "gone");
      session.changed();
    };
    this.#expiry ??= setTimeout(expire, session.host.timing.settleMs * (sureToShow ? PATIENCE : 1));
    return undefined;
  }

  #cancelExpiry(): undefined {
    clearTimeout(this.#expiry);
    return (this.#expiry = undefined);
  }
}

export function promptsIn({ outbox }: Conversation): Pending<PromptCommand>[] {
  return outbox.items.filter((item) => item.command.kind === "prompt") as Pending<PromptCommand>[];
}

/** The prompts of an outbox, as a page shows them. */
export function outboxItems(session: Conversation): OutboxItem[] {
  const moving = session.isLive ? !session.isReader : session.isOpening;
  return promptsIn(session).flatMap(({ command, stage }) => {
    const { id: commandId, written, error } = command;
    const { content } = written;
    if (stage !== "failed" && command.seemsShown) return [];
    const unsent = moving && command.isReady() ? "sending" : "held";
    const status = stage === "accepted" || stage === "failed" ? stage : unsent;
    return { commandId, key: userKey(commandId), content, status, ...(error && { error }) };
  });
}

/** False if there is no such prompt, or if the server has it or is about to. */
export function discardPrompt(session: Conversation, promptId: string): boolean {
  const { command, stage } = session.outbox.get(promptId) ?? {};
  if (command?.kind !== "prompt" || (stage !== "waiting" && stage !== "failed")) return false;
  session.outbox.move(promptId, "gone");
  // The server may have it all the same, from an attempt whose answer was lost.
  session.outbox.add(withdrawCommand(session, { kind: "withdraw", promptId }), "parked");
  // The claim that it bought would displace another tab for nothing.
  if (!session.unanswered.some(({ needsWriter }) => needsWriter)) session.moveWriter("unwant");
  session.changed();
  return true;
}
