/**
 * A request to a model or an endpoint carries the files of the whole chat, and each is in memory
 * several times while it does. So a request has a budget of bytes, and so has the process.
 */
import { getHeapStatistics } from "node:v8";
import { fileOf, storedFileId, type ContentBlock } from "#protocol";
import { PublicError, type Turn } from "../runtime/index.js";
import { deferred, unlessAborted } from "../support/timing.js";

const MB = 1024 * 1024;
/** As base64 this is 32 MB, which is about the most that providers take. */
const MAX_REQUEST_FILE_BYTES = 24 * MB;
/** A file takes about eight times its size on its way out, and files get half of the heap. */
const MAX_PROCESS_FILE_BYTES = getHeapStatistics().heap_size_limit / 16;
/** How long a request waits while no other ends. */
const MAX_WAIT_MS = 60_000;

export interface FileBudget {
  /** How many bytes of files one request may carry. By default 24 MB. */
  maxRequestFileBytes?: number;
}

/** The files that one request has room for: those of the newest messages, each message's all or none. */
export class RequestFiles {
  readonly #turn: Turn;
  readonly #byMessage: ContentBlock[][];
  readonly #maxBytes: number;
  readonly #included: Set<ContentBlock>;

  constructor(turn: Turn, byMessage: ContentBlock[][], budget: FileBudget) {
    this.#turn = turn;
    this.#byMessage = byMessage;
    this.#maxBytes = budget.maxRequestFileBytes ?? MAX_REQUEST_FILE_BYTES;
    this.#included = fitting(byMessage, this.#maxBytes);
  }

  /** Fails a prompt whose own files do not fit. Later requests go without them. */
  requireRoomFor(files: ContentBlock[]): void {
    const bytes = sizeOf(files);
    if (bytes <= this.#maxBytes) return;
    throw new PublicError(
      `These files have ${inMb(bytes)} together, and one request can carry ${inMb(this.#maxBytes)}. Send fewer or smaller files.`,
    );
  }

  /** Tells the user of the files that the newest message has no room for, or has pushed out. */
  async announceLeftOut(): Promise<void> {
    const before = fitting(this.#byMessage.slice(0, -1), this.#maxBytes);
    const wanted = [...before, ...(this.#byMessage.at(-1) ?? [])];
    const names = wanted.flatMap((file) => (this.#included.has(file) ? [] : fileOf(file)!.name));
    if (names.length === 0) return;
    await this.#turn.emit({
      type: "notice_raised",
      severity: "info",
      title: "Some files were left out",
      body: `One request can carry ${inMb(this.#maxBytes)} of files, so the model no longer sees ${names.join(", ")}. Attach a file again if it is needed.`,
    });
  }

  /** Nothing for a file that is left out. Call it only within `send`. */
  async read(file: ContentBlock): Promise<Buffer | undefined> {
    if (!this.#included.has(file)) return undefined;
    const { buffer, byteOffset, length } = await this.#turn.readFile(file);
    return Buffer.from(buffer, byteOffset, length);
  }

  /** Runs `request` once the process has room for the files. */
  async send<T>(request: () => Promise<T>): Promise<T> {
    const { signal } = this.#turn;
    const bytes = sizeOf([...this.#included]);
    if (bytes === 0) return request();
    const granted = deferred();
    const busy = "The server is too busy with other files. Try again in a moment.";
    const timer = setTimeout(() => granted.reject(new PublicError(busy)), MAX_WAIT_MS);
    const claim = { bytes, grant: granted.resolve, timer };
    claims.add(claim);
    try {
      grantClaims();
      await unlessAborted(granted.promise, signal);
      // The calls of a suspended turn never settle, and its claim must end all the same.
      return await unlessAborted(request(), signal);
    } finally {
      clearTimeout(timer);
      claims.delete(claim);
      for (const other of claims) other.timer.refresh();
      grantClaims();
    }
  }
}

/** Stands for a file that a model is not sent. */
export function leftOutNote(file: ContentBlock): string {
  return `[The file ${JSON.stringify(fileOf(file)?.name)} is left out of this request.]`;
}

/** Whether the server has a block's bytes. Any other link is whatever its sender says it is. */
export function hasBytes(block: ContentBlock): boolean {
  if (block.type === "resource_link") return storedFileId(block) !== undefined;
  return fileOf(block) !== undefined;
}

/** The requests of this process that carry files or wait to, oldest first. */
const claims = new Set<{ bytes: number; grant: () => void; timer: NodeJS.Timeout }>();

function grantClaims(): void {
  let total = 0;
  for (const { bytes, grant } of claims) {
    if (total > 0 && total + bytes > MAX_PROCESS_FILE_BYTES) return;
    total += bytes;
    grant();
  }
}

function fitting(byMessage: ContentBlock[][], maxBytes: number): Set<ContentBlock> {
  const included: ContentBlock[][] = [];
  let total = 0;
  for (const files of byMessage.toReversed()) {
    const bytes = sizeOf(files);
    if (bytes > maxBytes) continue;
    total += bytes;
    if (total <= maxBytes || bytes === 0) included.push(files);
  }
  return new Set(included.toReversed().flat());
}

function sizeOf(files: ContentBlock[]): number {
  return files.reduce((sum, file) => sum + (fileOf(file)?.size ?? JSON.stringify(file).length), 0);
}

function inMb(bytes: number): string {
  return `${Number((bytes / MB).toPrecision(3))} MB`;
}
