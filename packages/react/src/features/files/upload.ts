import { bytesOf, linkTo, objectionTo, toBase64 } from "#protocol";
import type { FileLimits, ResourceLink } from "#protocol";
import { TantraAcpError } from "tantra-acp/client";
import { hasCode } from "#engine";
import type { UploadFile, UploadState } from "./api.js";
import type { Channel } from "./channel.js";
import { inspect } from "./file-type.js";
import type { SavedUpload, UploadStorage } from "./upload-storage.js";

type SizedFile = { name: string; mimeType: string; size: number };

export interface UploadHost {
  channel: Channel;
  storage: UploadStorage;
  upload: UploadFile | undefined;
  /** What the server last said that it takes. Before the first connection, it waits. */
  limits(): Promise<FileLimits>;
  changed(): void;
}

/** An upload that ended this recently cannot have expired. */
const FRESH_MS = 60_000;

/** One file, from when it is attached until its prompt has been taken, or it is removed. */
export class Upload {
  readonly file: Promise<File | undefined>;
  /** The bytes as this page sent them, whatever has become of the file on disk since. */
  sent: Blob | undefined;
  readonly #uri: string;
  readonly #host: UploadHost;
  #info: SizedFile;
  #saved: SavedUpload;
  #state: UploadState = { status: "uploading", progress: 0 };
  #run: AbortController | undefined;
  #changedAt = 0;
  #removed = false;

  /** Without a file, it is one that an earlier page began. */
  constructor(uri: string, info: SizedFile, host: UploadHost, file?: File) {
    this.#uri = uri;
    this.#info = info;
    this.#host = host;
    this.#saved = (!file && host.storage.load(uri)) || {};
    this.file = file ? Promise.resolve(file) : host.storage.loadFile(uri);
  }

  get state(): UploadState {
    return this.#state;
  }

  get active(): boolean {
    return this.#run !== undefined;
  }

