import { memo } from "react";
import { importPeer } from "../../harness/index.js";
import { SESSION_ID, textBlock, uuid } from "../tape.js";
import { Line, type Chat, type History } from "./chat.js";

interface Notification {
  id: string;
  type: string;
  data: ReturnType<typeof paramsOf>;
}

const peer = await importPeer<{
  useAcpClient(options: { wsUrl: string }): { notifications: Notification[] };
  useAcpStore: { setState(state: object): void };
  groupNotifications(notifications: Notification[]): Notification[][];
}>("use-acp");

/** It speaks ACP v1, where a message is a run of chunks. */
function paramsOf({ role, text }: History[number]) {
  const sessionUpdate = role === "user" ? "user_message_chunk" : "agent_message_chunk";
  return { sessionId: SESSION_ID, update: { sessionUpdate, content: textBlock(text) } };
}

const Row = memo(
  function GroupRow({ group }: { group: Notification[] }) {
    return <Line text={group.map(({ data }) => data.update.content.text).join("")} />;
  },
  (before, after) => before.group.length === after.group.length,
);

function List() {
  const { notifications } = peer.useAcpClient({ wsUrl: "ws://tape" });
  const groups = peer.groupNotifications(notifications);
  return groups.map((group) => <Row key={group[0].id} group={group} />);
}

/** Its store and its socket are globals, so there can be only one. */
export function acpHookChat(history: History): Chat {
  const socket = { onopen() {}, onmessage(_event: { data: string }) {} };
  const notifications = history.map((entry, at) => ({
    id: uuid(at),
    type: "session_notification",
    data: paramsOf(entry),
  }));
  function dial() {
    queueMicrotask(() => {
      socket.onopen();
      // One notification for each entry is its best case: it keeps every chunk apart.
      peer.useAcpStore.setState({
        activeSessionId: SESSION_ID,
        notifications: { [SESSION_ID]: notifications },
      });
    });
    return socket;
  }
  Object.assign(globalThis, { WebSocket: dial });

  function push(entry: History[number]): void {
    const frame = { jsonrpc: "2.0", method: "session/update", params: paramsOf(entry) };
    socket.onmessage({ data: JSON.stringify(frame) });
  }

  return {
    element: <List />,
    async beginTurn(prompt) {
      push({ role: "user", text: prompt });
      return (text) => push({ role: "assistant", text });
    },
  };
}
