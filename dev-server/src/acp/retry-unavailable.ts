import { UnavailableError } from "../runtime/index.js";
import { retryDelay, sleep } from "../support/timing.js";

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
