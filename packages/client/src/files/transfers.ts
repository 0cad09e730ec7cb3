import { essenceOf, fileOf, inlineBytes, isPicture, newCommandId } from "#protocol";
import { storedFileId, UNKNOWN_TYPE } from "#protocol";
import type { ContentBlock, FileLimits, ResourceLink } from "#protocol";
import type { Connection } from "../connection/connection.js";
import type { Peer } from "../connection/peer.js";
import { TantraAcpError } from "../errors.js";
import { Channel } from "./channel.js";
import { Downloads } from "./downloads.js";
import type { FilesState, SessionFiles, UploadFile, UploadStorage } from "./types.js";
import { Upload, type UploadHost } from "./upload.js";

/** A link of this kind stands for a file in a draft or an outbox. It never goes to a server. */
const SCHEME = "tantra-upload:";
/** Their files serve as thumbnails, and can be restored with a removed prompt. */
const KEPT_WHEN_STOPPED = 30;

const NO_FILES: FileLimits = { accepts: [], maxFileBytes: 0, maxFiles: 0 };
const ANY_FILES: FileLimits = { accepts: ["*/*"], maxFileBytes: Infinity, maxFiles: Infinity };

export interface TransfersHost {
  connection: Connection;
  storage: UploadStorage;
  upload: UploadFile | undefined;
  /** The connection is wanted. */
  wake(): void;
  /** An upload has begun, ended or failed. */
  uploadsMoved(): void;
}

/** A store's files on their way up and down. Drafts and prompts hold only links to them. */
export class Transfers implements SessionFiles {
  readonly #host: TransfersHost;
  readonly #uploads = new Map<string, Upload>();
  readonly #uploadHost: UploadHost;
  readonly #downloads = new Downloads(new Channel(() => this.#whenOpen()));
  readonly #waiting = new Set<{ resolve: (peer: Peer) => void; reject: (error: Error) => void }>();
  readonly #listeners = new Set<() => void>();
  #state: FilesState = { limits: null, uploads: new Map() };
  /** The limits as the server gave them. Null until it has been reached. */
  #offered: FileLimits | undefined | null = null;
  #reading = 0;

