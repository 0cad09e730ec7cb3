/** What a store keeps open, and for how long: its sessions, and its connection. */
import { TantraAcpError } from "tantra-acp/client";
import type { Conversation, ConversationHost, Engine, Timer } from "#engine";
import { MAX_OPEN_SESSIONS } from "#protocol";

/** Decides which sessions are open: those that are retained or busy, and those that just were. */
export class Retention {
  readonly #host: ConversationHost;
  readonly #graceMs: number;
  readonly #retainers = new Map<string, number>();
  /** The sessions that nothing needs, least recently needed first. */
  readonly #idle = new Map<Conversation, Timer>();
  /** Those that were released, and are kept only for the commands in their outbox. */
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
    const wanted = [...this.#retainers.keys(), ...sessions.all().flatMap((each) => each.keepsOpen)];
    const ids = wanted.flatMap((id) => [sessions.rootIdOf(id), id]);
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
      if (session.outbox.items.every(({ stage }) => stage === "parked"))
        sessions.remove(session.id);
      else this.#dormant.add(session);
    }
  }

  #cancelGrace(session: Conversation): void {
    clearTimeout(this.#idle.get(session));
    this.#idle.delete(session);
  }
}

/** Keeps the engine connected while something needs it, and for a moment after. */
export class Uplink {
  readonly #engine: Engine<Conversation>;
  readonly #graceMs: number;
  readonly #onStart: () => () => void;
  #grace: Timer | undefined;
  /** There while the engine is connected, or tries to be. */
  #onStop: (() => void) | undefined;
  #closed = false;

  /** `onStart` runs before each connect, and returns what runs after the disconnect. */
  constructor(engine: Engine<Conversation>, graceMs: number, onStart: () => () => void) {
    this.#engine = engine;
    this.#graceMs = graceMs;
    this.#onStart = onStart;
  }

  get closed(): boolean {
    return this.#closed;
  }

  update(needed: boolean): void {
    if (!this.#closed && needed) {
      this.#cancelGrace();
      if (!this.#onStop) {
        this.#onStop = this.#onStart();
        // A failure shows in the connection's state, and goes to `onError`.
        this.#engine.connection.connect().catch(() => {});
      }
    } else if (this.#onStop) {
      this.#grace ??= setTimeout(() => this.#stop(), this.#graceMs);
    }
  }

  /** For good. */
  close(): void {
    this.#closed = true;
    this.#stop();
  }

  #stop(): void {
    this.#cancelGrace();
    if (!this.#onStop) return;
    this.#engine.connection.disconnect();
    this.#onStop();
    this.#onStop = undefined;
  }

  #cancelGrace(): void {
    clearTimeout(this.#grace);
    this.#grace = undefined;
  }
}
