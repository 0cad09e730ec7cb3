import { createContext, useContext, useEffect, useMemo, useRef, type ReactElement } from "react";
import { useAcpStore, useSession, type Versions } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { handFocusOn } from "../shared/focus.js";
import { Icon, IconButton } from "../shared/icon.js";
import { onSingleClick } from "../shared/keys.js";
import { useLatest } from "../shared/use-latest.js";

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
  const { sessionIds, index } = versions;
  const box = useRef<HTMLSpanElement>(null);
  const ownId = sessionIds[index]!;
  useEffect(() => {
    const arrival = takeArrival?.(ownId, index);
    if (arrival) box.current?.querySelectorAll("button")[arrival.step < 0 ? 0 : 1]?.focus();
  }, [takeArrival, ownId, index]);
  if (!open) return null;

  function button(step: -1 | 1, label: string): ReactElement {
    const sessionId = sessionIds[index + step];
    return (
      <button
        type="button"
        className="acp-icon-button"
        aria-label={label}
        title={label}
        // Not `disabled`, which would drop the focus at the first and the last version.
        aria-disabled={!sessionId}
        onClick={() => sessionId && open?.(sessionId, { sessionId, index: index + step, step })}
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

export function ToolsNotUndone(): ReactElement {
  return (
    <div className="acp-not-undone">
      <Icon name="alert" />
      {useLabels().toolsNotUndone}
    </div>
  );
}

export function Edit({ onClick }: { onClick: () => void }): ReactElement | null {
  const labels = useLabels();
  const canFork = useContext(VersioningContext)?.canFork;
  return canFork ? <IconButton icon="pencil" label={labels.edit} onClick={onClick} /> : null;
}

export function Regenerate(props: { sessionId: string; entryKey: string }): ReactElement | null {
  const labels = useLabels();
  const { regenerate } = useAcpStore().session(props.sessionId);
  const versioning = useContext(VersioningContext);
  if (!versioning?.canFork) return null;
  const click = onSingleClick((button) => {
    handFocusOn(button);
    // A failure shows as a notice.
    regenerate(props.entryKey).then(versioning.open, () => {});
  });
  return <IconButton icon="again" label={labels.regenerate} onClick={click} />;
}
