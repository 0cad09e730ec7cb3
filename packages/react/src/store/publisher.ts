import { blankSnapshot, takeSnapshot } from "#engine";
import type { Conversation, Snapshot } from "#engine";
import { BLANK_SESSION } from "../features/additions.js";
import type { AcpState, SessionState } from "./types.js";

/** That of a session that is not retained yet, as on the server and in a first render. */
export const BLANK_SNAPSHOT = blankSnapshot(BLANK_SESSION);

/** Each snapshot follows from the blank one, and so has the fields of the features. */
export const stateIn = ({ state }: Snapshot): SessionState => state as SessionState;

/** A hidden tab gets no animation frames. */
const HIDDEN_TAB_MS = 100;

const SLOW_RENDER_MS = 30;
const MAX_REST_MS = 500;

/**
 * Publishes at the next animation frame. After a slow render it first rests for as long again, so
 * that a page which cannot keep up still gives half of its time to reading the socket.
 */
export function frameScheduler(): (publish: () => void) => void {
  let restUntil = 0;
  function timed(publish: () => void): void {
    const start = performance.now();
    publish();
    // React renders in a microtask, which is queued by now.
    queueMicrotask(() => {
      const now = performance.now();
      if (now - start > SLOW_RENDER_MS) restUntil = now + Math.min(now - start, MAX_REST_MS);
    });
  }
  return (publish) => {
    const rest = restUntil - performance.now();
    if (rest > 0) setTimeout(timed, rest, publish);
    else nextFrame(() => timed(publish));
  };
}

function nextFrame(publish: () => void): void {
  if (typeof requestAnimationFrame !== "function") return void setTimeout(publish);
  const run = (): void => {
    clearTimeout(timer);
    cancelAnimationFrame(frame);
    publish();
  };
  const timer = setTimeout(run, HIDDEN_TAB_MS);
  const frame = requestAnimationFrame(run);
}

/** Hears of each publication. `touched` has the ids of the entries that updates were about. */
export interface RowWaker {
  wake(before: Snapshots, after: Snapshots, touched: Set<string>): void;
}

export type Snapshots = ReadonlyMap<string, Snapshot>;

/** Holds the last published snapshot of each session. */
export class Publisher {
  /** Set by the first `useEntry` or `useEntryInfo`, so that other apps do not bundle it. */
  rows: RowWaker | undefined;
  #snapshots = new Map<string, Snapshot>();
  #touched = new Set<string>();

  snapshotOf(sessionId: string): Snapshot {
    return this.#snapshots.get(sessionId) ?? BLANK_SNAPSHOT;
  }

  touch(entryId: string): void {
    this.#touched.add(entryId);
  }

  /** `commit` gets the sessions only if one has changed. The rows are woken after it. */
  publish(
    sessions: Conversation[],
    onlyText: boolean,
    commit: (changed: AcpState["sessions"] | undefined) => void,
  ): void {
    const before = this.#snapshots;
    const touched = this.#touched;
    let changed = before.size !== sessions.length;
    this.#touched = new Set();
    this.#snapshots = new Map();
    for (const session of sessions) {
      const old = before.get(session.id);
      const next = takeSnapshot(session, old ?? BLANK_SNAPSHOT, onlyText);
      changed ||= old?.state !== next.state;
      this.#snapshots.set(session.id, next);
    }
    const states = Array.from(
      this.#snapshots,
      ([id, snapshot]) => [id, stateIn(snapshot)] as const,
    );
    commit(changed ? new Map(states) : undefined);
    this.rows?.wake(before, this.#snapshots, touched);
  }
}
