import type { ConfigOption } from "./content.js";

export const PROTOCOL_VERSION = 2;
export const PROFILE_VERSION = 1;
export const EXTENSION_VERSION = 2;
export const PACKAGE_VERSION = "0.1.0";

/** The most UTF-8 bytes that a server accepts in one frame. */
export const MAX_FRAME_BYTES = 1024 * 1024;
/** The most sessions that one connection may hold open. */
export const MAX_OPEN_SESSIONS = 8;
/** The result of a call that a turn makes past its limit of steps. */
export const OUT_OF_STEPS = "not executed: max steps reached";

export const START_CLIENT_TOOL = "_tantra_acp/tool/start";
export const FINISH_CLIENT_TOOL = "_tantra_acp/tool/finish";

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

/** A random lowercase UUID. Unlike `crypto.randomUUID`, it also works on a plain HTTP page. */
export function newCommandId(): string {
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (slot) => {
    const digit = crypto.getRandomValues(new Uint8Array(1))[0]! % 16;
    return (slot === "x" ? digit : 8 + (digit % 4)).toString(16);
  });
}

/** The part of the standard WebSocket that the client uses. */
export interface WebSocketLike {
  send(frame: string): void;
  close(code?: number, reason?: string): void;
  addEventListener(type: "open" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number }) => void): void;
}
