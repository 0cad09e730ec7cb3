import { useState, type ReactElement } from "react";
import { useAcpStore, useConnection, useSessions } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { createSession, type SessionProps } from "../shared/session.js";
import { useLatest } from "../shared/use-latest.js";
import { SessionItem } from "./session-item.js";

export interface SessionListProps extends SessionProps {
  /** Called with the session to open, or with null when the open one is left or deleted. */
  onSessionChange: (sessionId: string | null) => void;
}

/**
 * The user's sessions, a page at a time, to open, create, rename and delete.
 *
 * @example
 * <SessionList sessionId={id} onSessionChange={setId} />
 */
export function SessionList(props: SessionListProps): ReactElement {
  const labels = useLabels();
  const store = useAcpStore();
  const list = useSessions();
  const { extensions, status } = useConnection();
  const latest = useLatest(props);
  // Only a narrow chat folds the list away.
  const [unfolded, setUnfolded] = useState(false);

  function open(sessionId: string | null): void {
    setUnfolded(false);
    props.onSessionChange(sessionId);
  }

  function create(): void {
    // Left at once, so that nothing typed from now on goes to the old session.
    open(null);
    createSession(store).then((sessionId) => {
      if (!latest.current.sessionId) latest.current.onSessionChange(sessionId);
    }, shownByList);
  }

  function remove(sessionId: string): void {
    list.delete(sessionId).then(() => {
      if (latest.current.sessionId === sessionId) latest.current.onSessionChange(null);
    }, shownByList);
  }

  return (
    <nav className="acp acp-sessions" aria-label={labels.sessions} data-unfolded={unfolded}>
      <div className="acp-sessions-head">
        <button type="button" className="acp-button" onClick={create}>
          <Icon name="plus" />
          <span>{labels.newSession}</span>
        </button>
        <button
          type="button"
          className="acp-button acp-sessions-toggle"
          aria-expanded={unfolded}
          onClick={() => {
            if (!unfolded) list.refresh();
            setUnfolded(!unfolded);
          }}
        >
          <Icon name={unfolded ? "close" : "list"} />
          <span>{labels.sessions}</span>
        </button>
      </div>
      <div className="acp-sessions-body">
        {list.error && status === "open" && (
          <p className="acp-broken" role="alert">
            {list.error.message}
          </p>
        )}
        <ul>
          {list.sessions.map((info) => (
            <SessionItem
              key={info.sessionId}
              info={info}
              current={info.sessionId === props.sessionId}
              onOpen={() => open(info.sessionId)}
              onRename={extensions ? (title) => void list.rename(info.sessionId, title) : undefined}
              onDelete={() => remove(info.sessionId)}
            />
          ))}
        </ul>
        {list.sessions.length === 0 && status === "open" && (
          <p className="acp-sessions-note">{list.loading ? labels.loading : labels.noSessions}</p>
        )}
        {list.hasMore && (
          <button type="button" className="acp-text-button" onClick={list.loadMore}>
            {labels.loadMore}
          </button>
        )}
      </div>
    </nav>
  );
}

/** The failure is in `useSessions().error`, which the list shows. */
function shownByList(): void {}
