import { listOf, parseCursor, type SessionUpdate } from "#protocol";
import { Connection, type ConnectionOptions } from "../connection/connection.js";
import type { Dialect } from "../connection/dialect.js";
import type { Peer, PeerHandlers, RequestHandlers } from "../connection/peer.js";
import { handlerFailed, malformedFrame, TantraAcpError } from "../errors.js";
import { Lifecycle, type LifecyclePolicy } from "./lifecycle.js";
import { Registry } from "./registry.js";
import type { Session } from "./session.js";

/** Where the bare client and the store differ. */
export interface Policy<Kind extends Session>
  extends ConnectionOptions, RequestHandlers, LifecyclePolicy, Pick<PeerHandlers, "notified"> {
  /** Its sessions can replay from their start, so the server may be asked to check their history. */
  resets: boolean;
  createSession(id: string): Kind;
  cursorMoved?(): void;
}

/** Keeps sessions open over one connection, and hands each its own updates exactly once. */
export class Engine<Kind extends Session> {
  readonly connection: Connection;
  readonly sessions: Registry<Kind>;
  readonly lifecycle: Lifecycle;
  readonly #policy: Policy<Kind>;

  constructor(policy: Policy<Kind>) {
    this.#policy = policy;
    this.sessions = new Registry((id) => policy.createSession(id));
    this.connection = new Connection(policy, {
      ...policy,
      update: (sessionId, update) => this.#receive(sessionId, update),
      restart: (sessionId) => this.lifecycle.restart(sessionId),
      reopen: (sessionId) => this.lifecycle.refresh(sessionId),
      restore: (peer) => this.lifecycle.restore(peer),
      entered: (lostSocket) => {
        if (lostSocket) this.lifecycle.tails.clear();
        for (const session of this.sessions.all()) session.connectionChanged(lostSocket);
      },
    });
    this.lifecycle = new Lifecycle(this.connection, this.sessions, policy);
  }

  get dialect(): Dialect {
    return this.connection.dialect;
  }

  /** The peer, once every open session has been resumed on its socket. */
  get openPeer(): Peer | undefined {
    return this.connection.status === "open" ? this.connection.peer : undefined;
  }

  #receive(sessionId: string, update: SessionUpdate): Promise<void> | void {
    const tail = this.lifecycle.tails.get(sessionId);
    const text = update._meta?.tantra?.cursor;
    if (text == null) {
      if (tail && !tail.subscription.ended)
        return this.#deliver(tail.subscription.session, sessionId, update);
      // A grandchild is mirrored on its parent's id, whether or not that parent is open.
      const mirrored =
        update.sessionUpdate === "subagent_update" && this.sessions.isChild(sessionId);
      const root = mirrored && this.sessions.get(this.sessions.rootIdOf(sessionId));
      return root ? this.#deliver(root, sessionId, update) : undefined;
    }
    const cursor = typeof text === "string" && parseCursor(text);
    if (!cursor) return this.#policy.report(malformedFrame("an update with an invalid cursor"));
    // A batch can end beyond the stream that it replaces, and it only ever answers the last resume.
    if (update.sessionUpdate === "_tantra_acp_replay") tail?.replayed();
    if (!tail?.admits(cursor)) return;
    const { subscription } = tail;
    return this.#deliver(subscription.session, sessionId, update, () => {
      subscription.moveTo(
        cursor,
        text,
        this.#policy.resets ? update._meta?.["tantra-acp"]?.mark : undefined,
      );
      this.#policy.cursorMoved?.();
    });
  }

  /** A session that returns no promise costs no turn of the event loop. */
  #deliver(
    session: Session,
    sessionId: string,
    update: SessionUpdate,
    done?: () => void,
  ): Promise<void> | void {
    const fail = (cause: unknown): void =>
      this.connection.fail(handlerFailed("onUpdate", cause, sessionId));
    this.#observe(session, sessionId, update);
    try {
      const result = session.receive(sessionId, update) as Partial<PromiseLike<void>> | null;
      if (typeof result?.then === "function") return Promise.resolve(result).then(done, fail);
    } catch (cause) {
      return fail(cause);
    }
    done?.();
  }

  /** Notes what an update means for the engine itself. */
  #observe(session: Session, sessionId: string, update: SessionUpdate): void {
    if (update.sessionUpdate === "subagent_update") {
      this.sessions.link(update.sessionId, sessionId);
    } else if (update.sessionUpdate === "_tantra_acp_replay") {
      for (const inner of listOf(update.updates)) this.#observe(session, sessionId, inner);
    } else if (update.sessionUpdate === "_tantra_writer") {
      const loss = update.reason === "lost" ? "lost" : "replaced";
      session.moveWriter(update.writer === true ? "granted" : loss);
      this.#policy.publish();
    } else if (update.sessionUpdate === "_tantra_notice" && update.code === "session_deleted") {
      this.lifecycle.markMissing(sessionId);
      this.#policy.report(new TantraAcpError("not_found", "Session deleted", { sessionId }));
    }
  }
}
