import type { Session, Subscription } from "./session.js";

/** The one object that each session has, and which tree each belongs to. */
export class Registry<Kind extends Session = Session> {
  /** In the order that they were opened, so an open root comes before its children. */
  readonly #sessions = new Map<string, Kind>();
  /** By descendant, whether or not it has an object. */
  readonly #rootIds = new Map<string, string>();
  readonly #create: (id: string) => Kind;

  constructor(create: (id: string) => Kind) {
    this.#create = create;
  }

  all(): Kind[] {
    return [...this.#sessions.values()];
  }

  get(id: string): Kind | undefined {
    return this.#sessions.get(id);
  }

  obtain(id: string): Kind {
    const session = this.#sessions.get(id) ?? this.#create(id);
    this.#sessions.set(id, session);
    return session;
  }

  open(id: string): Subscription {
    const session = this.obtain(id);
    if (!session.subscription) this.#sessions.delete(id);
    this.#sessions.set(id, session);
    return session.open();
  }

  remove(id: string): void {
    this.#sessions.delete(id);
    for (const member of this.family(id).slice(1)) this.#rootIds.delete(member);
  }

  link(childId: string, parentId: string): void {
    const rootId = this.rootIdOf(parentId);
    if (childId === rootId) return;
    if (!this.isChild(childId)) this.#rootIds.set(childId, rootId);
    // The server did not find it then: its root was not open yet, or a restored backup lacked it.
    if (this.get(childId)?.phase === "missing") this.get(childId)!.end("closed");
  }

  isChild(id: string): boolean {
    return this.#rootIds.has(id);
  }

  rootIdOf(id: string): string {
    return this.#rootIds.get(id) ?? id;
  }

  /** What closes with a session: itself and then, for a root, its known descendants. */
  family(id: string): string[] {
    return [id, ...[...this.#rootIds].flatMap(([child, root]) => (root === id ? child : []))];
  }
}
