import { useState } from "react";
import { AcpProvider, createAcpStore, useSession } from "tantra-acp/react";
import { List } from "./list.jsx";
import { offer } from "./page.tsx";

const textOf = (entry) => entry.text ?? entry.content[0].text;

function Messages({ sessionId }) {
  return <List messages={useSession(sessionId, (session) => session.entries)} textOf={textOf} />;
}

/** At once if the last time is that long ago, as the `throttle` of `useChat` does it. */
function atMostEvery(ms) {
  let last = 0;
  return (publish) =>
    setTimeout(
      () => {
        last = performance.now();
        publish();
      },
      last + ms - performance.now(),
    );
}

function Chat({ url, sessionId, throttle }) {
  const [store] = useState(() =>
    createAcpStore({ url, scheduler: throttle && atMostEvery(throttle) }),
  );
  return (
    <AcpProvider store={store}>
      <Messages sessionId={sessionId} />
    </AcpProvider>
  );
}

offer({ Chat });
