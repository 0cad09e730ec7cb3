import { MAX_OPEN_SESSIONS, type ErrorDetail } from "#protocol";
import { RpcCode, RpcError } from "#rpc";
import { QueueFullError, StoreDamagedError, UploadNotFoundError } from "../runtime/index.js";
import { Refusal } from "./errors.js";

export const STORE_UNAVAILABLE = "The server cannot reach its storage at the moment.";

const STALE: ErrorDetail = {
  reason:
    "The session on the server is not the one that was shown. A backup may have been restored.",
  retry: false,
  code: "stale_cursor",
};
const DAMAGED: ErrorDetail = {
  reason: "This session is damaged in the server's storage, and cannot be read.",
  retry: false,
  code: "damaged",
};
const passing = (reason: string): ErrorDetail => ({ reason, retry: true });

/** The errors behind these can name hosts, files and queries, so their own words stay in the log. */
const FIXED = new Map<RpcError, ErrorDetail>([
  [Refusal.cursorBeyondEnd, STALE],
  [Refusal.staleCursor, STALE],
  [Refusal.unavailable, passing(STORE_UNAVAILABLE)],
  [Refusal.internal, passing("The server failed. Its log says why.")],
  [Refusal.writerRequired, passing("Another tab is in control of this session.")],
  [Refusal.modelBusy, passing("The model cannot change while the agent is working.")],
  [Refusal.cancelled, passing("The request was cancelled.")],
  [Refusal.batchTooLarge, passing("The answer to the batch is too large.")],
  [
    Refusal.tooMuchWaiting,
    passing("Too many long prompts and questions are waiting in open sessions. Close some tabs."),
  ],
  [Refusal.tooManySessions, passing(`At most ${MAX_OPEN_SESSIONS} sessions can be open at once.`)],
]);

/** The refusal for `error`, with its cause in words. */
export function withReason(refusal: RpcError, error: unknown): RpcError {
  const data = { ...(refusal.data as object), "tantra-acp": detailOf(refusal, error) };
  return new RpcError(refusal.code, refusal.message, data);
}

function detailOf(refusal: RpcError, error: unknown): ErrorDetail {
  if (error instanceof StoreDamagedError) return DAMAGED;
  // Only an error about the request's own params is worded for its sender.
  const own = refusal.code === RpcCode.invalidParams && error instanceof Error && error.message;
  const retry = error instanceof QueueFullError || error instanceof UploadNotFoundError;
  return FIXED.get(refusal) ?? { reason: own || refusal.message, retry };
}
