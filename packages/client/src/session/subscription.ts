import { isAfter, type Cursor } from "#protocol";
import type { Session } from "./session.js";

/** One opening of a session, from its first resume until it is closed. It outlives sockets. */
export class Subscription {
  readonly session: Session;
  /** That of the last update that the session finished with, as sent and as parsed. */
  cursor: string | null = null;
  applied: Cursor | undefined;
  mark: string | undefined;
  /** Commands wait for these resumes, because they decide who writes. */
  pendingResumes = 0;

  constructor(session: Session) {
    this.session = session;
  }

  get ended(): boolean {
    return this.session.subscription !== this;
  }

  moveTo(applied: Cursor | undefined, cursor: string | null, mark?: string): void {
    this.mark = mark;
    this.applied = applied;
    this.cursor = cursor;
  }
}

/** A stream of updates that the server keeps for us on the current socket. */
export class Tail {
  /** It may have ended since it asked for the stream. */
  readonly subscription: Subscription;
  #last: Cursor | undefined;
  #awaitsRestart: boolean;

  constructor(subscription: Subscription, replaced?: Tail) {
    this.subscription = subscription;
    this.#last = subscription.applied ?? (replaced && replaced.#last);
    this.#awaitsRestart = !subscription.applied;
  }

  /**
   * Whether an update is new to the session. When a replay from the start replaces a live stream,
   * the end of that stream can still be on its way. Applying it would move the cursor past the
   * whole replay, so nothing counts until the cursors step back.
   */
  admits(cursor: Cursor): boolean {
    if (this.#awaitsRestart && this.#last && isAfter(cursor, this.#last)) return false;
    this.#awaitsRestart = false;
    this.#last = cursor;
    const { applied, ended } = this.subscription;
    return !ended && (!applied || isAfter(cursor, applied));
  }

  replayed(): void {
    this.#awaitsRestart = false;
  }
}
