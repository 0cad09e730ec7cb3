import type { ErrorDetail, ProfileErrorCode } from "#protocol";
import { isRecord, RpcCode, RpcError } from "#rpc";

/** Why a call failed. docs/reference/page.md gives the cause of each. */
export type TantraAcpErrorCode =
  | ProfileErrorCode
  | "not_found"
  | "invalid_params"
  | "internal"
  | "uncertain"
  | "closed"
  | "too_large"
  | "profile_unsupported"
  | "handler_failed"
  | "not_loaded"
  | "unauthorized"
  | "dial_failed";

interface Details {
  rpcCode?: number;
  reason?: string;
  retryable?: boolean;
  sessionId?: string;
  commandId?: string;
  cause?: unknown;
}

const FINAL_CODES: TantraAcpErrorCode[] = [
  "too_large",
  "invalid_params",
  "command_conflict",
  "not_found",
];

/** What every call of the client rejects with, and what `onError` gets. */
export class TantraAcpError extends Error {
  override readonly name = "TantraAcpError";
  /** The JSON-RPC error code, when the server refused. */
  declare readonly rpcCode?: number;
  /** The cause in words, from a server with the extensions. `message` is fixed by the profile. */
  declare readonly reason?: string;
  /** Whether the same call could succeed later. */
  readonly retryable: boolean;
  declare readonly sessionId?: string;
  declare readonly commandId?: string;

  constructor(
    readonly code: TantraAcpErrorCode,
    message: string,
    details?: Details,
  ) {
    super(message);
    Object.assign(this, details);
    this.retryable = details?.retryable ?? !FINAL_CODES.includes(code);
  }
}

const PROFILE_CODES: ProfileErrorCode[] = [
  "writer_required",
  "command_conflict",
  "unavailable",
  "model_busy",
];

/** What the extensions add to a refusal. */
export function detailOf(refusal: unknown): Partial<ErrorDetail> {
  const detail =
    refusal instanceof RpcError && isRecord(refusal.data) && refusal.data["tantra-acp"];
  return isRecord(detail) ? detail : {};
}

export function serverError(refusal: RpcError, details: Details): TantraAcpError {
  const { code, message, data } = refusal;
  const named = isRecord(data) && isRecord(data.tantra) && data.tantra.code;
  const { reason, retry } = detailOf(refusal);
  const general =
    code === RpcCode.notFound
      ? "not_found"
      : code === RpcCode.invalidParams
        ? "invalid_params"
        : "internal";
  return new TantraAcpError(PROFILE_CODES.find((known) => known === named) ?? general, message, {
    ...details,
    rpcCode: code,
    cause: refusal,
    ...(typeof retry === "boolean" && { retryable: retry }),
    ...(typeof reason === "string" && { reason }),
  });
}

export function handlerFailed(handler: string, cause: unknown, sessionId?: string): TantraAcpError {
  return new TantraAcpError("handler_failed", `${handler} threw: ${String(cause)}`, {
    sessionId,
    cause,
  });
}

export function malformedFrame(fault: string): TantraAcpError {
  return new TantraAcpError("internal", `Skipped a malformed frame: ${fault}`);
}

export function notConnected(): TantraAcpError {
  return new TantraAcpError("closed", "Not connected");
}

export function notOpen(sessionId: string): TantraAcpError {
  return new TantraAcpError("closed", "The session is not open", { sessionId });
}

export function hasCode(error: unknown, code: TantraAcpErrorCode): error is TantraAcpError {
  return error instanceof TantraAcpError && error.code === code;
}