  constructor(host: TransfersHost) {
    this.#host = host;
    this.#uploadHost = {
      ...host,
      channel: new Channel(() => this.#whenOpen()),
      changed: () => this.#publishUploads(),
      limits: async () => {
        if (this.#offered === null) await this.#whenOpen();
        return this.#state.limits ?? NO_FILES;
      },
    };
  }

  /** Whether anything needs the connection. */
  get busy(): boolean {
    const states = [...this.#state.uploads.values()];
    return this.#reading > 0 || states.some(({ status }) => status === "uploading");
  }

  readonly getState = (): FilesState => this.#state;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  readonly attach = (given: File | ContentBlock): ContentBlock => {
    const file = "slice" in given ? (given as File) : undefined;
    const link = file ? placeholderFor(file) : (given as ContentBlock);
    this.#obtain(link, file)?.start(false);
    return link;
  };

  readonly remove = (link: ContentBlock): void => this.release([link], true);

  readonly read = async (sessionId: string | undefined, block: ContentBlock): Promise<Blob> => {
    const { name = "The file", mimeType = "" } = fileOf(block) ?? {};
    const bytes =
      inlineBytes(block) ?? (await this.#local(block)) ?? (await this.#stored(sessionId, block));
    if (!bytes) throw new TantraAcpError("not_found", `${name} is not in this session's store.`);
    return new Blob([bytes], { type: isPicture(mimeType) ? essenceOf(mimeType) : UNKNOWN_TYPE });
  };

  /** Begins again whichever of a refused prompt's files the server does not have. */
  retry(content: ContentBlock[]): void {
    for (const block of content) this.#obtain(block)?.start(true);
  }

  /** A prompt's blocks as the server is to get them. Nothing while one is still on its way. */
  resolve(content: ContentBlock[]): ContentBlock[] | undefined {
    const blocks = content.map((block) => {
      if (placeholderUri(block) === undefined) return block;
      const upload = this.#uploadOf(block);
      return upload?.state.status === "ready" && upload.link;
    });
    return blocks.every((block) => !!block) ? blocks : undefined;
  }

  failureIn(content: ContentBlock[]): TantraAcpError | undefined {
    return content.map((block) => this.#uploadOf(block)?.state.error).find(Boolean);
  }

  /** No draft or prompt needs these uploads any more. With `discard`, nor does the server. */
  release(content: ContentBlock[], discard: boolean): void {
    for (const block of content) this.#obtain(block)?.stop(discard);
    const stopped = [...this.#uploads].filter(([, upload]) => !upload.active);
    for (const [uri] of stopped.slice(0, -KEPT_WHEN_STOPPED)) this.#uploads.delete(uri);
  }

  /** Called when the connection may have changed. */
  update(closed: boolean): void {
    const { status, peer, dialect } = this.#host.connection;
    if (status === "open" && dialect.fileLimits !== this.#offered) {
      const limits = (this.#offered = dialect.fileLimits);
      // How large a file the app's own storage takes is for the app to say.
      const linked = (!dialect.takesAnyLink && limits) || ANY_FILES;
      const own = this.#host.upload && { ...linked, maxFileBytes: Infinity };
      this.#publish({ limits: own ?? limits ?? null });
    }
    if (closed) for (const upload of this.#uploads.values()) upload.pause();
    else if (status !== "open") return;
    for (const { resolve, reject } of this.#waiting) {
      if (closed) reject(new Error("The store is closed"));
      else resolve(peer!);
    }
    this.#waiting.clear();
  }

  #whenOpen(): Promise<Peer> {
    return new Promise((resolve, reject) => {
      const { status, peer } = this.#host.connection;
      if (status === "open" && this.#offered !== null) return resolve(peer!);
      this.#waiting.add({ resolve, reject });
      this.#host.wake();
    });
  }

  #obtain(link: ContentBlock, file?: File): Upload | undefined {
    const uri = placeholderUri(link);
    if (uri === undefined) return undefined;
    const { name, mimeType, size = 0 } = fileOf(link)!;
    if (!this.#uploads.has(uri))
      this.#uploads.set(uri, new Upload(uri, { name, mimeType, size }, this.#uploadHost, file));
    return this.#uploads.get(uri);
  }

  #uploadOf(block: ContentBlock): Upload | undefined {
    return this.#uploads.get(placeholderUri(block) ?? "");
  }

  /** What this page has uploaded, it need not download. */
  async #local(block: ContentBlock): Promise<File | undefined> {
    const { uri } = block as ResourceLink;
    const sent = (): Upload | undefined =>
      [...this.#uploads.values()].find(({ link }) => link && link.uri === uri);
    return (this.#obtain(block) ?? sent())?.file;
  }

  async #stored(sessionId: string | undefined, block: ContentBlock): Promise<Blob | undefined> {
    const fileId = storedFileId(block);
    if (fileId === undefined || sessionId === undefined) return undefined;
    this.#reading++;
    try {
      this.#host.wake();
      return await this.#downloads.get(sessionId, fileId);
    } finally {
      this.#reading--;
      this.#host.wake();
    }
  }

  #publishUploads(): void {
    const old = this.#state.uploads;
    const active = [...this.#uploads].filter(([, upload]) => upload.active);
    const uploads = new Map(active.map(([uri, { state }]) => [uri, state]));
    const moved = active.some(([uri, { state }]) => state.status !== old.get(uri)?.status);
    this.#publish({ uploads });
    if (moved || uploads.size !== old.size) this.#host.uploadsMoved();
  }

  #publish(changes: Partial<FilesState>): void {
    this.#state = { ...this.#state, ...changes };
    // Later, so that a listener that acts finds no prompt halfway through being sent.
    queueMicrotask(() => this.#listeners.forEach((listener) => listener()));
  }
}

function placeholderFor({ name, type, size }: File): ResourceLink {
  const described = { name: name || "file", mimeType: type || UNKNOWN_TYPE, size };
  return { type: "resource_link", uri: SCHEME + newCommandId(), ...described };
}

function placeholderUri(block: ContentBlock): string | undefined {
  const { type, uri } = Object(block) as Partial<ResourceLink>;
  return type === "resource_link" && typeof uri === "string" && uri.startsWith(SCHEME)
    ? uri
    : undefined;
}
