import { TantraAcpError } from "tantra-acp/client";
import type { Attachments, Peer } from "#engine";
import { essenceOf, fileOf, inlineBytes, isPicture, storedFileId, UNKNOWN_TYPE } from "#protocol";
import type { ContentBlock, FileLimits, ResourceLink } from "#protocol";
import type { Core, Plugin } from "../../store/feature.js";
import type { FilesState, SessionFiles } from "./api.js";
import { fileBehind, linkFor, uploadUri } from "../../store/upload-links.js";
import { Channel } from "./channel.js";
import { Downloads } from "./downloads.js";
import { Upload, type UploadHost } from "./upload.js";
import { createUploadStorage } from "./upload-storage.js";

/** Their files serve as thumbnails, and can be restored with a removed prompt. */
const KEPT_WHEN_STOPPED = 30;

const NO_FILES: FileLimits = { accepts: [], maxFileBytes: 0, maxFiles: 0 };
const ANY_FILES: FileLimits = { accepts: ["*/*"], maxFileBytes: Infinity, maxFiles: Infinity };

export default function files(core: Core): Transfers {
  return new Transfers(core);
}

/** A store's files on their way up and down. Drafts and prompts hold only links to them. */
class Transfers implements Plugin, Attachments, SessionFiles {
  readonly attachments: Attachments = this;
  readonly members: { files: SessionFiles } = { files: this };
  readonly #core: Core;
  readonly #uploads = new Map<string, Upload>();
  readonly #uploadHost: UploadHost;
  readonly #downloads = new Downloads(new Channel(() => this.#whenOpen()));
  readonly #waiting = new Set<{ resolve: (peer: Peer) => void; reject: (error: Error) => void }>();
  readonly #listeners = new Set<() => void>();
  #state: FilesState = { limits: null, uploads: new Map() };
  /** The limits as the server gave them. Null until it has been reached. */
  #offered: FileLimits | undefined | null = null;
  #reading = 0;

  constructor(core: Core) {
    this.#core = core;
    this.#uploadHost = {
      storage: createUploadStorage(core),
      upload: core.options.upload,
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
    const link = linkFor(given);
    this.#obtain(link)?.start(false);
    return link;
  };

  readonly remove = (link: ContentBlock): void => {
    const upload = this.#obtain(link);
    this.release([link], true);
    upload?.forget();
  };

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

  resolve(content: ContentBlock[]): ContentBlock[] | TantraAcpError | undefined {
    const failure = content.map((block) => this.#uploadOf(block)?.state.error).find(Boolean);
    if (failure) return failure;
    const blocks = content.map((block) => {
      if (uploadUri(block) === undefined) return block;
      const upload = this.#uploadOf(block);
      return upload?.state.status === "ready" && upload.link;
    });
    return blocks.every((block) => !!block) ? blocks : undefined;
  }

  release(content: ContentBlock[], discard: boolean): void {
    for (const block of content) this.#obtain(block)?.stop(discard);
    const stopped = [...this.#uploads].filter(([, upload]) => !upload.active);
    for (const [uri] of stopped.slice(0, -KEPT_WHEN_STOPPED)) this.#uploads.delete(uri);
  }

  update(): void {
    const closed = this.#core.isClosed();
    const { status, peer, dialect } = this.#core.engine.connection;
    if (status === "open" && dialect.fileLimits !== this.#offered) {
      const limits = (this.#offered = dialect.fileLimits);
      // How large a file the app's own storage takes is for the app to say.
      const linked = (!dialect.takesAnyLink && limits) || ANY_FILES;
      const own = this.#core.options.upload && { ...linked, maxFileBytes: Infinity };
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
      const { status, peer } = this.#core.engine.connection;
      if (status === "open" && this.#offered !== null) return resolve(peer!);
      this.#waiting.add({ resolve, reject });
      this.#core.changed();
    });
  }

  #obtain(link: ContentBlock): Upload | undefined {
    const uri = uploadUri(link);
    if (uri === undefined) return undefined;
    const { name, mimeType, size = 0 } = fileOf(link)!;
    const file = fileBehind.get(link);
    if (!this.#uploads.has(uri))
      this.#uploads.set(uri, new Upload(uri, { name, mimeType, size }, this.#uploadHost, file));
    return this.#uploads.get(uri);
  }

  #uploadOf(block: ContentBlock): Upload | undefined {
    return this.#uploads.get(uploadUri(block) ?? "");
  }

  /** What this page has uploaded, it need not download. */
  async #local(block: ContentBlock): Promise<Blob | undefined> {
    const unsent = this.#obtain(block);
    if (unsent) return unsent.sent ?? unsent.file;
    const { uri } = block as ResourceLink;
    return [...this.#uploads.values()].find(({ link }) => link && link.uri === uri)?.sent;
  }

  async #stored(sessionId: string | undefined, block: ContentBlock): Promise<Blob | undefined> {
    const fileId = storedFileId(block);
    if (fileId === undefined || sessionId === undefined) return undefined;
    this.#reading++;
    try {
      this.#core.changed();
      return await this.#downloads.get(sessionId, fileId);
    } finally {
      this.#reading--;
      this.#core.changed();
    }
  }

  #publishUploads(): void {
    const old = this.#state.uploads;
    const active = [...this.#uploads].filter(([, upload]) => upload.active);
    const uploads = new Map(active.map(([uri, { state }]) => [uri, state]));
    const moved = active.some(([uri, { state }]) => state.status !== old.get(uri)?.status);
    this.#publish({ uploads });
    if (moved || uploads.size !== old.size)
      for (const session of this.#core.conversations()) session.changed();
  }

  #publish(changes: Partial<FilesState>): void {
    this.#state = { ...this.#state, ...changes };
    // Later, so that a listener that acts finds no prompt halfway through being sent.
    queueMicrotask(() => this.#listeners.forEach((listener) => listener()));
  }
}
