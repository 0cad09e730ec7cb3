import { runInNewContext } from "node:vm";
import type { FormValues } from "#protocol";

/** An agent's pattern can take exponential time, so it gets this long and no more. */
const MATCH_MS = 100;

const FIRST_MISMATCH = 'checks.find(({ pattern, text }) => !new RegExp(pattern, "u").test(text))';

export interface Mismatch {
  name: string;
  pattern: string;
}

/** The first text that does not match its field's pattern. One that cannot be checked is the agent's to check. */
export function mismatchIn(
  fields: Record<string, { pattern?: string }>,
  values: FormValues,
): Mismatch | undefined {
  const checks = Object.entries(values).flatMap(([name, text]) => {
    const pattern = fields[name]?.pattern;
    return pattern !== undefined && typeof text === "string" ? { name, pattern, text } : [];
  });
  if (checks.length === 0) return undefined;
  try {
    return runInNewContext(FIRST_MISMATCH, { checks }, { timeout: MATCH_MS });
  } catch {
    return undefined;
  }
}
