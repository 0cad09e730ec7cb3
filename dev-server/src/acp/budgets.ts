import { FileRefusedError, QueueFullError, type Runtime } from "../runtime/index.js";
import { Budget } from "../support/budget.js";
import { KeyedQueue } from "../support/keyed-queue.js";
import type { AcpServerOptions } from "./hooks.js";
import { UserQuota } from "./user-quota.js";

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
