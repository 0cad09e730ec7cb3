import { v4, v5 } from "uuid";
import { fileOf, inlineBytes, linkTo, MAX_PIECE_BYTES, MIN_PIECE_BYTES } from "#protocol";
import { objectionTo, storedFileId, UNKNOWN_TYPE } from "#protocol";
import type { ContentBlock, FileLimits, ResourceLink } from "#protocol";
import type { FileStore, StoredFile, StoredInfo } from "../journal/files.js";
import type { SessionHeader } from "../journal/header.js";
import { deriveId, fingerprint } from "../support/ids.js";
import { FileNotFoundError, FileRefusedError, UploadNotFoundError } from "./errors.js";

export interface FileOptions {
  /** The largest file that a prompt may carry. By default 20 MB. */
  maxFileBytes?: number;
  /** How many files a prompt may carry. By default 10. */
  maxFiles?: number;
  /** How long an upload that no prompt has used is kept after its last piece. By default an hour. */
  uploadTtlMs?: number;
}

/** A file that an agent sends. A string is stored as UTF-8. */
export interface OutgoingFile {
  name: string;
  mimeType?: string;
  data: Uint8Array | string;
}

type Holder = Pick<SessionHeader, "id" | "rootId">;

/** Who offers a prompt's files. */
export interface FileSender {
  uploader: string;
  /** Whether they are shown a file that the session holds, and so may send it again. */
  sees(fileId: string): Promise<boolean>;
}

/**
 * The rules of a Runtime's files. An upload exists only for the user who began it, until a prompt
 * makes a session hold the file. From then on, others reach the file only through such a session.
 */
export class Files {
  readonly maxFileBytes: number;
  readonly maxFiles: number;
  readonly #ttlMs: number;
  readonly #store: FileStore;
  readonly #now: () => Date;

  constructor(store: FileStore, now = () => new Date(), options: FileOptions = {}) {
    const { maxFileBytes = 20 * 1024 * 1024, maxFiles = 10, uploadTtlMs = 3_600_000 } = options;
    for (const [name, value] of Object.entries({ maxFileBytes, maxFiles, uploadTtlMs })) {
      if (!Number.isSafeInteger(value) || value < 1)
        throw new TypeError(`files.${name} must be a whole number, 1 or more`);
    }
    this.maxFileBytes = maxFileBytes;
    this.maxFiles = maxFiles;
    this.#ttlMs = uploadTtlMs;
    this.#store = store;
    this.#now = now;
  }

  limitsFor(accepts: readonly string[]): FileLimits {
    return { accepts, maxFileBytes: this.maxFileBytes, maxFiles: this.maxFiles };
  }

  /** Returns the upload's id. `metadata` is what a new session of its sender would have. */
  async beginUpload(
    info: StoredInfo,
    accepts: readonly string[],
    metadata: Record<string, string> = {},
  ): Promise<string> {
    refuseIf(objectionTo(info, this.limitsFor(accepts)));
    const fileId = v4();
    await this.#store.create(fileId, { ...info, labels: uploadLabels(metadata) }, this.#expiry());
    return fileId;
  }

