import type { PeerHandlers } from "../connection/peer.js";
import type { Delivery } from "./delivery.js";
import type { InlineFiles } from "./inline-files.js";
import type { SessionLogs } from "./session-logs.js";
import type { SignInGate } from "./sign-in.js";

/** What the parts of one socket's translator share. */
export interface Shared {
  /** Requests to the agent go through it, so that any of them can wait for a sign-in. */
  readonly signIn: SignInGate;
  readonly logs: SessionLogs;
  readonly files: InlineFiles;
  readonly delivery: Delivery;
  readonly engine: PeerHandlers;
}

/** Runs while the response is handled, so what it changes is in place before the next frame. */
export type Apply = (result: object) => void;
