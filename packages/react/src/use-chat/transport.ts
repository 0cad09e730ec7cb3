import type { ChatTransport, UIMessage, UIMessageChunk } from "ai";
import type { TantraAcpError } from "tantra-acp/client";
import { internalsOf } from "../store/store.js";
import type { AcpStore } from "../store/types.js";
import { Chat, type ChunkStream } from "./chat.js";

/** The chats whose streams are being aborted for another cause than Stop. */
const spared = new Set<string>();

/** `useChat` also aborts a stream when it unmounts, and when a resume replaces it. */
export function spare(chatId: string): void {
  spared.add(chatId);
  afterAborts(() => spared.delete(chatId));
}

/** An abort is judged a microtask late, when whatever caused it has had its say. */
function afterAborts(callback: () => void): void {
  queueMicrotask(() => queueMicrotask(callback));
}

/** The note that keeps a message through a reload until it is in the outbox, which needs its session. */
export function unsentName(chatId: string): string {
  return `chat:${chatId}`;
}

/**
 * Runs the AI SDK's `useChat` on a store. It keeps no state of its own, so it can be made in a render.
 *
 * @example
 * const chat = useChat({ id, transport: acpChatTransport(store) });
 */
export function acpChatTransport<Message extends UIMessage = UIMessage>(
  store: AcpStore,
): ChatTransport<Message> {
  async function serve(
    { chatId, abortSignal }: { chatId: string; abortSignal?: AbortSignal },
    start: (chat: Chat) => Promise<ChunkStream | undefined>,
    stops: boolean,
  ): Promise<ReadableStream<UIMessageChunk> | null> {
    abortSignal?.throwIfAborted();
    const chat = new Chat(store, chatId);
    abortSignal?.addEventListener("abort", () =>
      queueMicrotask(() => {
        if (stops && !spared.has(chatId)) chat.stop();
        chat.close();
      }),
    );
    function fail(error: TantraAcpError): never {
      chat.close();
      // `useChat` shows an error's message, and a refusal has its cause in `reason`.
      if (error.reason) error.message = error.reason;
      throw error;
    }
    const chunks = await start(chat).catch(fail);
    stops = true;
    if (!chunks) {
      chat.close();
      return null;
    }
    return new ReadableStream({
      async pull(controller) {
        const { done, value } = await chunks.next().catch(fail);
        if (!done) return controller.enqueue(value);
        chat.close();
        controller.close();
      },
      cancel: () => afterAborts(() => chat.close()),
    });
  }

  return {
    resumeStreamIsReplay: true,

    async sendMessages(options) {
      const { chatId, messages, trigger, messageId, body = {} } = options;
      const { notes } = internalsOf(store);
      const context = Object.keys(body).length > 0 ? JSON.parse(JSON.stringify(body)) : undefined;
      const request = { messages, trigger, messageId, context };
      const last = messages.at(-1);
      // A file would not fit, and an answer is simply asked for again.
      if (last?.role === "user" && last.parts.every(({ type }) => type !== "file"))
        notes.set(unsentName(chatId), JSON.stringify({ ...request, messages: [last] }));
      const stream = serve(options, (chat) => chat.send(request), true);
      return (await stream.finally(() => notes.set(unsentName(chatId), "")))!;
    },

    reconnectToStream(options) {
      spare(options.chatId);
      return serve(options, (chat) => chat.resume(), false);
    },
  };
}
