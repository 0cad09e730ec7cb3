import { usePendingAsk, useSession } from "tantra-acp/react";
import { said } from "./tabs.js";

/** The least that an app would write. */
export function Chat({ id }) {
  const session = useSession(id);
  const ask = usePendingAsk(id);
  return (
    <>
      <output>{session.phase}</output>
      <p role="log">{said(session)}</p>
      <button onClick={() => session.send("deploy")}>Deploy</button>
      <button onClick={() => session.send("hold")}>Hold</button>
      {ask && (
        <div role="alertdialog" aria-label={ask.title} key={ask.askId}>
          <input aria-label="Draft" />
          <button disabled={ask.status !== "answerable"} onClick={() => ask.respond(true)}>
            Allow
          </button>
        </div>
      )}
    </>
  );
}
