import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport } from "ai";
import { useState } from "react";
import { List } from "./list.jsx";
import { offer } from "./page.tsx";

const textOf = (message) => message.parts.map((part) => part.text).join("");

function Chat({ url, messages, throttle }) {
  const [transport] = useState(() => new DefaultChatTransport({ api: url }));
  const chat = useChat({ messages, transport, throttle });
  return (
    <>
      <List messages={chat.messages} textOf={textOf} />
      <button onClick={() => void chat.sendMessage({ text: "Go on" })}>Send</button>
    </>
  );
}

offer({ Chat });
