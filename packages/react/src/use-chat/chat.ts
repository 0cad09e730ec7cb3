/** The requests of `useChat`, carried out on a store. The transport and the HTTP route both run this. */
import type { UIMessage, UIMessageChunk } from "ai";
import { TantraAcpError, type UserEntry } from "tantra-acp/client";
import { entryInfoOf, PromptCommand, userKey } from "#engine";
import { promptIdOf, type PromptContext } from "#protocol";
import { fork } from "../features/forks/forks.js";
import { Answers } from "./answers.js";
import { ChatLink } from "./link.js";
import { blocksOf, filePartOf, gistOf } from "./messages.js";
import { isAnswered, isPages, isSameJson, Reply } from "./reply.js";

const RECHECK_MS = 100;

export interface ChatRequest {
  /** The chat's messages. All that counts is the last, or the one that `messageId` names. */
  messages: UIMessage[];
  trigger?: "submit-message" | "regenerate-message";
  messageId?: string;
  context?: PromptContext;
  /** The same request may have been made before, as over HTTP. */
  mayRepeat?: boolean;
}

export type ChunkStream = AsyncGenerator<UIMessageChunk, void>;

/** Serves one request. */
export class Chat extends ChatLink {
  #stopped = false;

  get prompts(): UserEntry[] {
    return this.session.feed.view?.entries.filter((entry) => entry.kind === "user") ?? [];
  }

  /** The id of the last prompt, if it runs or waits for its turn. */
  get unfinishedId(): string | undefined {
    const { running, queue, outbox } = this.snapshot().state;
    const waiting = [...queue, ...outbox.filter(({ status }) => status !== "failed")].at(-1);
    return waiting?.commandId ?? (running ? this.prompts.at(-1)?.id : undefined);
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
    const prompts = (await this.open()).sessionId ? this.prompts : [];
    const prompt = prompts.find(({ id }) => message.id.endsWith(`:${id}`)) ?? prompts.at(-1);
    if (!prompt) throw new TantraAcpError("not_found", "This chat has no reply to go on with.");
    return this.#follow(prompt.id, message);
  }

  /** The last reply from its start, also if it is over: the page may have missed its end. */
  async resume(): Promise<ChunkStream | undefined> {
    const { sessionId, imported } = await this.open();
    const id = sessionId && !imported && (this.unfinishedId ?? this.prompts.at(-1)?.id);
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
    const { trigger, messageId, context, mayRepeat } = request;
    const id = promptIdOf(message.id);
    const content = blocksOf(message);
    await this.open(true);
    const { session, prompts, unfinishedId } = this;
    const known = prompts.find((prompt) => prompt.id === id);
    const regenerates = trigger === "regenerate-message";
    const isDone = (): boolean => {
      if (!known) return unfinishedId === id;
      if (!regenerates && messageId !== message.id) return true;
      if (!mayRepeat || known !== prompts.at(-1)) return false;
      if (!regenerates) return isSameJson(gistOf(known.content), gistOf(content));
      return messageId?.endsWith(`:${id}`) ? messageId !== this.replyIdOf(id) : unfinishedId === id;
    };
    if (isDone()) return id;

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
      await this.until(() => this.isCurrent);
      const waits = answers.send();
      const { changed, unfinishedId } = this;
      const snapshot = this.snapshot();
      const seq = session.subscription?.applied?.seq ?? 0;
      const { roster, notices } = snapshot.state;
      const ended =
        snapshot.feed!.hasPrompt(promptId) && entryInfoOf(snapshot, userKey(promptId)).turnEnded;
      if (yield* reply.read(snapshot, waits)) break;
      if (waits.some((call) => isPages(call) && answers.sent.has(call.toolCallId)))
        throw new TantraAcpError(
          "invalid_params",
          notices.at(-1)?.message ?? "The answer was not taken.",
        );
      if (reply.waitsForPage) break;
      if (unfinishedId) await changed;
      else if ((ended && roster.length === 0) || (await this.#restsAt(seq))) break;
    }
    yield* reply.finish();
  }

  /** A session looks idle between a subagent's end and the turn that this wakes. The server knows. */
  async #restsAt(seq: number): Promise<boolean> {
    const { sessionId, restsAt = Infinity } = await this.find();
    if (sessionId !== this.session.id || seq >= restsAt) return true;
    return new Promise((resolve) => setTimeout(resolve, RECHECK_MS, false));
  }
}
