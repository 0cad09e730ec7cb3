import { useLayoutEffect, useRef, useState, type KeyboardEvent, type ReactElement } from "react";
import { useAcpStore, useConnection, useSessions, type CreateOptions } from "tantra-acp/react";
import type { ListFilter } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { focusComposer, handFocusOn } from "../shared/focus.js";
import { Icon } from "../shared/icon.js";
import { isEscape } from "../shared/keys.js";
import type { SessionProps } from "../shared/session.js";
import { errorMessage } from "../shared/text.js";
import { useLatest } from "../shared/use-latest.js";
import { SessionFilters } from "./session-filters.js";
import { SessionItem } from "./session-item.js";
import { useBlankSession } from "./use-blank-session.js";

export interface SessionListProps extends SessionProps, CreateOptions {
  /** Called with the session to open, or with null when the open one is left or deleted. */
  onSessionChange: (sessionId: string | null) => void;
}

/**
 * The user's sessions, a page at a time, to search, open, create, rename and delete.
 *
 * @example
 * <SessionList sessionId={id} onSessionChange={setId} />
 */
export function SessionList(props: SessionListProps): ReactElement {
  const labels = useLabels();
  const store = useAcpStore();
  const [filter, setFilter] = useState<ListFilter>({});
  const list = useSessions(filter);
  const { extensions, status, canDelete, canRename } = useConnection();
  const latest = useLatest({ ...props, store });
  // Only a narrow chat folds the list away.
  const [unfolded, setUnfolded] = useState(false);

  const isFiltered = !!filter.query || !!filter.status || !!filter.unread;
  const nav = useRef<HTMLElement>(null);
  const toggle = useRef<HTMLButtonElement>(null);
  const [blankId, noteCreated] = useBlankSession(props.sessionId ?? undefined);
  const [focusedId, setFocusedId] = useState<string>();
  const ids = list.sessions.map((info) => info.sessionId);
  const tabStop = [focusedId, props.sessionId].find((id) => id && ids.includes(id)) ?? ids[0];
  // The open session's ask is in sight already, and need not push the list down each time.
  const openWaits = list.sessions.some(
    (info) => info.sessionId === props.sessionId && info.status === "requires_action",
  );
  const waitingElsewhere = list.waitingCount - Number(openWaits);

  // After the render, because until then the unfolded list may hide the composer.
  const [arrival, setArrival] = useState<{ focus: (from: Element | null) => void }>();
  useLayoutEffect(() => arrival?.focus(nav.current), [arrival]);

  function open(sessionId: string | null, focus = handFocusOn): void {
    setUnfolded(false);
    props.onSessionChange(sessionId);
    setArrival({ focus });
  }

  function create(): void {
    setFilter({});
    // Left at once, so that nothing typed from now on goes to the old session.
    open(blankId ?? null, focusComposer);
    if (blankId) return;
    store
      .session(null)
      .start({ metadata: props.metadata })
      .then((sessionId) => {
        // The page may show another server by now.
        if (latest.current.store !== store) return;
        noteCreated(sessionId);
        if (!latest.current.sessionId) latest.current.onSessionChange(sessionId);
      }, shownByList);
  }

  function handleKey(event: KeyboardEvent): void {
    if (event.defaultPrevented) return;
    if (isEscape(event) && unfolded) {
      setUnfolded(false);
      toggle.current?.focus();
    } else if (moveBetweenRows(event)) event.preventDefault();
  }

  function remove(sessionId: string, button: Element): void {
    const row = button.closest("li");
    const neighbour = row?.nextElementSibling ?? row?.previousElementSibling ?? nav.current;
    neighbour?.querySelector("button")?.focus();
    list.delete(sessionId).then(() => {
      if (latest.current.sessionId === sessionId) latest.current.onSessionChange(null);
    }, shownByList);
  }

  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- Escape and arrows
    <nav
      ref={nav}
      className="acp acp-sessions"
      aria-label={labels.sessions}
      data-unfolded={unfolded}
      onKeyDown={handleKey}
    >
      <div className="acp-sessions-head">
        <button type="button" className="acp-button" onClick={create}>
          <Icon name="plus" />
          <span>{labels.newSession}</span>
        </button>
        <button
          ref={toggle}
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
          {waitingElsewhere > 0 && !unfolded && (
            <b className="acp-sessions-badge" aria-hidden>
              {waitingElsewhere}
            </b>
          )}
        </button>
      </div>
      <div className="acp-sessions-body">
        {(extensions || isFiltered) && (
          <SessionFilters
            filter={filter}
            waitingCount={list.waitingCount}
            othersWait={waitingElsewhere > 0}
            onChange={setFilter}
          />
        )}
        {list.error && status === "open" && (
          <p className="acp-broken" role="alert">
            {errorMessage(list.error)}
          </p>
        )}
        {isFiltered && status !== "open" && (
          <p className="acp-sessions-note">{labels.searchOffline}</p>
        )}
        <ul>
          {list.sessions.map((info) => (
            <SessionItem
              key={info.sessionId}
              info={info}
              current={info.sessionId === props.sessionId}
              versionCount={list.hasMore || isFiltered ? undefined : info.versionIds?.length}
              tabbable={info.sessionId === tabStop}
              onFocus={() => setFocusedId(info.sessionId)}
              onOpen={() => open(info.sessionId)}
              onRename={
                canRename && info.can?.rename !== false
                  ? (title) => void list.rename(info.sessionId, title)
                  : undefined
              }
              pending={list.pending.filter(({ sessionId }) => sessionId === info.sessionId)}
              onUndo={list.discard}
              onDelete={
                canDelete && info.can?.delete !== false
                  ? (button) => remove(info.sessionId, button)
                  : undefined
              }
            />
          ))}
        </ul>
        {list.sessions.length === 0 && status === "open" && (
          <p className="acp-sessions-note">
            {list.loading ? labels.loading : isFiltered ? labels.noMatches : labels.noSessions}
          </p>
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

/** The arrows, Home and End. Returns whether the key was one of them. */
function moveBetweenRows({ key, target }: KeyboardEvent): boolean {
  const row = target instanceof HTMLButtonElement ? target.closest("li") : null;
  const rows: Record<string, Element | null | undefined> = {
    ArrowDown: row?.nextElementSibling,
    ArrowUp: row?.previousElementSibling,
    Home: row?.parentElement?.firstElementChild,
    End: row?.parentElement?.lastElementChild,
  };
  rows[key]?.querySelector("button")?.focus();
  return rows[key] !== undefined;
}

/** The failure is in `useSessions().error`, which the list shows. */
function shownByList(): void {}