  /** What stands for the file in a prompt, once the server or the app has it. */
  get link(): ResourceLink | undefined {
    const { link, fileId } = this.#saved;
    return link ?? (fileId === undefined ? undefined : linkTo(fileId, this.#info));
  }

  /** One that has been ready for a while, or is in `doubt`, first asks if the server still has it. */
  start(doubt: boolean): void {
    const { status } = this.#state;
    const fresh = status === "ready" && !doubt && Date.now() - this.#changedAt < FRESH_MS;
    if (this.#run && (status === "uploading" || fresh)) return;
    this.#removed = false;
    const { signal } = (this.#run = new AbortController());
    const set = (state: UploadState): void => {
      if (signal.aborted) return;
      this.#state = state;
      this.#changedAt = Date.now();
      this.#host.changed();
    };
    set({ status: "uploading", progress: this.#state.progress });
    this.#send(signal, (progress) => set({ status: "uploading", progress })).then(
      () => set({ status: "ready", progress: 1 }),
      (cause: unknown) => set({ status: "failed", progress: 0, error: this.#explained(cause) }),
    );
  }

  /** The store has closed. What is saved stays, for the next one. */
  pause(): void {
    this.#run?.abort();
  }

  /**
   * The server keeps a file that a prompt has taken, whatever it is told. The browser keeps the
   * bytes of one that is discarded, because its prompt can be restored.
   */
  stop(discard: boolean): void {
    const { fileId } = this.#saved;
    this.#run?.abort();
    this.#run = undefined;
    if (discard) this.#host.storage.save(this.#uri, { link: this.#saved.link });
    else this.forget();
    if (discard && fileId) this.#discard(fileId);
    this.#host.changed();
  }

  /** No prompt will use it. */
  forget(): void {
    this.#removed = true;
    this.#host.storage.forget(this.#uri);
  }

  async #send(signal: AbortSignal, onProgress: (fraction: number) => void): Promise<void> {
    const { upload, storage } = this.#host;
    if (this.#saved.link) return this.#save(this.#saved);
    const file = await this.file;
    const received = await this.#received();
    // What the server has was checked before, and its file may have left the disk since.
    if (file && received === undefined) {
      await this.#check(file);
      if (!this.#removed) storage.saveFile(this.#uri, file);
    }
    signal.throwIfAborted();
    if (!upload) return this.#sendPieces(file, received, signal, onProgress);
    const { uri, ...described } = await upload(this.#present(file), { signal, onProgress });
    if (typeof uri !== "string") throw new Error("upload() must return a link with a uri");
    signal.throwIfAborted();
    this.#save({ link: { ...this.#info, ...described, type: "resource_link", uri } });
  }

  /** Settles the file's type, and refuses a file that the agent would not take or would misread. */
  async #check(file: File): Promise<void> {
    const limits = await this.#host.limits();
    const { size } = this.#info;
    // A file for the app's own storage can have any size, and the agent is not sent its bytes.
    const isReadable = !this.#host.upload && size <= limits.maxFileBytes;
    const read = isReadable ? () => bytesOf(file.slice(0, size)) : undefined;
    const { mimeType, objection: unreadable } = await inspect(this.#info, limits, read);
    this.#info = { ...this.#info, mimeType };
    const objection = objectionTo(this.#info, limits) ?? unreadable;
    if (objection) throw refusal(objection);
  }

  async #sendPieces(
    file: File | undefined,
    offset: number | undefined,
    signal: AbortSignal,
    onProgress: (fraction: number) => void,
  ): Promise<void> {
    const { channel } = this.#host;
    const { size } = this.#info;
    const fileId = offset === undefined ? await this.#begin(file, signal) : this.#saved.fileId!;
    this.#save({ fileId });
    const pieces = new Map<number, Uint8Array<ArrayBuffer>>();
    for (offset ??= 0; offset < size; onProgress(offset / size)) {
      const start: number = offset;
      ({ received: offset } = await channel.call<{ received: number }>("upload", async (bytes) => {
        signal.throwIfAborted();
        const data = await bytesOf(this.#present(file).slice(start, start + bytes));
        if (data.length === 0) throw new Error("it has changed");
        pieces.set(start, data);
        return { fileId, offset: start, data: toBase64(data) };
      }));
    }
    // After a reload or a lost answer, the pieces that are here may not add up to the file.
    const all = [...pieces];
    const ends = [0, ...all.map(([start, { length }]) => start + length)];
    if (ends.at(-1) === size && all.every(([start], index) => start === ends[index]))
      this.sent = new Blob([...pieces.values()]);
  }

  /** How much of it the server has. Nothing if it has never heard of it, or it has expired. */
  async #received(): Promise<number | undefined> {
    const { fileId } = this.#saved;
    if (fileId === undefined) return undefined;
    try {
      const empty = { fileId, offset: 0, data: "" };
      return (await this.#host.channel.call<{ received: number }>("upload", () => empty)).received;
    } catch (error) {
      if (hasCode(error, "invalid_params")) return undefined;
      throw error;
    }
  }

  async #begin(file: File | undefined, signal: AbortSignal): Promise<string> {
    this.#present(file);
    const { fileId } = await this.#host.channel.call<{ fileId: string }>("begin", () => this.#info);
    if (signal.aborted) this.#discard(fileId);
    signal.throwIfAborted();
    return fileId;
  }

  #discard(fileId: string): void {
    // It would expire in any case.
    this.#host.channel.call("discard", () => ({ fileId })).catch(() => {});
  }

  #save(saved: SavedUpload): void {
    this.#host.storage.save(this.#uri, (this.#saved = saved));
  }

  #present(file: File | undefined): File {
    if (file) return file;
    throw refusal(`${this.#info.name} was not uploaded before the page closed. Attach it again.`);
  }

  #explained(cause: unknown): TantraAcpError {
    const { name } = this.#info;
    const { code = "internal", reason, retryable } = cause instanceof TantraAcpError ? cause : {};
    const why = reason ?? (cause instanceof Error ? cause.message : String(cause));
    const message = why.startsWith(`${name} `) ? why : `${name} could not be uploaded: ${why}`;
    return new TantraAcpError(code, message, { cause, retryable });
  }
}

function refusal(message: string): TantraAcpError {
  return new TantraAcpError("invalid_params", message);
}
