import { TantraAcpError } from "tantra-acp/client";
import type { Conversation, ConversationHost, Timer } from "#engine";
import { MAX_OPEN_SESSIONS } from "#protocol";

/** Decides which sessions are open: those that are retained or busy, and those that just were. */
export class Retention {
  readonly #host: ConversationHost;
  readonly #graceMs: number;
  readonly #retainers = new Map<string, number>();
  /** The sessions that nothing needs, least recently needed first. */
  readonly #idle = new Map<Conversation, Timer>();
  /** Those that were released, and are kept only for the prompts in their outbox. */
  readonly #dormant = new WeakSet<Conversation>();
  #creating = 0;

  constructor(host: ConversationHost, graceMs: number) {
    this.#host = host;
    this.#graceMs = graceMs;
  }

  /** The sessions that are needed, or were a moment ago. */
  get sessions(): Conversation[] {
    return this.#host.engine.sessions.all().filter((session) => !this.#dormant.has(session));
  }

  get retainedIds(): string[] {
    return [...this.#retainers.keys()];
  }

  count(sessionId: string, change: 1 | -1): void {
    const count = (this.#retainers.get(sessionId) ?? 0) + change;
    if (count > 0) this.#retainers.set(sessionId, count);
    else this.#retainers.delete(sessionId);
    if (count <= 1) this.#host.changed();
  }

  update(): void {
    const { sessions, openPeer } = this.#host.engine;
    const busy = sessions
      .all()
      .flatMap(({ id, unanswered, asks }) =>
        unanswered.some(({ needsWriter }) => needsWriter)
          ? [id, ...asks.sessionIds]
          : asks.sessionIds,
      );
    const running = sessions.all().flatMap(({ id, clientTools }) => (clientTools.isBusy ? id : []));
    const ids = [...this.#retainers.keys(), ...busy, ...running].flatMap((id) => [
      sessions.rootIdOf(id),
      id,
    ]);
    const needed = new Set(ids.map((id) => sessions.obtain(id)));
    for (const session of needed) this.#dormant.delete(session);
    for (const session of this.sessions) {
      if (needed.has(session)) this.#cancelGrace(session);
      else if (!this.#idle.has(session)) {
        const timer = setTimeout(() => this.#release(session), this.#graceMs);
        this.#idle.set(session, timer);
      }
    }
    for (const session of needed) {
      const { root } = session;
      if (session.phase !== "closed") continue;
      if (root.phase === "missing") session.end("missing");
      else if ((root === session ? openPeer : root.isLive) && this.#makeRoom()) session.load();
    }
  }

  /** Opens a new session, in place of one that nothing needs if the connection is full. */
  async create<Result>(request: () => Promise<Result>): Promise<Result> {
    if (!this.#makeRoom()) {
      const message = `All ${MAX_OPEN_SESSIONS} sessions that a connection can hold are in use`;
      throw new TantraAcpError("invalid_params", message);
    }
    this.#creating++;
    try {
      return await request();
    } finally {
      this.#creating--;
      this.#host.changed();
    }
  }

  releaseAll(): void {
    for (const session of this.#host.engine.sessions.all()) this.#release(session);
  }

  #makeRoom(): boolean {
    const open = this.#host.engine.sessions.all().filter(({ subscription }) => subscription);
    if (open.length + this.#creating < MAX_OPEN_SESSIONS) return true;
    const spare = [...this.#idle.keys()].find(({ subscription }) => subscription);
    if (spare) this.#release(spare);
    return spare !== undefined;
  }

  #release({ id }: Conversation): void {
    const { sessions, lifecycle } = this.#host.engine;
    const family = sessions.family(id).flatMap((member) => sessions.get(member) ?? []);
    lifecycle.close(id).catch((error: TantraAcpError) => this.#host.report(error));
    for (const session of family) {
      this.#cancelGrace(session);
      if (session.outbox.items.length === 0) sessions.remove(session.id);
      else this.#dormant.add(session);
    }
  }

  #cancelGrace(session: Conversation): void {
    clearTimeout(this.#idle.get(session));
    this.#idle.delete(session);
  }
}
