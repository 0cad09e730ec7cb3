import type { ContentBlock, PromptContext } from "#protocol";
import type { Timer } from "../connection/connection.js";
import type { Peer } from "../connection/peer.js";
import { hasCode, TantraAcpError } from "../errors.js";
import type { Pending, Stage } from "../session/outbox.js";
import { entryKey, entryKeys, entryOf } from "../transcript/entries.js";
import { same } from "../transcript/values.js";
import { withdrawCommand, type UserCommand } from "./commands.js";
import type { Conversation } from "./conversation.js";
import type { OutboxItem } from "./types.js";

/** How many times `settleMs` an accepted prompt waits, if only a server that hides it would not show it. */
const PATIENCE = 30;

/** A prompt as it waits out a reload. */
export interface SavedPrompt {
  sessionId: string;
  commandId: string;
  /** A file that is being uploaded is a link to its upload. */
  content: ContentBlock[];
  context?: PromptContext;
  /** Why it failed. It then waits for its user, who may have sent the text anew since. */
  refusal?: Pick<TantraAcpError, "code" | "message" | "reason"> & { retryable?: boolean };
}

export function userKey(commandId: string): string {
  return entryKey({ kind: "user", id: commandId });
}

/** A prompt, from `send` until the session shows it in its queue or its transcript. */
class PromptCommand implements UserCommand {
  readonly id: string;
  readonly kind = "prompt";
  readonly needsWriter = true;
  readonly saved: Omit<SavedPrompt, "refusal">;
  error: TantraAcpError | undefined;
  /** It may claim once more if the writer moves while it is on its way. */
  mayClaim = false;
  readonly #session: Conversation;
  /** The session's count of resumes when it was written, and when it was accepted. */
  readonly #writtenAt: number | undefined;
  #acceptedAt: number | undefined;
  #expiry: Timer | undefined;

  constructor(session: Conversation, { refusal, ...saved }: SavedPrompt, writtenAt?: number) {
    this.id = saved.commandId;
    this.saved = saved;
    this.error =
      refusal &&
      new TantraAcpError(refusal.code, refusal.message, {
        reason: refusal.reason,
        retryable: refusal.retryable,
      });
    this.#session = session;
    this.#writtenAt = writtenAt;
  }

