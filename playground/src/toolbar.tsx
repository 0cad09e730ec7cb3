import { useState, type ReactElement, type ReactNode } from "react";
import { useConnection } from "tantra-acp/react";
import { navigate, ownServer, parseServer, withToken } from "./address.js";
import { stopPageServer } from "./page-server.js";

export function Toolbar(props: { server: string; children: ReactNode }): ReactElement {
  return (
    <header className="pg-bar">
      <h1>
        <img src="./icon.svg" alt="" width="22" height="22" />
        tantra-acp <span>playground</span>
      </h1>
      <ServerField key={props.server} server={props.server} />
      <div className="pg-tools">{props.children}</div>
    </header>
  );
}

function ServerField({ server }: { server: string }): ReactElement {
  const { status } = useConnection();
  const [text, setText] = useState(server);
  const [invalid, setInvalid] = useState(false);

  function connect(): void {
    const next = text.trim() === "" ? ownServer() : parseServer(text);
    setInvalid(!next);
    if (next === server) return setText(server);
    if (!next) return;
    stopPageServer();
    navigate({ server: next === ownServer() ? null : next, session: null, subagent: null });
  }

  return (
    <form
      className="pg-server"
      onSubmit={(event) => {
        event.preventDefault();
        connect();
      }}
    >
      <span className="pg-light" data-status={status} title={`Connection: ${status}`} />
      <input
        aria-label="Server"
        aria-invalid={invalid}
        inputMode="url"
        autoCapitalize="off"
        spellCheck={false}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setInvalid(false);
        }}
      />
      {text !== server && <button>Connect</button>}
      {invalid && <p role="alert">Expected an address like ws://localhost:4780/acp</p>}
    </form>
  );
}

/** Downloads the session as a recording. The Python server has no such route. */
export function ExportLink({
  server,
  sessionId,
}: {
  server: string;
  sessionId: string;
}): ReactNode {
  const { extensions, status } = useConnection();
  const [refused, setRefused] = useState(false);
  if (refused && status === "open") setRefused(false);
  if (!extensions && server !== ownServer()) return null;
  const url = new URL(withToken(server).replace(/^ws/, "http"));
  url.pathname += `/recordings/${encodeURIComponent(sessionId)}`;
  return (
    <>
      <a
        download
        href={url.href}
        title="Save this session as a file that plays back as a scenario"
        onClick={(event) => {
          if (status === "open") return;
          // A download that fails tells the page nothing.
          event.preventDefault();
          setRefused(true);
        }}
      >
        Export
      </a>
      {refused && <p role="alert">Cannot export while the server is out of reach.</p>}
    </>
  );
}

interface ToggleProps {
  on: boolean;
  onChange: (on: boolean) => void;
  hint: string;
  children: ReactNode;
}

export function Toggle({ on, onChange, hint, children }: ToggleProps): ReactElement {
  return (
    <button aria-pressed={on} title={hint} onClick={() => onChange(!on)}>
      {children}
    </button>
  );
}
