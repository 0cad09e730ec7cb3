import { useEffect, useMemo, useRef, type ReactElement, type ReactNode } from "react";
import { useConnection, useSession, type Session } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import type { SessionProps } from "../shared/session.js";
import { OpenedContext } from "./disclosure.js";
import { Earlier } from "./earlier.js";
import { BesideContext, Compactions } from "./row.js";
import { Rows } from "./rows.js";
import { useScrolling } from "./use-scrolling.js";
import { useVersioning, VersioningContext } from "./versions.js";

export interface TranscriptProps extends SessionProps {
  /** Shown while there is no session, or an empty one. */
  empty?: ReactNode;
  /** Pass false to keep every row of a long transcript in the page, as for printing. */
  virtualize?: boolean;
  /** Called with the session of another version. Without it there is no Edit and no Regenerate. */
  onSessionChange?: (sessionId: string) => void;
}

const NO_PROMPTS: Session["outbox"] = [];
const NO_KEYS: readonly string[] = [];

/**
 * A session's entries, in a `log` that follows the stream until the reader scrolls up.
 * It fills the height of its parent.
 *
 * @example
 * <div style={{ height: 480 }}><Transcript sessionId={id} /></div>
 */
export function Transcript(props: TranscriptProps): ReactElement {
  const versioning = useVersioning(props.sessionId, props.onSessionChange);
  return (
    <VersioningContext.Provider value={versioning}>
      {/* Scroll position and opened cards belong to one session. */}
      <SessionTranscript key={props.sessionId ?? null} {...props} />
    </VersioningContext.Provider>
  );
}

function SessionTranscript({ sessionId, empty, virtualize = true }: TranscriptProps): ReactElement {
  const id = sessionId ?? undefined;
  const labels = useLabels();
  const phase = useSession(id, (session) => session.phase);
  const state = useSession(id, (session) => session.state);
  const entryKeys = useSession(id, keysToShow);
  const hasEarlier = useSession(
    id,
    (session) => session.hasEarlier && session.phase !== "replaying",
  );
  // The composer shows the prompts that wait for their session to be made.
  const outbox = useSession(id, (session) => (id ? session.outbox : NO_PROMPTS));
  const compactions = useSession(id, (session) => session.compactions);
  const keys = useMemo(() => entryKeys.concat(outbox.map((item) => item.key)), [entryKeys, outbox]);
  const beside = useMemo(() => ({ outbox, compactions }), [outbox, compactions]);
  const scroller = useRef<HTMLDivElement>(null);
  const { following, follow, opened, returningTo } = useScrolling(scroller, id, keys);

  const justSent = outbox.at(-1)?.commandId;
  useEffect(() => {
    if (justSent) follow();
  }, [justSent, follow]);

  function jump(): void {
    follow();
    // The button is about to leave the page, and would take the focus with it.
    scroller.current?.focus({ preventScroll: true });
  }

  const loading = id !== undefined && (phase === "waiting" || phase === "replaying");
  const missing = id !== undefined && phase === "not_found";
  return (
    <div className="acp acp-transcript">
      <div
        ref={scroller}
        className="acp-log"
        role="log"
        aria-label={labels.transcript}
        aria-busy={loading}
        // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- for scrolling by keyboard
        tabIndex={0}
      >
        <div className="acp-rows">
          {id && hasEarlier && <Earlier sessionId={id} scroller={scroller} />}
          <OpenedContext.Provider value={opened}>
            <BesideContext.Provider value={beside}>
              <Compactions afterKey={null} />
              {id && (
                <Rows
                  sessionId={id}
                  keys={keys}
                  scroller={scroller}
                  virtualize={virtualize}
                  wanted={returningTo}
                />
              )}
            </BesideContext.Provider>
          </OpenedContext.Provider>
          {missing && keys.length > 0 && <p className="acp-turn-end">{labels.notFound}</p>}
          <div className="acp-pulse" data-on={phase === "live" && state?.state === "running"} />
        </div>
      </div>
      {keys.length === 0 && (
        <div className="acp-empty">
          {loading && <p className="acp-late">{labels.loading}</p>}
          {missing && <p>{labels.notFound}</p>}
          {!loading && !missing && (empty === undefined ? <Welcome /> : empty)}
        </div>
      )}
      {!following && (
        <button type="button" className="acp-button acp-jump" onClick={jump}>
          <Icon name="arrowDown" />
          <span>{labels.jumpToLatest}</span>
        </button>
      )}
    </div>
  );
}

/** A history appears once it is whole. Drawing it as it rushes past would only delay its end. */
function keysToShow({ phase, entryKeys }: Session): readonly string[] {
  return phase === "replaying" ? NO_KEYS : entryKeys;
}

function Welcome(): ReactElement | null {
  const labels = useLabels();
  // The composer is gone then, and the banner says what to do.
  if (useConnection().error?.code === "unauthorized") return null;
  return (
    <div className="acp-welcome">
      <p>{labels.emptyTitle}</p>
      <p>{labels.emptyHint}</p>
    </div>
  );
}
