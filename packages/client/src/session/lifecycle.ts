import type { NewSessionResult, ResumeResult, WriterMode } from "#protocol";
import { Chain } from "../connection/chain.js";
import type { Peer } from "../connection/peer.js";
import { handlerFailed, hasCode, notOpen, TantraAcpError } from "../errors.js";
import type { Host } from "./host.js";
import { Tail, type Registry } from "./registry.js";
import type { Session } from "./session.js";

/** The server's two fixed messages for it. Its code, -32602, has other causes too. */
const REJECTED_CURSOR = /^(Unsupported replayFrom|Cursor beyond)/;

/**
 * Opens, claims and closes sessions, one request at a time. The server runs requests concurrently,
 * so a close could otherwise overtake the resume before it, or a child's resume its root's.
 */
export class Lifecycle {
  readonly #lane = new Chain();
  readonly #registry: Registry;
  readonly #host: Host;
  readonly #cwd: string;

  constructor(registry: Registry, host: Host) {
    this.#registry = registry;
    this.#host = host;
    this.#cwd = host.options.cwd ?? "/";
  }

  create(peer: Peer): Promise<NewSessionResult> {
    return this.#lane.run(async () => {
      const result = await peer.call<NewSessionResult>(
        "session/new",
        { cwd: this.#cwd },
        (made) => {
          if (!made.sessionId) return;
          const session = this.#registry.open(made.sessionId);
          this.#registry.tails.set(session.id, new Tail(session));
          this.#opened(session, "write", made);
        },
      );
      if (!result.sessionId) throw new TantraAcpError("internal", "The server named no session");
      return result;
    });
  }

  async resume(peer: Peer, id: string, mode: WriterMode): Promise<ResumeResult> {
    const session = this.#registry.open(id);
    session.pendingResumes++;
    const resumed = this.#lane.run(() => this.#reopen(peer, session, mode));
    this.#host.publish();
    try {
      const result = await resumed;
      if (session.dropped) throw notOpen(id);
      return result;
    } finally {
      session.pendingResumes--;
      session.flush();
    }
  }

  /** Resumes every session on a new socket. One that is gone is dropped and reported. */
  restore(peer: Peer): Promise<void> {
    const sessions = [...this.#registry.sessions.values()];
    return this.#lane.run(async () => {
      for (const session of sessions) {
        try {
          await this.#attach(peer, session, "read");
        } catch (error) {
          if (session.dropped) continue;
          if (!hasCode(error, "not_found")) throw error;
          this.#registry.forget(session.id);
          this.#host.report(error);
        }
      }
    });
  }

  /** A claim that may fail answers with `writer`. */
  claim(peer: Peer, session: Session, method: string): Promise<{ writer?: boolean }> {
    return this.#lane.run(async () => {
      if (session.dropped) throw notOpen(session.id);
      return peer.call<{ writer?: boolean }>(method, { sessionId: session.id }, ({ writer }) => {
        if (writer !== false) session.setWriter(true);
        this.#host.publish();
      });
    });
  }

  async close(peer: Peer | undefined, id: string): Promise<void> {
    const waits = this.#host.openPeer() && !this.#registry.sessions.get(id)?.pendingResumes;
    const family = this.#registry.drop(id);
    const closed = peer && this.#lane.run(() => this.#detach(peer, id, family));
    this.#host.publish();
    if (waits) await closed;
    else closed?.catch((error: TantraAcpError) => this.#host.report(error));
  }

  async #reopen(peer: Peer, session: Session, mode: WriterMode): Promise<ResumeResult> {
    const { tails } = this.#registry;
    const { id } = session;
    const wasAttached = tails.has(id);
    let result: ResumeResult;
    try {
      result = await this.#attach(peer, session, mode);
    } catch (error) {
      // If only the socket failed, the session keeps its cursor and the reconnect goes on from it.
      if (hasCode(error, "closed")) throw error;
      if (!wasAttached) tails.delete(id);
      if (!session.dropped) this.close(peer, id).catch(() => {});
      throw error;
    }
    // The server closes a root's children when the root is resumed. They go on from their cursors.
    for (const member of session.dropped ? [] : this.#registry.family(id)) {
      const child = member !== id && tails.get(member)?.session;
      if (!child) continue;
      await this.#reopen(peer, child, "read").catch((error: TantraAcpError) => {
        if (error.code !== "closed") this.#host.report(error);
      });
    }
    return result;
  }

  async #attach(peer: Peer, session: Session, mode: WriterMode): Promise<ResumeResult> {
    const { id } = session;
    const { cursor } = session.status;
    const { tails } = this.#registry;
    const { onReset } = this.#host.options;
    if (session.dropped || peer.closed) throw notOpen(id);
    const tail = new Tail(session, tails.get(id));
    tails.set(id, tail);
    const replayFrom = cursor ? { type: "_tantra_after", cursor } : { type: "start" };
    const params = { sessionId: id, cwd: this.#cwd, replayFrom, _meta: { tantra: { mode } } };
    try {
      return await peer.call<ResumeResult>("session/resume", params, (result) => {
        tail.replayed();
        this.#opened(session, mode, result);
      });
    } catch (error) {
      const rejected = hasCode(error, "invalid_params") && REJECTED_CURSOR.test(error.message);
      if (!rejected || !cursor || !onReset || session.dropped) throw error;
    }
    try {
      onReset(id);
    } catch (cause) {
      // A replay onto text that the app still holds would double it.
      throw handlerFailed("onReset", cause, id);
    }
    session.moveTo(undefined, null);
    this.#host.publish();
    return this.#attach(peer, session, mode);
  }

  #opened(session: Session, mode: WriterMode, result: ResumeResult): void {
    if (session.dropped) return;
    session.setWriter(mode === "write");
    this.#host.publish();
    try {
      if (!session.dropped) this.#host.options.onResumed?.(session.id, result);
    } catch (cause) {
      this.#host.report(handlerFailed("onResumed", cause, session.id));
    }
  }

  async #detach(peer: Peer, id: string, family: Set<string>): Promise<void> {
    const { sessions, tails } = this.#registry;
    // A session that was opened again is replaced by its resume, which comes next.
    if (!tails.has(id) || sessions.has(id)) return;
    try {
      await peer.call("session/close", { sessionId: id });
    } catch (error) {
      // Either way the server no longer has it open.
      if (!hasCode(error, "closed") && !hasCode(error, "not_found")) throw error;
    }
    for (const member of family) tails.delete(member);
  }
}
