import { isAfter, type Cursor } from "#protocol";
import { Session, type SessionHost } from "./session.js";

/** A stream of updates that the server keeps for us on the current socket. */
export class Tail {
  /** The session that asked for it, which may have been dropped since. */
  readonly session: Session;
  #last: Cursor | undefined;
  #awaitsRestart: boolean;

  constructor(session: Session, replaced?: Tail) {
    this.session = session;
    this.#last = session.applied ?? (replaced && replaced.#last);
    this.#awaitsRestart = !session.applied;
  }

  /**
   * When a replay from the start replaces a live stream, the end of that stream can still be on
   * its way. Applying it would move the cursor past the whole replay, so nothing counts until the
   * cursors step back.
   */
  admits(cursor: Cursor): boolean {
    if (this.#awaitsRestart && this.#last && isAfter(cursor, this.#last)) return false;
    this.#awaitsRestart = false;
    this.#last = cursor;
    return true;
  }

  replayed(): void {
    this.#awaitsRestart = false;
  }
}

/** Which sessions are open here, which are open on the server, and how they are related. */
export class Registry {
  /** In the order that they were opened, so a root comes before its children. */
  readonly sessions = new Map<string, Session>();
  readonly tails = new Map<string, Tail>();
  /** By child. The server announces a parent before its children. */
  readonly parents = new Map<string, string>();
  readonly #host: SessionHost;

  constructor(host: SessionHost) {
    this.#host = host;
  }

  open(id: string): Session {
    const session = this.sessions.get(id) ?? new Session(id, this.#host);
    this.sessions.set(id, session);
    return session;
  }

  /** What closes with a session: itself and, for a root, its known descendants. */
  family(id: string): Set<string> {
    const family = new Set([id]);
    if (this.parents.has(id)) return family;
    for (const [child, parent] of this.parents) if (family.has(parent)) family.add(child);
    return family;
  }

  /** Closes a session on this side only, and returns its family. */
  drop(id: string): Set<string> {
    const family = this.family(id);
    for (const member of family) {
      const session = this.sessions.get(member);
      if (session) session.dropped = true;
      session?.abandonPrompts();
      this.sessions.delete(member);
      if (member !== id) this.parents.delete(member);
    }
    return family;
  }

  /** Drops a session that the server has closed already. */
  forget(id: string): void {
    for (const member of this.drop(id)) this.tails.delete(member);
    this.#host.publish();
  }
}
