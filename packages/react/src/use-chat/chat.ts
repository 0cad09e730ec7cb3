/** The requests of `useChat`, carried out on a store. The transport and the HTTP route both run this. */
import type { UIMessage, UIMessageChunk } from "ai";
import { TantraAcpError } from "tantra-acp/client";
import { PromptCommand, userKey } from "#engine";
import { promptIdOf, type PromptContext } from "#protocol";
import { fork } from "../features/forks/forks.js";
import { Answers } from "./answers.js";
import { ChatLink } from "./link.js";
import { blocksOf, filePartOf } from "./messages.js";
import { isAnswered, isPages, Reply } from "./reply.js";

const RECHECK_MS = 100;
const SIBLINGS_MS = 1000;

export interface ChatRequest {
  /** The chat's messages. All that counts is the last, or the one that `messageId` names. */
  messages: UIMessage[];
  trigger?: "submit-message" | "regenerate-message";
  messageId?: string;
  context?: PromptContext;
  /** For a request that may have been made before: whether the chat shows its effect already. */
  isRepeat?: (chat: Chat, request: ChatRequest, message: UIMessage) => boolean;
}

export type ChunkStream = AsyncGenerator<UIMessageChunk, void>;

/** Serves one request. */
export class Chat extends ChatLink {
  #stopped = false;

  get lastPromptId(): string | undefined {
    return this.snapshot()
      .state.entryKeys.findLast((key) => key.startsWith("user:"))
      ?.slice(5);
  }

  /** The id of the last prompt, if it runs or waits for its turn. */
  get unfinishedId(): string | undefined {
    const { running, queue, outbox } = this.snapshot().state;
    const waiting = [...queue, ...outbox.filter(({ status }) => status !== "failed")].at(-1);
    return waiting?.commandId ?? (running ? this.lastPromptId : undefined);
  }

  /** Stops what runs in the chat, and what this request is still starting. */
  stop(): void {
    this.#stopped = true;
    if (this.session && !this.isClosed) this.store.session(this.session.id).cancel();
  }

  /** Runs a user's message, or sends the answers in an assistant's. Rejects if that is refused. */
  async send(request: ChatRequest): Promise<ChunkStream> {
    const { messages, trigger, messageId } = request;
    const named =
      trigger !== "regenerate-message" && messages.findLast(({ id }) => id === messageId);
    const message = named || messages.at(-1)!;
    if (message.role === "user") return this.#follow(await this.#submit(message, request));
    const repliesTo = message.id.slice(message.id.indexOf(":") + 1);
    const { sessionId } = await this.open();
    const id =
      sessionId && (this.session.feed.hasPrompt(repliesTo) ? repliesTo : this.lastPromptId);
    if (!id) throw new TantraAcpError("not_found", "This chat has no reply to go on with.");
    return this.#follow(id, message);
  }

  /** The last reply from its start, also if it is over: the page may have missed its end. */
  async resume(): Promise<ChunkStream | undefined> {
    const { sessionId, imported } = await this.open();
    const id = sessionId && !imported && (this.unfinishedId ?? this.lastPromptId);
    return id ? this.#follow(id) : undefined;
  }

  /** It differs between the versions of a chat, so a repeated regeneration shows by the id that it names. */
  replyIdOf(promptId: string): string {
    return `${this.session.id.slice(0, 8)}:${promptId}`;
  }

  replyTo(promptId: string, shown?: UIMessage): Reply {
    const { store, session } = this;
    return new Reply(promptId, (block) => filePartOf(store.files, session.id, block), shown?.parts);
  }

  /** Has a user's message run, unless it has. Resolves to its prompt's id once the server has that. */
  async #submit(message: UIMessage, request: ChatRequest): Promise<string> {
    const { trigger, messageId, context, isRepeat } = request;
    const id = promptIdOf(message.id);
    const content = blocksOf(message);
    await this.open(true);
    const { session, unfinishedId } = this;
    const known = session.feed.hasPrompt(id);
    const regenerates = trigger === "regenerate-message";
    const replaces = regenerates || messageId === message.id;
    if (known ? isRepeat?.(this, request, message) : unfinishedId === id) return id;
    if (known && !replaces)
      throw new TantraAcpError("command_conflict", "Another message has this id.");

    // The page has given up on the reply before, which may never end by itself.
    if (unfinishedId) this.store.session(session.id).cancel();
    if (known) {
      await this.until(() => session.unanswered.length === 0);
      // The new version's prompt takes the same id, as the page's message keeps its own.
      const forkId = await fork(session, userKey(id), regenerates ? "same" : content, context, id);
      if (this.#stopped) this.store.session(forkId).cancel();
      await this.show(forkId);
      return id;
    }
    const prompt = new PromptCommand(session, { commandId: id, content, context });
    content.forEach(session.host.attachments.attach);
    prompt.submit();
    await this.until(() => !session.unanswered.includes(prompt));
    if (!prompt.error) return id;
    session.outbox.move(id, "gone");
    throw prompt.error;
  }

  /**
   * Streams a prompt's reply until that ends or waits for the page. `shown` is what the page has of
   * it: the answers in there are sent, and the rest is left out.
   */
  async *#follow(promptId: string, shown?: UIMessage): ChunkStream {
    const { session } = this;
    const reply = this.replyTo(promptId, shown);
    const answers = new Answers(this, [...reply.calls.values()].filter(isAnswered));
    yield { type: "start", messageId: shown?.id ?? this.replyIdOf(promptId) };
    for (;;) {
      await this.untilCurrent();
      const waits = answers.send();
      const { changed, unfinishedId } = this;
      const snapshot = this.snapshot();
      const seq = session.subscription?.applied?.seq ?? 0;
      const { roster, notices } = snapshot.state;
      const ended =
        (session.feed.origins.get(userKey(promptId))?.turn ?? Infinity) < session.feed.turn;
      if (yield* reply.read(snapshot, waits)) break;
      if (waits.some((call) => isPages(call) && answers.sent.has(call.toolCallId)))
        throw new TantraAcpError(
          "invalid_params",
          notices.at(-1)?.message ?? "The answer was not taken.",
        );
      // Calls that ask together do so a commit apart, and the page should get them all at once.
      if (reply.waitsForPage && !(reply.hasUnstarted && (await pause(SIBLINGS_MS, changed)))) break;
      if (unfinishedId) await changed;
      else if ((ended && roster.length === 0) || (await this.#restsAt(seq))) break;
    }
    yield* reply.finish();
  }

  /** A session looks idle between a subagent's end and the turn that this wakes. The server knows. */
  async #restsAt(seq: number): Promise<boolean> {
    const { sessionId, restsAt = Infinity } = await this.find();
    return sessionId !== this.session.id || seq >= restsAt || pause(RECHECK_MS);
  }
}

/** Resolves to whether `sooner` has cut it short. */
function pause(ms: number, sooner?: Promise<void>): Promise<boolean> {
  return new Promise((resolve) => {
    setTimeout(resolve, ms, false);
    void sooner?.then(() => resolve(true));
  });
}
