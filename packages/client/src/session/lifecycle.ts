import { isAfter, type Cursor, type HistoryMode } from "#protocol";
import type { NewSessionResult, ResumeResult, WriterMode } from "#protocol";
import { Chain } from "../connection/chain.js";
import type { Connection } from "../connection/connection.js";
import type { Creation } from "../connection/dialect.js";
import type { Peer } from "../connection/peer.js";
import { hasCode, notOpen, TantraAcpError } from "../errors.js";
import type { Registry } from "./registry.js";
import type { Ending, Session, Subscription } from "./session.js";

export interface LifecyclePolicy {
  cwd?: string;
  /** Asks for replays in batches of whole entries, which the sessions must then unpack. */
  readonly history?: HistoryMode;
  /** A session that cannot be resumed is closed, and does not fail the dial. */
  persistent?: boolean;
  /** The connection, the open sessions or a writer changed. */
  publish(): void;
  report(error: TantraAcpError): void;
}

/** A `duplicate` was made by an earlier attempt, and is not open on this connection. */
type Created = NewSessionResult & { _meta?: { "tantra-acp"?: { duplicate?: boolean } } };

/**
 * Opens, claims and closes sessions, one request at a time. The server runs requests concurrently,
 * so a close could otherwise overtake the resume before it, or a child's resume its root's.
 */
export class Lifecycle {
  /** The sessions that the server has open on the current socket. */
  readonly tails = new Map<string, Tail>();
  readonly #queue = new Chain();
  readonly #connection: Connection;
  readonly #sessions: Registry;
  readonly #policy: LifecyclePolicy;
  readonly cwd: string;

  constructor(connection: Connection, sessions: Registry, policy: LifecyclePolicy) {
    this.#connection = connection;
    this.#sessions = sessions;
    this.#policy = policy;
    this.cwd = policy.cwd ?? "/";
  }

