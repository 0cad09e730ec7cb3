import { FileRefusedError, type Files } from "../runtime/index.js";
import { KeyedQueue } from "../support/keyed-queue.js";

/** A draft can be full while the prompts before it are still on their way. */
const PROMPTS_OF_UPLOADS = 3;

/** Bounds the uploads that one connection has begun, and that no prompt has used. */
export class PendingUploads {
  readonly #files: Files;
  readonly #fileIds = new Set<string>();
  readonly #queue = new KeyedQueue();

  constructor(files: Files) {
    this.#files = files;
  }

  /** Runs `begin`, which returns an upload's id, if there is room. */
  add(begin: () => Promise<string>): Promise<string> {
    const limit = PROMPTS_OF_UPLOADS * this.#files.maxFiles;
    return this.#queue.run("add", async () => {
      if (this.#fileIds.size >= limit) await this.#forgetSettled();
      if (this.#fileIds.size >= limit)
        throw new FileRefusedError(`${limit} uploads are already waiting to be sent.`);
      const fileId = await begin();
      this.#fileIds.add(fileId);
      return fileId;
    });
  }

  async #forgetSettled(): Promise<void> {
    for (const fileId of this.#fileIds) {
      if (!(await this.#files.isPendingUpload(fileId))) this.#fileIds.delete(fileId);
    }
  }
}
