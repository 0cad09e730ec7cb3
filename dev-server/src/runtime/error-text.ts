import { messageOf, type Logger } from "../support/logger.js";
import { clip, MAX_ERROR_CHARACTERS } from "./limits.js";

export type DescribeError = (error: unknown) => string;

/** What users are told of an agent's error. If `describe` fails, they are told nothing of it. */
export function errorText(
  error: unknown,
  describe: DescribeError | undefined,
  logger: Logger,
): string {
  try {
    const text: unknown = (describe ?? messageOf)(error);
    if (typeof text !== "string") throw new TypeError("describeError must return a string");
    return clip(text, MAX_ERROR_CHARACTERS);
  } catch (failure) {
    logger.error("describeError failed:", failure);
    return "The agent failed";
  }
}