  create(peer: Peer, creation?: Creation): Promise<NewSessionResult> {
    const open = (made: Created): void => {
      if (!made.sessionId || made._meta?.["tantra-acp"]?.duplicate) return;
      const subscription = this.#sessions.open(made.sessionId);
      this.tails.set(made.sessionId, new Tail(subscription));
      subscription.session.resumed(true, made);
    };
    return this.#queue.run(async () => {
      const asked = this.#connection.dialect.newSessionParams(this.#policy.history, creation);
      const result = await peer.call("session/new", { cwd: this.cwd, ...asked }, open);
      if (!result.sessionId) throw new TantraAcpError("internal", "The server named no session");
      return result;
    });
  }

  async resume(peer: Peer, id: string, mode: WriterMode): Promise<ResumeResult> {
    const subscription = this.#sessions.open(id);
    subscription.pendingResumes++;
    const resumed = this.#queue.run(() => this.#reopen(peer, subscription, mode));
    this.#policy.publish();
    try {
      const result = await resumed;
      if (subscription.ended) throw notOpen(id);
      return result;
    } finally {
      subscription.pendingResumes--;
      subscription.session.changed();
    }
  }

  /** Resumes every open session on a new socket. One that is gone is reported. */
  restore(peer: Peer): Promise<void> {
    const subscriptions = this.#sessions.all().flatMap((session) => session.subscription ?? []);
    return this.#queue.run(async () => {
      for (const subscription of subscriptions) {
        try {
          await this.#attach(peer, subscription, "read");
        } catch (error) {
          if (subscription.ended) continue;
          const { id } = subscription.session;
          const lasts = hasCode(error, "internal") || hasCode(error, "invalid_params");
          if (hasCode(error, "not_found")) this.markMissing(id);
          else if (lasts && this.#policy.persistent) void this.close(id, "refused");
          else throw error;
          this.#policy.report(error as TantraAcpError);
        }
      }
    });
  }

  /** Makes an open session ready for a replay from its start, which the next updates bring. */
  restart(id: string): void {
    const subscription = this.tails.get(id)?.subscription;
    if (!subscription || subscription.ended) return;
    subscription.session.reset();
    subscription.moveTo(undefined, null);
    this.tails.set(id, new Tail(subscription));
  }

  /** Resumes a session again, if it is open. */
  refresh(id: string): void {
    const { peer } = this.#connection;
    if (!peer || !this.#sessions.get(id)?.subscription) return;
    this.resume(peer, id, "write").catch((error: TantraAcpError) => {
      if (error.code !== "closed") this.#policy.report(error);
    });
  }

  /** Says whether it won. A conditional claim wins only if no other client has the writer. */
  claim(peer: Peer, session: Session, conditional: boolean): Promise<boolean> {
    const { id, subscription } = session;
    const method = conditional
      ? "_tantra_acp/session/try_claim_writer"
      : "_tantra/session/claim_writer";
    const grant = ({ writer }: { writer?: boolean }): void => {
      if (writer !== false && !subscription?.ended) session.moveWriter("granted");
      this.#policy.publish();
    };
    return this.#queue.run(async () => {
      if (!subscription || subscription.ended) throw notOpen(id);
      return (await peer.call(method, { sessionId: id }, grant)).writer !== false;
    });
  }

  /** Ends a session and its family here at once, and on the server in its turn. */
  async close(id: string, ending: Ending = "closed"): Promise<void> {
    const { peer, status } = this.#connection;
    const waits = status === "open" && !this.#sessions.get(id)?.subscription?.pendingResumes;
    const family = this.#end(id, ending);
    const closed = peer && this.#queue.run(() => this.#detach(peer, id, family));
    this.#policy.publish();
    if (waits) await closed;
    else closed?.catch((error: TantraAcpError) => this.#policy.report(error));
  }

  delete(peer: Peer, sessionId: string): Promise<object> {
    return peer.call("session/delete", { sessionId }, () => this.markMissing(sessionId));
  }

  /** Ends a session that the server has closed already. */
  markMissing(id: string): void {
    for (const member of this.#end(id, "missing")) this.tails.delete(member);
    this.#policy.publish();
  }

  #end(id: string, ending: Ending): string[] {
    const family = this.#sessions.family(id);
    for (const member of family) this.#sessions.get(member)?.end(ending);
    return family;
  }

  async #reopen(peer: Peer, subscription: Subscription, mode: WriterMode): Promise<ResumeResult> {
    const { id } = subscription.session;
    const wasAttached = this.tails.has(id);
    let result: ResumeResult;
    try {
      result = await this.#attach(peer, subscription, mode);
    } catch (error) {
      // If only the socket failed, the session keeps its cursor and the reconnect goes on from it.
      if (hasCode(error, "closed")) throw error;
      if (!wasAttached) this.tails.delete(id);
      const ending = hasCode(error, "not_found") ? "missing" : "refused";
      if (!subscription.ended) this.close(id, ending).catch(() => {});
      throw error;
    }
    // The server closes a root's children when the root is resumed. They go on from their cursors.
    for (const member of subscription.ended ? [] : this.#sessions.family(id).slice(1)) {
      const child = this.tails.get(member)?.subscription;
      if (!child) continue;
      await this.#reopen(peer, child, "read").catch((error: TantraAcpError) => {
        if (error.code !== "closed") this.#policy.report(error);
      });
    }
    return result;
  }

  async #attach(peer: Peer, subscription: Subscription, mode: WriterMode): Promise<ResumeResult> {
    const { session, cursor } = subscription;
    const { dialect } = this.#connection;
    if (subscription.ended || peer.closed) throw notOpen(session.id);
    const replaced = this.tails.get(session.id);
    const tail = new Tail(subscription, replaced);
    this.tails.set(session.id, tail);
    const asked = dialect.resumeParams(subscription, mode, this.#policy.history);
    const params = { sessionId: session.id, cwd: this.cwd, ...asked };
    try {
      return await peer.call<ResumeResult>("session/resume", params, (result) => {
        tail.replayed();
        if (!subscription.ended) session.resumed(mode === "write", result);
      });
    } catch (error) {
      const stale = cursor && !subscription.ended && dialect.rejectsCursor(error);
      if (!stale || !session.reset()) throw error;
    }
    // With no stream still on its way, the replay counts from its first update, wherever that lies.
    if (!replaced) this.tails.delete(session.id);
    subscription.moveTo(undefined, null);
    this.#policy.publish();
    return this.#attach(peer, subscription, mode);
  }

  async #detach(peer: Peer, id: string, family: string[]): Promise<void> {
    // A session that was opened again is replaced by its resume, which comes next.
    if (!this.tails.has(id) || this.#sessions.get(id)?.subscription) return;
    try {
      await peer.call("session/close", { sessionId: id });
    } catch (error) {
      // Either way the server no longer has it open.
      if (!hasCode(error, "closed") && !hasCode(error, "not_found")) throw error;
    }
    for (const member of family) this.tails.delete(member);
  }
}

/** A stream of updates that the server keeps for us on the current socket. */
class Tail {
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
