import { viewIn, type Core } from "./core.js";
import { createRows, type Rows, type RowSource } from "./rows.js";
import type { Slot } from "./slot.js";
import { BLANK_SUMMARY, withEntries, type Summary } from "./snapshot.js";
import type { SessionState } from "./types.js";

/** A hidden tab gets no animation frames. */
const HIDDEN_TAB_MS = 100;

interface Published extends RowSource {
  summary: Summary;
  state: SessionState;
}

/** Turns the slots into immutable snapshots, and shares what did not change with the last ones. */
export interface Publisher {
  rows: Rows;
  touch(entryId: string): void;
  /** Without `summarize`, only text has streamed since the last call. */
  publish(
    commit: (sessions: ReadonlyMap<string, SessionState> | undefined) => void,
    summarize?: (slot: Slot, old: Summary) => Summary,
  ): void;
}

export function nextFrame(publish: () => void): void {
  if (typeof requestAnimationFrame !== "function") return void setTimeout(publish);
  const run = (): void => {
    clearTimeout(timer);
    cancelAnimationFrame(frame);
    publish();
  };
  const timer = setTimeout(run, HIDDEN_TAB_MS);
  const frame = requestAnimationFrame(run);
}

export function createPublisher({ slots }: Core): Publisher {
  const published = new Map<string, Published>();
  const rows = createRows((sessionId) => published.get(sessionId));
  let touched = new Set<string>();

  return {
    rows,
    touch: (entryId) => touched.add(entryId),
    publish(commit, summarize) {
      let changed = false;
      let everyRow = false;
      for (const id of published.keys()) {
        if (!slots.has(id)) changed = everyRow = published.delete(id);
      }
      for (const slot of slots.values()) {
        const old = published.get(slot.id);
        const oldSummary = old?.summary ?? BLANK_SUMMARY;
        const summary = summarize?.(slot, oldSummary) ?? oldSummary;
        const view = viewIn(slot);
        const { origins, turn } = slot.feed;
        const { members } = summary;
        const same = old?.summary === summary && old.view === view;
        const state = same ? old.state : withEntries(summary, view);
        changed ||= !same;
        everyRow ||= old?.origins !== origins || old.turn !== turn || old.members !== members;
        published.set(slot.id, { summary, state, view, origins, turn, members });
      }
      const ids = touched;
      touched = new Set();
      commit(
        changed ? new Map(Array.from(published, ([id, { state }]) => [id, state])) : undefined,
      );
      rows.wake(everyRow ? undefined : ids);
    },
  };
}
