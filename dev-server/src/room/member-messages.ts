import type { AgentReply, Message } from "../runtime/index.js";
import type { Seat } from "./seat.js";

/** A room's messages as one member may see them: its own in full, and of the others what they said. */
export function messagesFor(seat: Seat, messages: Message[]): Message[] {
  return messages.flatMap((message): Message | [] => {
    const { visibleTo } = message.role === "user" ? message.input : message;
    if (visibleTo && !visibleTo.includes(seat.id)) return [];
    if (message.role === "user") return message;
    const { turnId, author, text } = message;
    if (author === seat.id) return withOwnCallIds(seat, message);
    if (text === "") return [];
    return { role: "user", turnId, input: { text, origin: "member", senderName: author } };
  });
}

function withOwnCallIds(seat: Seat, reply: AgentReply): AgentReply {
  const calls = reply.calls.flatMap((call) => {
    const callId = seat.own(call.callId);
    return callId === undefined ? [] : { ...call, callId };
  });
  return { ...reply, calls };
}
