import { memo } from "react";
import { importPeer } from "../../harness/index.js";
import { uuid } from "../tape.js";
import { Line, type Chat, type History } from "./chat.js";
import type { List } from "./lists.js";

interface Message {
  id: string;
  role: string;
  parts: { type: "text"; text: string }[];
}

interface Conversation {
  sendMessage(message: { text: string }): Promise<void>;
}

const peer = await importPeer<{
  Chat: new (options: { messages: Message[] }) => Conversation;
  useChat(options: { chat: Conversation; experimental_throttle?: number }): { messages: Message[] };
}>("@ai-sdk/react");

const Row = memo(function MessageRow({ item }: { item: Message }) {
  return <Line text={item.parts.map((part) => part.text).join("")} />;
});

export function aiSdkChat(history: History, List: List, throttleMs?: number): Chat {
  const messages = history.map(({ role, text }, at): Message => ({
    id: uuid(at),
    role,
    parts: [{ type: "text", text }],
  }));
  const chat = new peer.Chat({ messages });

  function Messages() {
    const live = peer.useChat({ chat, experimental_throttle: throttleMs });
    return <List items={live.messages} Row={Row} />;
  }

  let body: ReadableStreamDefaultController<Uint8Array> | undefined;
  let turn: Promise<void> | undefined;
  const send = (event: object): void =>
    body?.enqueue(Buffer.from(`data: ${JSON.stringify(event)}\n\n`));

  return {
    element: <Messages />,
    async beginTurn(prompt) {
      body?.close();
      await turn;
      await new Promise<void>((fetched) => {
        // Its default transport, with the network taken out.
        globalThis.fetch = async () => {
          fetched();
          return new Response(new ReadableStream({ start: (stream) => void (body = stream) }));
        };
        turn = chat.sendMessage({ text: prompt });
      });
      send({ type: "text-start", id: "0" });
      return (delta) => send({ type: "text-delta", id: "0", delta });
    },
  };
}
