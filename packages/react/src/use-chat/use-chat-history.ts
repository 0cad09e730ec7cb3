import type { ChatStatus, UIMessage } from "ai";
import { useEffect, useRef, useState } from "react";
import { promptIdOf } from "#protocol";
import type { AcpStore } from "../store/types.js";
import { chatHistory } from "./history.js";
import { spare } from "./transport.js";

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

  // The provider has a new store for each user, and the next must not see these messages.
  const filledFrom = useRef(store);

  useEffect(() => {
    if (filledFrom.current !== store) latest.current.setMessages(() => []);
    filledFrom.current = store;
    const leaving = new AbortController();
    const release = store.retain();
    async function restore(): Promise<void> {
      const history = await chatHistory<Message>(store, id, { signal: leaving.signal });
      if (leaving.signal.aborted) return;
      const { status } = latest.current;
      latest.current.setMessages((messages) => merged(history, messages));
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

/** Of the page's messages, what its user has sent in the meantime stays, and so does a reply under way. */
function merged<Message extends UIMessage>(history: Message[], shown: Message[]): Message[] {
  const last = history.at(-1);
  if (!last) return shown;
  const stored = new Set(history.map(({ id }) => id));
  const isNew = ({ id, role }: Message): boolean =>
    role === "user" ? !stored.has(promptIdOf(id)) : id.endsWith(`:${last.id}`);
  const from = shown.findIndex(isNew);
  return from < 0 ? history : [...history, ...shown.slice(from)];
}
