import { FileRefusedError, type Files } from "../runtime/index.js";
import { KeyedQueue } from "../support/keyed-queue.js";

/** A draft can be full while the prompts before it are still on their way. */
const PROMPTS_OF_UPLOADS = 3;

/** Bounds the uploads that each user has begun on this server, and that no prompt has used. */
export class PendingUploads {
  readonly #files: Files;
  /** The user who was looked at longest ago comes first. */
  readonly #byUser = new Map<string, Set<string>>();
  readonly #queue = new KeyedQueue();

  constructor(files: Files) {
    this.#files = files;
  }

  /** Runs `begin`, which returns an upload's id, if the user has room. */
  async add(user: string, begin: () => Promise<string>): Promise<string> {
    // Each upload tidies up after another user, so those who have left take no memory for good.
    const [oldest = user] = this.#byUser.keys();
    if (oldest !== user) await this.#queue.run(oldest, () => this.#forgetSettled(oldest));

    const limit = PROMPTS_OF_UPLOADS * this.#files.maxFiles;
    return this.#queue.run(user, async () => {
      if (this.#of(user).size >= limit) await this.#forgetSettled(user);
      const fileIds = this.#of(user);
      if (fileIds.size >= limit)
        throw new FileRefusedError(`${limit} uploads are already waiting to be sent.`);
      const fileId = await begin();
      this.#byUser.set(user, fileIds.add(fileId));
      return fileId;
    });
  }

  #of(user: string): Set<string> {
    return this.#byUser.get(user) ?? new Set();
  }

  async #forgetSettled(user: string): Promise<void> {
    const fileIds = this.#of(user);
    for (const fileId of fileIds) {
      if (!(await this.#files.isPendingUpload(fileId))) fileIds.delete(fileId);
    }
    this.#byUser.delete(user);
    if (fileIds.size > 0) this.#byUser.set(user, fileIds);
  }
}
