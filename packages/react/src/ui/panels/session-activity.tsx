import type { ReactElement } from "react";
import type { ListedSession } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";

/** A row's second line: what the session is doing, or else when it last did anything. */
export function SessionActivity({ session }: { session: ListedSession }): ReactElement {
  const { status, unread, updatedAt, shared } = session;
  const labels = useLabels();
  const running = status === "running";
  return (
    <span className="acp-session-activity">
      {status === "idle" ? (
        updatedAt && <time dateTime={updatedAt}>{labels.updatedAt(new Date(updatedAt))}</time>
      ) : (
        <span className="acp-session-status">
          <Icon name={running ? "spinner" : "alert"} />
          <span>{running ? labels.sessionRunning : labels.needsAnswer}</span>
        </span>
      )}{" "}
      {shared && <span className="acp-tag">{labels.shared}</span>}{" "}
      {unread && (
        <span className="acp-session-unread">
          <span className="acp-sr">{labels.unread}</span>
        </span>
      )}
    </span>
  );
}
