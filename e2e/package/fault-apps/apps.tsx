// Small chats that work until their socket drops. Each has one bug that real apps have.
import { useEffect, useRef, useState } from "react";
import { useConnection, useSession } from "tantra-acp/react";

const replyIn = (entries) =>
  entries.map((entry) => (entry.kind === "agent" ? entry.text : "")).join("");

function Chat({ id, ...overrides }) {
  const session = useSession(id);
  const { send, ask, reply } = { ...session, reply: replyIn(session.entries), ...overrides };
  return (
    <>
      <button onClick={() => send("ship it")}>Send</button>
      {ask && <button onClick={() => ask.respond(true)}>Allow</button>}
      <p>{reply}</p>
    </>
  );
}

/** Calls `handler` each time the connection is lost. */
function useDrop(handler) {
  const open = useConnection().status === "open";
  const wasOpen = useRef(false);
  useEffect(() => {
    if (wasOpen.current && !open) handler();
    wasOpen.current = open;
  });
}

export function Correct({ id }) {
  return <Chat id={id} />;
}

export function Resends({ id }) {
  const { send, running, outbox } = useSession(id);
  useDrop(() => (running || outbox.length > 0) && send("ship it"));
  return <Chat id={id} />;
}

export function DropsItsDialog({ id }) {
  const { ask } = useSession(id);
  const [dismissed, dismiss] = useState();
  useDrop(() => dismiss(ask?.askId));
  return <Chat id={id} ask={ask?.askId === dismissed ? null : ask} />;
}

export function KeepsItsOwnText({ id }) {
  const reply = replyIn(useSession(id).entries);
  const [kept, keep] = useState("");
  useDrop(() => keep(reply));
  return <Chat id={id} reply={kept + reply} />;
}

export function GivesUp({ id }) {
  const { nextRetryAt } = useConnection();
  const [redials, setRedials] = useState([]);
  if (nextRetryAt && !redials.includes(nextRetryAt)) setRedials([...redials, nextRetryAt]);
  return redials.length > 1 ? <p>Connection lost</p> : <Chat id={id} />;
}
