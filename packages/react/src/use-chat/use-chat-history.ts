import type { ChatStatus, UIMessage } from "ai";
import { useEffect, useRef, useState } from "react";
import { promptIdOf } from "#protocol";
import type { AcpStore } from "../store/types.js";
import { acpChatTransport, spare } from "./transport.js";

/** What it uses of the result of `useChat`. */
export interface RestoredChat<Message extends UIMessage> {
  id: string;
  status: ChatStatus;
  setMessages(update: (messages: Message[]) => Message[]): void;
  resumeStream(): Promise<void>;
}

export interface ChatHistoryState {
  loading: boolean;
  error: Error | undefined;
}

/**
 * Fills a `useChat` with its stored messages, and goes on with a reply that runs or waits for an
 * approval. With it, the agent also goes on when the user leaves for another chat.
 *
 * @example
 * const chat = useChat({ id, transport: acpChatTransport(store) });
 * const { loading } = useChatHistory(chat, store);
 */
export function useChatHistory<Message extends UIMessage>(
  chat: RestoredChat<Message>,
  store: AcpStore,
): ChatHistoryState {
  const { id } = chat;
  const [loaded, setLoaded] = useState<{ id: string; error?: Error }>();
  const latest = useRef(chat);
  useEffect(() => void (latest.current = chat));

  useEffect(() => {
    const leaving = new AbortController();
    const release = store.retain();
    async function restore(): Promise<void> {
      const history = await acpChatTransport<Message>(store).history(id, leaving.signal);
      if (leaving.signal.aborted) return;
      const { status } = latest.current;
      const stored = new Set(history.map((message) => message.id));
      // What the user has sent in the meantime stays.
      const isNew = (message: Message): boolean =>
        !stored.has(message.id) && !stored.has(promptIdOf(message.id));
      latest.current.setMessages((messages) => [...history, ...messages.filter(isNew)]);
      if (status === "ready" && history.at(-1)?.role === "user") void latest.current.resumeStream();
    }
    const settle = (error?: Error): unknown => leaving.signal.aborted || setLoaded({ id, error });
    restore().then(() => settle(), settle);
    return () => {
      spare(id);
      leaving.abort();
      release();
    };
  }, [id, store]);

  return { loading: loaded?.id !== id, error: loaded?.id === id ? loaded.error : undefined };
}
