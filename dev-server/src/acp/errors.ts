import { MAX_OPEN_SESSIONS, PROTOCOL_VERSION } from "#protocol";
import type { ErrorDetail, ProfileErrorCode } from "#protocol";
import { isRecord, RpcCode, RpcError } from "#rpc";
import {
  CommandConflictError,
  ConfigRefusedError,
  FileNotFoundError,
  FileRefusedError,
  ForkRefusedError,
  ModelBusyError,
  QueueFullError,
  RuntimeClosedError,
  SessionNotFoundError,
  StoreDamagedError,
  UnavailableError,
  UploadNotFoundError,
  WriterRequiredError,
} from "../runtime/index.js";
import { retryDelay, sleep } from "../support/timing.js";
import { AccessDeniedError, InvalidPromptError } from "./hooks.js";

const UNSUPPORTED_VERSION = -32022;

function refusal(code: number, message: string, profileCode?: ProfileErrorCode): RpcError {
  return new RpcError(code, message, profileCode && { tantra: { code: profileCode } });
}

/** Every error that a client can get. The texts are fixed: a cause goes only into `data`. */
export const Refusal = {
  parseError: refusal(RpcCode.parseError, "Parse error"),
  invalidRequest: refusal(RpcCode.invalidRequest, "Invalid request"),
  tooDeep: refusal(RpcCode.invalidRequest, "Params are nested too deeply"),
  batchTooLarge: refusal(RpcCode.invalidRequest, "The answer to the batch is too large"),
  notInitialized: refusal(RpcCode.invalidRequest, "The first request must be initialize"),
  initializedTooLate: refusal(RpcCode.invalidRequest, "initialize cannot follow another request"),
  methodNotFound: refusal(RpcCode.methodNotFound, "Method not found"),
  cancelled: refusal(RpcCode.cancelled, "Request cancelled"),
  notFound: refusal(RpcCode.notFound, "Session not found"),
  invalidParams: refusal(RpcCode.invalidParams, "Invalid params"),
  invalidCursor: refusal(RpcCode.invalidParams, "Invalid cursor"),
  unsupportedReplay: refusal(RpcCode.invalidParams, "Unsupported replayFrom"),
  cursorBeyondEnd: refusal(RpcCode.invalidParams, "Cursor beyond the end of the session"),
  staleCursor: refusal(RpcCode.invalidParams, "Cursor from another history"),
  invalidCommandId: refusal(RpcCode.invalidParams, "Invalid commandId"),
  invalidMode: refusal(RpcCode.invalidParams, "Invalid mode"),
  tooManySessions: refusal(RpcCode.invalidParams, "Too many open sessions"),
  tooMuchWaiting: refusal(RpcCode.invalidParams, "Too much is waiting in open sessions"),
  readOnly: refusal(RpcCode.invalidParams, "Subagent sessions are read-only"),
  commandConflict: refusal(RpcCode.invalidParams, "Command conflict", "command_conflict"),
  writerRequired: refusal(RpcCode.internal, "Writer required", "writer_required"),
  unavailable: refusal(RpcCode.internal, "Service unavailable", "unavailable"),
  modelBusy: refusal(RpcCode.internal, "Model busy", "model_busy"),
  internal: refusal(RpcCode.internal, "Internal error"),
} as const;

/** A request's params are wrong, in the way that the message says. */
export class InvalidParamsError extends Error {
  override readonly name = "InvalidParamsError";
}

export class UnsupportedVersionError extends RpcError {
  constructor(requested: number) {
    const data = { requested, supported: [PROTOCOL_VERSION] };
    super(UNSUPPORTED_VERSION, "Unsupported protocol version", data);
  }
}

const OURS = new Set<unknown>(Object.values(Refusal));

const BY_CAUSE: [new (...args: never[]) => Error, RpcError][] = [
  [SessionNotFoundError, Refusal.notFound],
  [AccessDeniedError, Refusal.notFound],
  [InvalidParamsError, Refusal.invalidParams],
  [InvalidPromptError, Refusal.invalidParams],
  [ConfigRefusedError, Refusal.invalidParams],
  [FileRefusedError, Refusal.invalidParams],
  [FileNotFoundError, Refusal.invalidParams],
  [ForkRefusedError, Refusal.invalidParams],
  [QueueFullError, Refusal.invalidParams],
  [CommandConflictError, Refusal.commandConflict],
  [WriterRequiredError, Refusal.writerRequired],
  [UnavailableError, Refusal.unavailable],
  [RuntimeClosedError, Refusal.unavailable],
  [ModelBusyError, Refusal.modelBusy],
];

/** What the client is told about an error, or nothing if it is a fault of the server's. */
export function refusalFor(error: unknown): RpcError | undefined {
  if (OURS.has(error) || error instanceof UnsupportedVersionError) return error as RpcError;
  return BY_CAUSE.find(([cause]) => error instanceof cause)?.[1];
}

/** ACP has a "not found" name the session of its request. In the profile it has no `data`. */
export function withSessionId(error: RpcError, params: unknown): RpcError {
  const sessionId = isRecord(params) ? params.sessionId : undefined;
  if (error !== Refusal.notFound || typeof sessionId !== "string") return error;
  return new RpcError(error.code, error.message, { sessionId });
}

const TRIES = 4;

/** Gives an unavailable store four tries. A command keeps its id, so it lands at most once. */
export async function retryUnavailable<T>(attempt: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof UnavailableError) || failures + 1 === TRIES) throw error;
      await sleep(retryDelay(failures));
    }
  }
}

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
