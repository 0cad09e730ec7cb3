import { FileRefusedError, QueueFullError, type Runtime } from "../runtime/index.js";
import { Budget } from "../support/budget.js";
import { KeyedQueue } from "../support/keyed-queue.js";
import type { AcpServerOptions } from "./hooks.js";

const KI = 1024;
const MI = KI * KI;

/** What keeps one user from taking a whole server. The amounts fit a heap of 512 MB. */
export interface Budgets {
  /** The requests that are running. */
  requests: Budget;
  /** The characters of the answers that batches have gathered. */
  batchAnswers: Budget;
  /** The characters of open sessions' queued prompts and pending asks: each connection keeps a copy. */
  waitingText: Budget;
  /** The uploads that no prompt has used. */
  uploads: UserQuota;
  /** The roots whose agent is working, each of which has its prompt and its history in memory. */
  busyChats: UserQuota;
  /** The pages of lists that are being made, by user. */
  lists: KeyedQueue;
  /** The pages of replays that are being made, by user. */
  replays: KeyedQueue;
}

export function newBudgets(
  runtime: Runtime,
  { maxBusyChatsPerUser = 16 }: Pick<AcpServerOptions, "maxBusyChatsPerUser">,
): Budgets {
  // A draft can be full while the two prompts before it are still on their way.
  const maxUploads = 3 * runtime.files.maxFiles;
  return {
    // Two are free, so that a Stop gets past one request that takes long.
    requests: new Budget({ free: 2, perUser: 32, total: 128 }),
    batchAnswers: new Budget({ free: 256 * KI, perUser: 8 * MI, total: 16 * MI }),
    waitingText: new Budget({ free: 64 * KI, perUser: 24 * MI, total: 48 * MI }),
    lists: new KeyedQueue(),
    replays: new KeyedQueue(),
    uploads: new UserQuota({
      limit: maxUploads,
      counts: (fileId) => runtime.files.isPendingUpload(fileId),
      refusal: () => new FileRefusedError(`${maxUploads} uploads are already waiting to be sent.`),
    }),
    busyChats: new UserQuota({
      limit: maxBusyChatsPerUser,
      async counts(rootId) {
        const { status = "idle", turn } = (await runtime.header(rootId)) ?? {};
        // A durable turn that waits for an answer is in nobody's memory.
        return status !== "idle" && turn?.durable?.state !== "waiting";
      },
      refusal: () =>
        new QueueFullError(
          `The agent is already working in ${maxBusyChatsPerUser} of your chats. Wait for one, or stop it.`,
        ),
    }),
  };
}

interface QuotaRules {
  limit: number;
  /** Whether an upload or a chat still counts. A quota is not told when one ends, so it asks. */
  counts(id: string): Promise<boolean>;
  refusal(): Error;
}

interface Share {
  ids: Set<string>;
  /** Those that have been let in, and have no id yet. */
  beginning: number;
}

/** Bounds how many of something, such as uploads, each user has under way through this server. */
class UserQuota {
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

  /**
   * Each admission also clears out the oldest other user, so that those who have left take no
   * memory. A failure is tried again later.
   */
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
