import { readUIMessageStream, type ChatTransport, type UIMessage, type UIMessageChunk } from "ai";
import { TantraAcpError } from "tantra-acp/client";
import { fileOf, isTextBlock } from "#protocol";
import { internalsOf } from "../store/store.js";
import type { AcpStore } from "../store/types.js";
import { Chat, type ChatRequest, type ChunkStream } from "./chat.js";
import { filePartOf } from "./messages.js";

export interface AcpChatTransport<
  Message extends UIMessage = UIMessage,
> extends ChatTransport<Message> {
  /** A chat's messages, without a reply that is still going on: `resumeStream` brings that. */
  history(chatId: string, signal?: AbortSignal): Promise<Message[]>;
}

/** The chats whose streams are being aborted for another cause than Stop. */
const spared = new Set<string>();

/** `useChat` also aborts a stream when it unmounts, and when a resume replaces it. */
export function spare(chatId: string): void {
  spared.add(chatId);
  queueMicrotask(() => queueMicrotask(() => spared.delete(chatId)));
}

/**
 * Runs the AI SDK's `useChat` on a store. It keeps no state of its own, so it can be made in a render.
 *
 * @example
 * const chat = useChat({ id, transport: acpChatTransport(store) });
 */
export function acpChatTransport<Message extends UIMessage = UIMessage>(
  store: AcpStore,
): AcpChatTransport<Message> {
  /** Keeps a prompt through a reload until it is in the outbox, which needs its session. */
  function keep(chatId: string, request: ChatRequest): () => void {
    const { notes } = internalsOf(store);
    const message = request.messages.at(-1)!;
    // A file would not fit, and an answer is simply asked for again.
    if (message.role !== "user" || message.parts.some(({ type }) => type === "file"))
      return () => {};
    notes.set(noteName(chatId), JSON.stringify({ ...request, messages: [message] }));
    return () => notes.set(noteName(chatId), "");
  }

  async function serve(
    chatId: string,
    signal: AbortSignal | undefined,
    start: (chat: Chat) => Promise<ChunkStream | undefined>,
    stops: boolean,
  ): Promise<ReadableStream<UIMessageChunk> | null> {
    signal?.throwIfAborted();
    const chat = new Chat(store, chatId);
    signal?.addEventListener("abort", () =>
      queueMicrotask(() => {
        if (stops && !spared.has(chatId)) chat.stop();
        chat.close();
      }),
    );
    const chunks = await start(chat).catch((error: unknown) => {
      chat.close();
      throw explained(error);
    });
    stops = true;
    if (chunks) return streamOf(chunks, () => chat.close());
    chat.close();
    return null;
  }

  return {
    resumeStreamIsReplay: true,

    async sendMessages({ chatId, abortSignal, messages, trigger, messageId, body }) {
      const context =
        body && Object.keys(body).length > 0 ? JSON.parse(JSON.stringify(body)) : undefined;
      const request = { messages, trigger, messageId, context };
      const forget = keep(chatId, request);
      return (await serve(chatId, abortSignal, (chat) => chat.send(request), true).finally(
        forget,
      ))!;
    },

    reconnectToStream({ chatId, abortSignal }) {
      spare(chatId);
      return serve(chatId, abortSignal, (chat) => chat.resume(), false);
    },

    async history(chatId, signal) {
      const chat = new Chat(store, chatId);
      signal?.addEventListener("abort", () => chat.close());
      try {
        return (await historyOf(chat, chatId)) as Message[];
      } finally {
        chat.close();
      }
    },
  };
}

function noteName(chatId: string): string {
  return `chat:${chatId}`;
}

async function historyOf(chat: Chat, chatId: string): Promise<UIMessage[]> {
  const { notes } = internalsOf(chat.store);
  await chat.open();
  const unsent = notes.get(noteName(chatId));
  if (unsent)
    await chat
      .send({ ...JSON.parse(unsent), mayRepeat: true })
      .finally(() => notes.set(noteName(chatId), ""));
  const { session, store } = chat;
  if (!session) return [];
  await chat.until(
    () =>
      session.isCaughtUp && session.feed.hasPrompt(chat.unfinishedId ?? "") === !!chat.unfinishedId,
  );

  const { prompts, unfinishedId } = chat;
  const snapshot = chat.snapshot();
  const messages: UIMessage[] = [];
  for (const { id, content } of prompts) {
    const blocks = content.filter((block) => isTextBlock(block) || fileOf(block));
    const parts = blocks.map(async (block) =>
      isTextBlock(block)
        ? { type: block.type, text: block.text }
        : filePartOf(store.files, session.id, block),
    );
    messages.push({ id, role: "user", parts: await Promise.all(parts) });
    if (id === unfinishedId) break;
    const reply = chat.replyTo(id);
    async function* chunks(): ChunkStream {
      yield* reply.read(snapshot, []);
      yield* reply.finish();
    }
    let last: UIMessage | undefined;
    for await (last of readUIMessageStream({ stream: streamOf(chunks()) }));
    // No chunk of version 6 tells how an approval was answered.
    for (const part of last?.parts ?? [])
      if ("toolCallId" in part && part.approval)
        part.approval = reply.calls.get(part.toolCallId)!.approval as never;
    if (last?.parts.length) messages.push({ ...last, id: chat.replyIdOf(id) });
  }
  return messages;
}

function streamOf(chunks: ChunkStream, onEnd?: () => void): ReadableStream<UIMessageChunk> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next().catch((error: unknown) => {
        onEnd?.();
        throw explained(error);
      });
      if (!done) return controller.enqueue(value);
      onEnd?.();
      controller.close();
    },
    // An abort cancels the stream at once, and has still to stop the agent.
    cancel: () => queueMicrotask(() => queueMicrotask(() => onEnd?.())),
  });
}

/** `useChat` shows an error's message, and a refusal has its cause in `reason`. */
function explained(error: unknown): unknown {
  if (error instanceof TantraAcpError) error.message = error.reason ?? error.message;
  return error;
}
