/** Tells an error that is about what a request holds from one about a key, a quota or an outage. */
import { RetryError } from "ai";
import { messageOf } from "../../support/logger.js";

const REFUSING_STATUSES = new Set<unknown>([400, 413, 415, 422]);
/** What the SDK and its providers throw for a message that they cannot even send. */
const UNSENDABLE =
  /^(AI_(Download|UnsupportedFunctionality|InvalidDataContent|InvalidPrompt|MissingToolResults)|UnreadableFile)Error$/;
/** Providers have no code for this, only words. */
const TOO_LONG =
  /context[ _](length|window|size|limit)|(prompt|input) is too long|too many tokens|maximum number of tokens|token limit/i;

function lastOf(error: unknown): unknown {
  return RetryError.isInstance(error) ? error.lastError : error;
}

export function statusOf(error: unknown): unknown {
  return Object(lastOf(error)).statusCode;
}

export function isTooLong(error: unknown): boolean {
  const last = lastOf(error);
  const words = last instanceof Error ? messageOf(last) : (JSON.stringify(last) ?? "");
  return statusOf(error) !== 429 && TOO_LONG.test(words);
}

export function isRefusal(error: unknown): boolean {
  return (
    REFUSING_STATUSES.has(statusOf(error)) ||
    UNSENDABLE.test(Object(lastOf(error)).name) ||
    isTooLong(error)
  );
}
