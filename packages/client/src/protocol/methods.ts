import type { ConfigOption } from "./content.js";

export const PROTOCOL_VERSION = 2;
export const PROFILE_VERSION = 1;
export const EXTENSION_VERSION = 2;
export const PACKAGE_VERSION = "0.1.0";

/** The most UTF-8 bytes that a server accepts in one frame. */
export const MAX_FRAME_BYTES = 1024 * 1024;
/** The most sessions that one connection may hold open. */
export const MAX_OPEN_SESSIONS = 8;

export type WriterMode = "read" | "write";

/** A failure's `error.data.tantra.code`. */
export type ProfileErrorCode =
  "writer_required" | "command_conflict" | "unavailable" | "model_busy";

/** A failure's `error.data["tantra-acp"]`, with the extensions. */
export interface ErrorDetail {
  /** The cause, in words for the user. */
  reason: string;
  /** Whether the same request could succeed later. */
  retry: boolean;
  /** `stale_cursor`: replay the session from its start. `damaged`: it cannot be read. */
  code?: "stale_cursor" | "damaged";
}

export interface SessionInfo {
  sessionId: string;
  cwd: string;
  title?: string;
  updatedAt: string;
}

export interface SessionPage {
  sessions: SessionInfo[];
  nextCursor?: string;
}

export interface ResumeResult {
  configOptions?: ConfigOption[];
}

export interface NewSessionResult extends ResumeResult {
  sessionId: string;
}
