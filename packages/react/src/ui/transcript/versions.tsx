import { createContext, useContext, useEffect, useMemo, useRef, useState } from "react";
import type { ReactElement } from "react";
import { outcomeOf } from "tantra-acp/client";
import { useAcpStore, useSession, type SessionState, type Versions } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { handFocusOn } from "../shared/focus.js";
import { Icon, IconButton } from "../shared/icon.js";
import { isEscape, onSingleClick } from "../shared/keys.js";
import { useLatest } from "../shared/use-latest.js";
import { offsetOf } from "./anchor.js";
import { useSavedPlace } from "./saved-places.js";

/** A version that the user has switched to, whose own switch is to get the focus. */
interface Arrival {
  sessionId: string;
  index: number;
  step: number;
}

interface Versioning {
  /** Shows another session. */
  open(this: void, sessionId: string, arrival?: Arrival): void;
  takeArrival(this: void, sessionId: string, index: number): Arrival | undefined;
  /** The user may, and the session is idle, so leaving this version leaves no work running out of sight. */
  canFork: boolean;
}

/** Null where nobody can show another session, and so no version can be made or reached. */
export const VersioningContext = createContext<Versioning | null>(null);

/** Call this above the rows: its state must outlive a switch of sessions, which replaces them all. */
export function useVersioning(
  sessionId: string | null | undefined,
  onSessionChange: ((sessionId: string) => void) | undefined,
): Versioning | null {
  const canFork = useSession(
    sessionId,
    ({ can, phase, running, queue, outbox, pending }) =>
      can.fork &&
      phase === "live" &&
      !running &&
      queue.length === 0 &&
      outbox.every(({ status }) => status === "failed") &&
      pending.every(({ kind }) => kind !== "fork"),
  );
  const latest = useLatest({ sessionId, onSessionChange });
  const arriving = useRef<Arrival>(undefined);
  const enabled = onSessionChange !== undefined;
  return useMemo(() => {
    const versioning: Versioning = {
      canFork,
      open(next, arrival) {
        // A fork can be ready after its user has moved on to another conversation.
        if (latest.current.sessionId !== sessionId) return;
        arriving.current = arrival;
        latest.current.onSessionChange?.(next);
      },
      takeArrival(ownId, index) {
        const arrival = arriving.current;
        if (arrival?.sessionId !== ownId || arrival.index !== index) return undefined;
        arriving.current = undefined;
        return arrival;
      },
    };
    return enabled ? versioning : null;
  }, [enabled, canFork, sessionId, latest]);
}

export function VersionSwitch({ versions }: { versions: Versions }): ReactElement | null {
  const labels = useLabels();
  const { open, takeArrival } = useContext(VersioningContext) ?? {};
  const { sessionIds, keys, index } = versions;
  const box = useRef<HTMLSpanElement>(null);
  const ownId = sessionIds[index]!;
  const [, savePlace] = useSavedPlace(ownId);
  useEffect(() => {
    const arrival = takeArrival?.(ownId, index);
    if (arrival) box.current?.querySelectorAll("button")[arrival.step < 0 ? 0 : 1]?.focus();
  }, [takeArrival, ownId, index]);
  if (!open) return null;

  function button(step: -1 | 1, label: string): ReactElement {
    const sessionId = sessionIds[index + step];
    function go(): void {
      if (!sessionId) return;
      // The other version opens with its own prompt where this one is.
      const key = keys[index + step];
      const offset = Math.max(0, offsetOf(box.current!));
      if (key) savePlace({ key, offset, opened: [] }, sessionId);
      open?.(sessionId, { sessionId, index: index + step, step });
    }
    return (
      <button
        type="button"
        className="acp-icon-button"
        aria-label={label}
        title={label}
        // Not `disabled`, which would drop the focus at the first and the last version.
        aria-disabled={!sessionId}
        onClick={go}
      >
        <Icon name={step < 0 ? "arrowLeft" : "arrowRight"} />
      </button>
    );
  }
  return (
    <span ref={box} className="acp-versions">
      {button(-1, labels.previousVersion)}
      <span>{labels.version(index + 1, sessionIds.length)}</span>
      {button(1, labels.nextVersion)}
    </span>
  );
}

export function NotUndone({ children }: { children: string }): ReactElement {
  return (
    <div className="acp-not-undone">
      <Icon name="alert" />
      <span>{children}</span>
    </div>
  );
}

/** ACP's kinds of tool that change nothing. */
const READING: unknown[] = ["read", "search", "think", "fetch"];
const NEVER_RAN: unknown[] = ["denied", "expired", "not_run"];

/** Whether a tool may have had an effect since the prompt that an entry is, or followed from. */
export function ranToolsSince(session: SessionState, entryKey: string): boolean {
  const upToEntry = session.entryKeys.slice(0, session.entryKeys.indexOf(entryKey) + 1);
  return session.entries
    .slice(upToEntry.findLastIndex((key) => key.startsWith("user:")))
    .some(
      (entry) =>
        entry.kind === "tool" &&
        !READING.includes(entry.toolKind) &&
        !NEVER_RAN.includes(outcomeOf(entry)),
    );
}

export function Edit({ onClick }: { onClick: () => void }): ReactElement | null {
  const labels = useLabels();
  const canFork = useContext(VersioningContext)?.canFork;
  return canFork ? <IconButton icon="pencil" label={labels.edit} onClick={onClick} /> : null;
}

/** Asks first where it would run a tool's work a second time. */
export function Regenerate(props: { sessionId: string; entryKey: string }): ReactElement | null {
  const { sessionId, entryKey } = props;
  const labels = useLabels();
  const store = useAcpStore();
  const versioning = useContext(VersioningContext);
  const [asking, setAsking] = useState(false);
  const question = useRef<HTMLFieldSetElement>(null);
  useEffect(() => question.current?.querySelector("button")?.focus(), [asking]);
  if (!versioning?.canFork) return null;

  const run = (button: Element): void => {
    handFocusOn(button);
    setAsking(false);
    // A failure shows as a notice.
    store
      .session(sessionId)
      .regenerate(entryKey)
      .then(versioning.open, () => {});
  };
  const click = onSingleClick((button) => {
    if (ranToolsSince(store.getState().sessions.get(sessionId)!, entryKey)) setAsking(!asking);
    else run(button);
  });
  function dismiss(): void {
    (question.current?.previousElementSibling as HTMLElement | null)?.focus();
    setAsking(false);
  }
  return (
    <>
      <IconButton icon="again" label={labels.regenerate} onClick={click} />
      {asking && (
        // oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- Escape
        <fieldset
          ref={question}
          className="acp-regenerate"
          aria-label={labels.toolsStand}
          onKeyDown={(event) => isEscape(event) && dismiss()}
        >
          <NotUndone>{labels.toolsStand}</NotUndone>
          <button type="button" className="acp-button" onClick={dismiss}>
            {labels.cancelEdit}
          </button>
          <button type="button" className="acp-button" onClick={onSingleClick(run)}>
            {labels.regenerateAnyway}
          </button>
        </fieldset>
      )}
    </>
  );
}
