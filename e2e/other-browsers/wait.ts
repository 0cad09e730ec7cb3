import { expect } from "@playwright/test";

/** What `attempt` gives once it no longer throws. */
export async function eventually<Result>(
  attempt: () => Promise<Result>,
  timeout = 20_000,
): Promise<Result> {
  let result: Result;
  await expect(async () => void (result = await attempt())).toPass({ timeout, intervals: [100] });
  return result!;
}
