import { KeyedQueue } from "../support/keyed-queue.js";

export interface QuotaRules {
  limit: number;
  /** Whether something that was begun still counts. Nothing tells a quota of an end, so it asks. */
  counts(id: string): Promise<boolean>;
  refusal(): Error;
}

interface Share {
  ids: Set<string>;
  /** Those that have been let in, and have no id yet. */
  beginning: number;
}

/** Bounds how many of something, such as uploads, each user has under way through this server. */
export class UserQuota {
  readonly #rules: QuotaRules;
  /** The user who was looked at longest ago comes first. */
  readonly #shares = new Map<string, Share>();
  readonly #queue = new KeyedQueue();

  constructor(rules: QuotaRules) {
    this.#rules = rules;
  }

  /** Runs `begin` if the user has room, and counts its `id`. What `existingId` names counts only once. */
  async admit<Begun extends { id: string }>(
    user: string,
    begin: () => Promise<Begun>,
    existingId?: string,
  ): Promise<Begun> {
    this.#tidyAfterAnother(user);
    const share = await this.#queue.run(user, async () => {
      const isFull = ({ ids, beginning }: Share): boolean =>
        ids.size + beginning >= this.#rules.limit && !(existingId && ids.has(existingId));
      if (isFull(this.#shareOf(user))) await this.#forgetEnded(user);
      const current = this.#shareOf(user);
      if (isFull(current)) throw this.#rules.refusal();
      current.beginning++;
      return current;
    });
    try {
      const begun = await begin();
      share.ids.add(begun.id);
      return begun;
    } finally {
      share.beginning--;
    }
  }

  /** So that users who have left take no memory for good. What fails here is tried again later. */
  #tidyAfterAnother(user: string): void {
    const [oldest = user] = this.#shares.keys();
    if (oldest === user) return;
    const share = this.#shareOf(oldest);
    this.#shares.delete(oldest);
    this.#shares.set(oldest, share);
    this.#queue.run(oldest, () => this.#forgetEnded(oldest)).catch(() => {});
  }

  #shareOf(user: string): Share {
    const share = this.#shares.get(user) ?? { ids: new Set(), beginning: 0 };
    this.#shares.set(user, share);
    return share;
  }

  async #forgetEnded(user: string): Promise<void> {
    const share = this.#shareOf(user);
    for (const id of share.ids) if (!(await this.#rules.counts(id))) share.ids.delete(id);
    if (share.ids.size + share.beginning === 0) this.#shares.delete(user);
  }
}
