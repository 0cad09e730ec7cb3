import { memo } from "react";
import type { Entry, SessionUpdate, TextBlock, WebSocketLike } from "tantra-acp/client";
import { AcpProvider, createAcpStore, Entries, useEntry, useSession } from "tantra-acp/react";
import { answerTo, frameOf, SESSION_ID, textBlock, uuid } from "../tape.js";
import { Line, type Chat, type History } from "./chat.js";
import { NestedList, type List } from "./lists.js";

function EntryLine({ entry }: { entry: Entry | undefined }) {
  if (entry?.kind === "user") return <Line text={(entry.content[0] as TextBlock).text} />;
  return entry?.kind === "agent" && <Line text={entry.text} />;
}

const Row = memo(function EntryRow({ item: key }: { item: string }) {
  return <EntryLine entry={useEntry(SESSION_ID, key)} />;
});

/** Without `throttleMs`, each chunk is rendered by itself. Our nested list is `Entries`. */
export function ourChat(history: History, List: List, throttleMs?: number): Chat {
  let receive: (event: { data: string }) => void;
  let seq = 0;
  const push = (update: SessionUpdate): void => receive({ data: frameOf(update, ++seq) });
  const post = ({ role, text }: History[number]): void =>
    push({
      sessionUpdate: role === "user" ? "user_message" : "agent_message",
      messageId: uuid(seq),
      content: [textBlock(text)],
    });

  const socket: WebSocketLike = {
    addEventListener(type: string, listener: (event: never) => void) {
      if (type === "open") queueMicrotask(listener as () => void);
      if (type === "message") receive = listener as typeof receive;
    },
    send: (frame) =>
      queueMicrotask(() => {
        const request = JSON.parse(frame);
        if (request.method === "session/resume") history.forEach(post);
        receive({ data: answerTo(request) });
      }),
    close() {},
  };
  const store = createAcpStore({
    url: "ws://tape",
    webSocketFactory: () => socket,
    scheduler: (publish) =>
      throttleMs ? setTimeout(publish, throttleMs) : queueMicrotask(publish),
  });

  function Messages() {
    return <List items={useSession(SESSION_ID, (session) => session.entryKeys)} Row={Row} />;
  }

  return {
    element: (
      <AcpProvider store={store}>
        {List === NestedList ? (
          <Entries sessionId={SESSION_ID} component={EntryLine} />
        ) : (
          <Messages />
        )}
      </AcpProvider>
    ),
    async beginTurn(prompt) {
      post({ role: "user", text: prompt });
      const messageId = uuid(seq);
      return (chunk) =>
        push({ sessionUpdate: "agent_message_chunk", messageId, content: textBlock(chunk) });
    },
  };
}
