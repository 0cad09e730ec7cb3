import { TantraAcpError, type ClientState } from "tantra-acp/client";
import { isOpen, type Core } from "./core.js";
import type { Timer } from "./slot.js";
import type { ConnectionState } from "./types.js";

/** Decides whether the client is connected at all. */
export interface Uplink {
  retain(): () => void;
  /** `busy` keeps the connection for work that a user has started. */
  reconcile(busy: boolean): void;
  /** Makes a call as soon as the connection is open, dialling anew if it has failed. */
  whenOpen<Result>(call: () => Promise<Result>): Promise<Result>;
  retry(): void;
  /** For good. */
  close(): void;
}

export const DISCONNECTED: ClientState = {
  connection: "closed",
  sessions: {},
  attempt: 0,
  nextRetryAt: null,
  error: null,
  extensions: false,
};

export function connectionOf(state: ClientState): ConnectionState {
  const { connection: status, attempt, nextRetryAt, error, extensions } = state;
  return { status, attempt, nextRetryAt, error, extensions };
}

/** Whether more has changed than cursors, which move with every chunk. */
export function differsBeyondCursors(old: ClientState, next: ClientState): boolean {
  const ids = Object.keys(next.sessions);
  return (
    old.connection !== next.connection ||
    old.nextRetryAt !== next.nextRetryAt ||
    old.attempt !== next.attempt ||
    old.error !== next.error ||
    ids.length !== Object.keys(old.sessions).length ||
    ids.some((id) => old.sessions[id]?.writer !== next.sessions[id]?.writer)
  );
}

/** `onStart` runs before each connect, and returns what runs after the disconnect. */
export function createUplink(core: Core, onStart: () => () => void): Uplink {
  const waiting = new Set<() => void>();
  let retainers = 0;
  let closed = false;
  let grace: Timer | undefined;
  let onStop: (() => void) | undefined;

  function retain(): () => void {
    if (retainers++ === 0) core.changed();
    return () => {
      if (--retainers === 0) core.changed();
    };
  }

  function stop(): void {
    clearTimeout(grace);
    grace = undefined;
    if (!onStop) return;
    core.client.disconnect();
    onStop();
    onStop = undefined;
    core.changed();
  }

  function retry(): void {
    if (onStop) core.client.retryNow();
  }

  return {
    retain,
    retry,
    reconcile(busy) {
      if (!closed && (retainers || busy)) {
        clearTimeout(grace);
        grace = undefined;
        if (!onStop) {
          onStop = onStart();
          // A failure shows in the client's state, and goes to `onError`.
          core.client.connect().catch(() => {});
        }
      } else if (onStop) {
        grace ??= setTimeout(stop, core.timing.connectionGraceMs);
      }
      waiting.forEach((check) => check());
    },
    whenOpen<Result>(call: () => Promise<Result>) {
      if (core.state.connection === "failed") retry();
      const result = new Promise<Result>((resolve, reject) => {
        waiting.add(function check() {
          const { connection, error } = core.state;
          if (closed || connection === "failed") {
            reject(error ?? new TantraAcpError("closed", "The store is closed"));
          } else if (isOpen(core)) resolve(call());
          else return;
          waiting.delete(check);
        });
      });
      core.changed();
      return result.finally(retain());
    },
    close() {
      closed = true;
      stop();
    },
  };
}
