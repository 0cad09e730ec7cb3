import { useEffect, useState, type ReactElement } from "react";
import { useConnection, useSession, type Session } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { handFocusOn } from "../shared/focus.js";
import { Icon, RemoveButton } from "../shared/icon.js";
import type { SessionProps } from "../shared/session.js";
import { SignInBanner } from "./sign-in.js";

/** Says that the connection is down and when the next try is, and offers to try now, or to sign in. */
export function ConnectionBanner(): ReactElement {
  const labels = useLabels();
  const { status, attempt, nextRetryAt, error, catchingUp, signIn, retry } = useConnection();
  const refused = error?.code === "unauthorized" && !catchingUp;
  const failed = status === "failed" || refused;
  const retrying = !catchingUp && (attempt > 0 || nextRetryAt !== null);
  const failure = refused ? labels.unauthorized : labels.connectionFailed;
  const progress = catchingUp ? labels.catchingUp : labels.connecting;
  return (
    // Always in the page, because screen readers announce only changes to a region that they know.
    // oxlint-disable-next-line jsx-a11y/prefer-tag-over-role -- an output cannot hold blocks
    <div className="acp acp-connection" role="status">
      {signIn && <SignInBanner {...signIn} />}
      {!signIn && (failed || status === "connecting") && (
        <div
          className={failed || retrying ? "acp-banner" : "acp-banner acp-late"}
          data-level={failed ? "error" : "warning"}
        >
          <Icon name={failed ? "alert" : "spinner"} />
          <p>
            <span>
              {failed
                ? `${failure} ${error?.message ?? ""}`
                : retrying
                  ? labels.reconnecting
                  : progress}
            </span>{" "}
            {nextRetryAt !== null && <Countdown key={nextRetryAt} until={nextRetryAt} />}
          </p>
          {(failed || retrying) && <BannerButton label={labels.retryNow} onClick={retry} />}
        </div>
      )}
    </div>
  );
}

/** Its banner goes once it has worked. */
function BannerButton({ label, onClick }: { label: string; onClick: () => void }): ReactElement {
  return (
    <button
      type="button"
      className="acp-button"
      onClick={({ currentTarget }) => {
        handFocusOn(currentTarget);
        onClick();
      }}
    >
      {label}
    </button>
  );
}

function Countdown({ until }: { until: number }): ReactElement {
  const labels = useLabels();
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(1, Math.ceil((until - now) / 1000));
  return <span aria-live="off">{labels.nextRetry(seconds)}</span>;
}

/**
 * Offers "Take control" when a held prompt, or an ask that this tab cannot see, waits for the
 * writer. An ask that it can see has the same button in `AskDialog`.
 */
export function TakeControl({ sessionId }: SessionProps): ReactElement | null {
  const labels = useLabels();
  const id = sessionId ?? undefined;
  const needed = useSession(
    id,
    ({ needsControl, ask }) => needsControl && ask?.status !== "read_only",
  );
  const claimWriter = useSession(id, (session) => session.claimWriter);
  if (!needed) return null;
  return (
    <div className="acp acp-banner" data-level="warning" role="alert">
      <Icon name="alert" />
      <p>{labels.needsControl}</p>
      <BannerButton label={labels.takeControl} onClick={claimWriter} />
    </div>
  );
}

/** The server's notices and the actions that failed, until they are dismissed. */
export function Notices({ sessionId }: SessionProps): ReactElement {
  const notices = useSession(sessionId ?? undefined, (session) => session.notices);
  const dismiss = useSession(sessionId ?? undefined, (session) => session.dismissNotice);
  return <NoticeList notices={notices} dismissNotice={dismiss} />;
}

export function NoticeList({
  notices,
  dismissNotice: dismiss,
}: Pick<Session, "notices" | "dismissNotice">): ReactElement {
  const labels = useLabels();
  return (
    <>
      {notices.map(({ id, level, message, description }) => (
        <div key={id} className="acp acp-banner" data-level={level} role="alert">
          <Icon name="alert" />
          <p dir="auto">
            {message} {description && <span>{description}</span>}
          </p>
          <RemoveButton label={labels.dismiss} onRemove={() => dismiss(id)} />
        </div>
      ))}
    </>
  );
}