  /**
   * Returns how many bytes the upload has now. A piece that does not start there is ignored,
   * so that a sender who lost a reply can repeat itself, and learns where to go on.
   */
  async continueUpload(
    uploader: string,
    fileId: string,
    start: number,
    bytes: Uint8Array,
  ): Promise<number> {
    const file = await this.#store.find(fileId);
    if (!file || !isUploadOf(uploader, file)) throw new UploadNotFoundError();
    const { info, received } = file;
    if (start !== received || bytes.length === 0) return received;
    const missing = info.size - start;
    if (bytes.length > missing)
      throw new FileRefusedError(`${info.name} has more than the ${info.size} bytes announced.`);
    if (bytes.length < Math.min(missing, MIN_PIECE_BYTES) || bytes.length > MAX_PIECE_BYTES)
      throw new FileRefusedError(`A piece has ${MIN_PIECE_BYTES} to ${MAX_PIECE_BYTES} bytes.`);
    await this.#store.append(fileId, start, bytes, this.#expiry());
    return (await this.#existing(fileId, UploadNotFoundError)).received;
  }

  /** Whether it is stored, and no prompt has used it yet. */
  async isPendingUpload(fileId: string): Promise<boolean> {
    return typeof (await this.#store.find(fileId))?.expiresAt === "number";
  }

  async discardUpload(uploader: string, fileId: string): Promise<void> {
    const file = await this.#store.find(fileId);
    if (file && isUploadOf(uploader, file)) await this.#store.discard(fileId);
  }

  async discardUploadsOf(metadata: Record<string, string>): Promise<void> {
    await this.#store.discardLabelled(uploadLabels(metadata));
  }

  async removeExpired(): Promise<void> {
    await this.#store.removeExpired(this.#now().getTime());
  }

  /**
   * Checks the files of a prompt for a root. Links to stored files come back as the store
   * describes them, since a sender could claim any name, type and size.
   */
  async admit(
    rootId: string,
    content: ContentBlock[],
    accepts: readonly string[],
    sender: FileSender,
  ): Promise<ContentBlock[]> {
    const admitted: ContentBlock[] = [];
    let position = 0;
    for (const given of content) {
      const block = await this.#verified(rootId, given, sender);
      const file = fileOf(block);
      // A file in the app's own storage costs this server nothing, whatever its size.
      const isElsewhere = block.type === "resource_link" && storedFileId(block) === undefined;
      const limits = { ...this.limitsFor(accepts), ...(isElsewhere && { maxFileBytes: Infinity }) };
      if (file) refuseIf(objectionTo(file, limits, ++position));
      admitted.push(block);
    }
    return admitted;
  }

  /** Up to `length` bytes of a file that the session or its root holds, and the file's size. */
  async readPiece(
    session: Holder,
    fileId: string,
    start: number,
    length: number,
  ): Promise<{ bytes: Uint8Array; size: number }> {
    const { size } = await this.#held(session, fileId);
    const bytes =
      start < size ? await readStored(this.#store, fileId, start, length) : new Uint8Array();
    return { bytes, size };
  }

  /** All the bytes of a block: those in it, or those of the stored file that it links to. */
  async read(session: Holder, block: ContentBlock): Promise<Uint8Array<ArrayBuffer>> {
    const fileId = storedFileId(block);
    if (fileId === undefined) {
      const inline = inlineBytes(block);
      if (inline) return inline;
      throw new TypeError(`This ${block.type} block holds no file, and links to none in the store`);
    }
    const bytes = new Uint8Array((await this.#held(session, fileId)).size);
    for (let start = 0; start < bytes.length;) {
      const piece = await readStored(this.#store, fileId, start, MAX_PIECE_BYTES);
      bytes.set(piece, start);
      start += piece.length;
    }
    return bytes;
  }

  /** Stores a file, which expires like an upload unless a commit has the session hold it. */
  async write(sessionId: string, file: OutgoingFile): Promise<ResourceLink> {
    const { name, data } = file;
    const isText = typeof data === "string";
    if (typeof name !== "string" || !(isText || ArrayBuffer.isView(data)))
      throw new TypeError("A file needs a name, and data that is a string or a Uint8Array");
    const bytes = isText ? new TextEncoder().encode(data) : data;
    const { mimeType = isText ? "text/plain" : UNKNOWN_TYPE } = file;
    const info = { name, mimeType, size: bytes.length };
    // The id comes from the content, so that writing the file again changes nothing, and nobody can
    // guess it.
    const fileId = v5(bytes, deriveId(sessionId, "file", JSON.stringify(info)));
    await this.#store.create(fileId, info, this.#expiry());
    for (let start = 0; start < bytes.length; start += MAX_PIECE_BYTES) {
      const piece = bytes.subarray(start, start + MAX_PIECE_BYTES);
      await this.#store.append(fileId, start, piece, this.#expiry());
    }
    return linkTo(fileId, info);
  }

  #expiry(): number {
    return this.#now().getTime() + this.#ttlMs;
  }

  async #existing(fileId: string, NotFound = FileNotFoundError): Promise<StoredFile> {
    const file = await this.#store.find(fileId);
    if (!file) throw new NotFound();
    return file;
  }

  async #held({ id, rootId }: Holder, fileId: string): Promise<StoredInfo> {
    for (const sessionId of new Set([id, rootId])) {
      if (await this.#store.isHeld({ sessionId, fileId }))
        return (await this.#existing(fileId)).info;
    }
    throw new FileNotFoundError();
  }

  async #verified(
    sessionId: string,
    block: ContentBlock,
    sender: FileSender,
  ): Promise<ContentBlock> {
    const fileId = storedFileId(block);
    if (fileId === undefined) return block;
    const file = await this.#store.find(fileId);
    // Knowing a file's id must not be a way to get at it.
    const mayUse =
      file?.expiresAt === null
        ? (await this.#store.isHeld({ sessionId, fileId })) &&
          (isUploadOf(sender.uploader, file) || (await sender.sees(fileId)))
        : file && isUploadOf(sender.uploader, file);
    if (!file || !mayUse) throw new UploadNotFoundError(fileOf(block)?.name);
    if (file.received < file.info.size)
      throw new FileRefusedError(`${file.info.name} has not been uploaded in full.`);
    return linkTo(fileId, file.info);
  }
}

/** The labels are hashed, because a file can outlive its uploader's sessions in someone else's fork. */
function uploadLabels(metadata: Record<string, string>): string[] {
  return Object.entries(metadata).map(fingerprint);
}

/** An upload that an earlier release began names nobody, and is for whoever has its id until it is used. */
function isUploadOf(uploader: string, { info, expiresAt }: StoredFile): boolean {
  return info.uploader === undefined ? expiresAt !== null : info.uploader === uploader;
}

/** The range is inside the file, so an empty read means that the file has just been deleted. */
async function readStored(
  store: FileStore,
  ...range: Parameters<FileStore["read"]>
): Promise<Uint8Array> {
  const bytes = await store.read(...range);
  if (bytes.length === 0) throw new FileNotFoundError();
  return bytes;
}

function refuseIf(objection: string | undefined): void {
  if (objection) throw new FileRefusedError(objection);
}
