import type { TantraAcpError } from "tantra-acp/client";
import type { ContentBlock, FileLimits, ResourceLink } from "#protocol";

export interface FilesAcpStore {
  /** Uploads and downloads. */
  files: SessionFiles;
}

export interface FilesAcpStoreOptions {
  /** Keeps files in storage of your own, in place of the server's. */
  upload?: UploadFile;
}

/** Puts a file in the app's own storage. The link is what the agent and the transcript get. */
export type UploadFile = (
  file: File,
  options: { signal: AbortSignal; onProgress: (fraction: number) => void },
) => Promise<ResourceLink>;

export interface UploadState {
  status: "uploading" | "ready" | "failed";
  /** From 0 to 1. */
  progress: number;
  /** Its message names the file and the cause. */
  error?: TantraAcpError;
}

export interface FilesState {
  /** What may be attached. Null until the server has been reached, and if it takes no files. */
  limits: FileLimits | null;
  /** By the `uri` of the link that `attach` gave. */
  uploads: ReadonlyMap<string, UploadState>;
}

/** A store's uploads and downloads. */
export interface SessionFiles {
  getState: () => FilesState;
  subscribe: (listener: () => void) => () => void;
  /**
   * Starts to upload a file before its prompt is sent, and returns a link for `send`'s `files`.
   * Given such a link from an earlier page or a removed prompt, it takes that upload up again.
   */
  attach: (file: File | ContentBlock) => ContentBlock;
  /** Stops an upload that no prompt will use. */
  remove: (link: ContentBlock) => void;
  /**
   * The bytes of a file in a session's transcript or outbox. Unless it is a picture, the blob's
   * type is `application/octet-stream`, so that a URL of it never runs as a page.
   */
  read: (sessionId: string | undefined, block: ContentBlock) => Promise<Blob>;
}