  /** An earlier page left it, and the last prompt that shows is the same. Only the answer will tell. */
  get seemsShown(): boolean {
    const { dialect, feed } = this.#session;
    if (dialect.replaysCommandIds || this.#writtenAt !== undefined || !feed.view) return false;
    const key = entryKeys(feed.view).findLast((each) => each.startsWith(userKey("")));
    const last = entryOf(feed.view, key ?? "");
    return last?.kind === "user" && same(last.content, this.saved.content);
  }

  isReady(): boolean {
    return this.#session.host.files.resolve(this.saved.content) !== undefined;
  }

  async send(peer: Peer): Promise<Stage> {
    const content = this.#session.host.files.resolve(this.saved.content)!;
    await this.#session.prompts.request(peer, { ...this.saved, content });
    return "accepted";
  }

  refused(error: TantraAcpError): Stage {
    if (error.code !== "writer_required") {
      this.#session.host.report((this.error = error));
      return "failed";
    }
    if (this.mayClaim) this.#session.moveWriter("want");
    this.mayClaim = false;
    return "waiting";
  }

  /** A prompt is saved until the server has it. */
  entered(stage: Stage): void {
    const { host, resumes } = this.#session;
    this.#cancelExpiry();
    if (stage === "sending" || this.#acceptedAt !== undefined) return;
    if (stage === "accepted") this.#acceptedAt = resumes;
    if (stage !== "failed") this.error = undefined;
    const { error } = this;
    const refusal = error && {
      code: error.code,
      message: error.message,
      reason: error.reason,
      retryable: error.retryable,
    };
    const unsent = stage === "waiting" || stage === "failed";
    host.savePrompt(this.id, unsent ? { ...this.saved, refusal } : undefined);
    if (!unsent) host.files.release(this.saved.content, stage === "gone");
  }

  review(stage: Stage): Stage | undefined {
    const { id: sessionId, feed, phase, root } = this.#session;
    const { view } = feed;
    if (view && entryOf(view, userKey(this.id))) return "gone";
    if (feed.everQueued.has(this.id)) {
      // First in an idle session's queue, it is about to be an entry, and keeps its row.
      return feed.isIdle && view?.queue[0]?.commandId === this.id ? "accepted" : "gone";
    }
    if (stage === "accepted") return this.#awaitEffect();
    if (stage === "failed") return undefined;
    const failure = this.#session.host.files.failureIn(this.saved.content);
    if (failure) return this.refused(failure);
    if (phase === "missing")
      return this.refused(new TantraAcpError("not_found", "Session not found", { sessionId }));
    if (root === this.#session) return undefined;
    const message = "Subagent sessions are read-only";
    return this.refused(new TantraAcpError("invalid_params", message, { sessionId }));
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
    const sureToShow = session.dialect.namesDuplicates || this.#writtenAt === session.resumes;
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

/** What a user can do with the prompts in a session's outbox. */
export class Prompts {
  readonly #session: Conversation;
  /** The server may have had these all the same, in an attempt whose answer was lost. */
  readonly #discarded = new Set<string>();
  /** The requests whose socket died before their response, by command id. */
  readonly #cutOff = new Map<string, SavedPrompt>();

  constructor(session: Conversation) {
    this.#session = session;
  }

  get items(): OutboxItem[] {
    const { isLive, isReader, isOpening } = this.#session;
    const moving = isLive ? !isReader : isOpening;
    const listed = this.#pending.filter(
      ({ command, stage }) => stage === "failed" || !command.seemsShown,
    );
    return listed.map(({ command, stage }) => {
      const { id, saved, error } = command;
      const unsent = moving && command.isReady() ? "sending" : "held";
      return {
        commandId: id,
        key: userKey(id),
        content: saved.content,
        status: stage === "accepted" || stage === "failed" ? stage : unsent,
        ...(error && { error }),
      };
    });
  }

  /** Of every prompt from this tab that the server may have, and the session does not show yet. */
  get ids(): string[] {
    return [...this.#pending.map(({ command }) => command.id), ...this.#discarded];
  }

  get #pending(): Pending<PromptCommand>[] {
    const { items } = this.#session.outbox;
    return items.filter((item): item is Pending<PromptCommand> => item.command.kind === "prompt");
  }

  send(content: ContentBlock[], context?: PromptContext): string {
    const { id: sessionId, host, resumes } = this.#session;
    const commandId = host.newPromptId();
    this.#submit(
      new PromptCommand(this.#session, { sessionId, commandId, content, context }, resumes),
    );
    return commandId;
  }

  /** Takes over a prompt that an earlier page left. No user has acted, so it buys no claim. */
  restore(saved: SavedPrompt): void {
    const prompt = new PromptCommand(this.#session, saved);
    if (!saved.refusal) saved.content.forEach(this.#session.host.files.attach);
    this.#session.outbox.add(prompt, saved.refusal ? "failed" : "waiting");
    this.#session.changed();
  }

  retry(commandId: string): void {
    const prompt = this.#pending.find(({ command }) => command.id === commandId);
    if (prompt?.stage !== "failed") return;
    this.#session.host.files.retry(prompt.command.saved.content);
    this.#submit(prompt.command);
  }

  /** False if the server has the prompt, or is about to. */
  discard(commandId: string): boolean {
    const session = this.#session;
    const stage = this.#pending.find(({ command }) => command.id === commandId)?.stage;
    if (stage !== "waiting" && stage !== "failed") return false;
    session.outbox.move(commandId, "gone");
    this.#discarded.add(commandId);
    // The claim that it bought would displace another tab for nothing.
    if (!session.unanswered.some(({ kind }) => kind === "prompt")) session.moveWriter("unwant");
    session.changed();
    return true;
  }

  discardWaiting(): void {
    for (const { command, stage } of this.#pending)
      if (stage === "waiting") this.discard(command.id);
  }

  withdrawDiscarded(): void {
    const session = this.#session;
    for (const commandId of this.#discarded) {
      if (!session.dialect.withdraws || !session.feed.everQueued.has(commandId)) continue;
      this.#discarded.delete(commandId);
      session.outbox.add(withdrawCommand(session, commandId));
    }
  }

  async request(peer: Peer, prompt: SavedPrompt): Promise<void> {
    const { sessionId, commandId, content, context } = prompt;
    const params = this.#session.dialect.promptParams(sessionId, commandId, content, context);
    this.#cutOff.delete(commandId);
    try {
      await peer.call("session/prompt", params);
    } catch (error) {
      if (hasCode(error, "closed")) this.#cutOff.set(commandId, prompt);
      throw error;
    }
  }

  /**
   * A request that was cut off is made again, as the bare client does. The outbox repeats those that
   * the session does not show, and this the rest. The server has these, so no answer changes anything.
   */
  repeatShown(peer: Peer): void {
    const { feed, outbox } = this.#session;
    const isShown = (id: string): boolean =>
      feed.everQueued.has(id) || (feed.view && entryOf(feed.view, userKey(id))) !== undefined;
    for (const [commandId, prompt] of this.#cutOff) {
      if (isShown(commandId)) this.request(peer, prompt).catch(() => {});
      else if (!outbox.get(commandId)) this.#cutOff.delete(commandId);
    }
  }

  #submit(prompt: PromptCommand): void {
    prompt.mayClaim = true;
    this.#session.moveWriter("want");
    this.#session.submit(prompt);
  }
}
