import type { Entry, SessionView } from "tantra-acp/client";
import { entryOf } from "#entries";
import type { RoomMember } from "#protocol";
import type { Origin } from "./feed.js";
import type { AcpStore } from "./types.js";

/** What the rows of one session were last published from. */
export interface RowSource {
  view: SessionView | undefined;
  origins: ReadonlyMap<string, Origin>;
  turn: number;
  members: readonly RoomMember[];
}

/** Subscriptions by entry. Through the store's own, each chunk would wake every row. */
export interface Rows {
  watch(key: string, listener: () => void): () => void;
  entry(sessionId: string, key: string): Entry | undefined;
  author(sessionId: string, key: string): RoomMember | undefined;
  turnEnded(sessionId: string, key: string): boolean;
  /** Wakes the rows with these entry ids, or all of them. */
  wake(ids?: Iterable<string>): void;
}

export const ROWS = Symbol("rows");

export function rowsOf(store: AcpStore): Rows {
  return (store as AcpStore & { [ROWS]: Rows })[ROWS];
}

function idOf(key: string): string {
  return key.slice(key.indexOf(":") + 1);
}

export function createRows(sourceOf: (sessionId: string) => RowSource | undefined): Rows {
  const watchers = new Map<string, Set<() => void>>();
  return {
    watch(key, listener) {
      const id = idOf(key);
      const listeners = watchers.get(id) ?? new Set();
      watchers.set(id, listeners.add(listener));
      return () => {
        if (listeners.delete(listener) && !listeners.size) watchers.delete(id);
      };
    },
    entry(sessionId, key) {
      const view = sourceOf(sessionId)?.view;
      return view && entryOf(view, key);
    },
    author(sessionId, key) {
      const source = sourceOf(sessionId);
      return source?.members.find(({ id }) => id === source.origins.get(idOf(key))?.author);
    },
    turnEnded(sessionId, key) {
      const source = sourceOf(sessionId);
      // Only a status entry has no origin, and it is the end of a turn.
      return source !== undefined && (source.origins.get(idOf(key))?.turn ?? -1) < source.turn;
    },
    wake(ids = watchers.keys()) {
      for (const id of ids) watchers.get(id)?.forEach((listener) => listener());
    },
  };
}
