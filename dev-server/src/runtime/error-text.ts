/** What users are told of an error that an agent, a tool or an endpoint threw. */
import { messageOf, type Logger } from "../support/logger.js";
import { ExplainedError, PublicError, TurnEndedError } from "./errors.js";
import { clip, MAX_ERROR_CHARACTERS, OversizeError } from "./limits.js";

export type DescribeError = (error: unknown) => string | undefined;

export const AGENT_FAILED = "The agent failed. The server's log has the cause.";
export const TOOL_FAILED = "The tool failed. The server's log has the cause.";

/** Has the page show `text` for an error, in place of the fixed sentence. */
export function explained(error: unknown, text: string): Error {
  const isWorded = error instanceof PublicError || error instanceof ExplainedError;
  if (isWorded || error instanceof TurnEndedError) return error;
  return new ExplainedError(text, { cause: error });
}

/** The error as it was thrown, before it was explained. */
export function originalOf(error: unknown): unknown {
  return error instanceof ExplainedError && "cause" in error ? error.cause : error;
}

/** Never throws. If `describe` does, users get the fixed sentence. */
export function errorText(
  error: unknown,
  fixed: string,
  describe: DescribeError | undefined,
  logger: Logger,
): string {
  try {
    const isWorded = error instanceof ExplainedError || error instanceof OversizeError;
    const text: unknown =
      error instanceof PublicError
        ? messageOf(error)
        : (describe?.(originalOf(error)) ?? (isWorded ? error.message : fixed));
    if (typeof text !== "string") throw new TypeError("describeError must return a string");
    return clip(text, MAX_ERROR_CHARACTERS);
  } catch (failure) {
    logger.error("describeError failed:", failure);
    return fixed;
  }
}
