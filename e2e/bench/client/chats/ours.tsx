import type { SessionUpdate, TextBlock, WebSocketLike } from "tantra-acp/client";
import { AcpProvider, createAcpStore, type AcpStoreOptions } from "tantra-acp/react";
import { Transcript, UiProvider, type EntryRenderers } from "tantra-acp/ui";
import { answerTo, frameOf, SESSION_ID, textBlock, uuid } from "../tape.js";
import { Line, type Chat, type History } from "./chat.js";

const renderers: Partial<EntryRenderers> = {
  user: ({ entry }) => <Line text={(entry.content[0] as TextBlock).text} />,
  agent: ({ entry }) => <Line text={entry.text} />,
};

export function ourChat(history: History, scheduler?: AcpStoreOptions["scheduler"]): Chat {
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
  const store = createAcpStore({ url: "ws://tape", webSocketFactory: () => socket, scheduler });

  return {
    element: (
      <AcpProvider store={store}>
        <UiProvider renderers={renderers}>
          <Transcript sessionId={SESSION_ID} />
        </UiProvider>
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
