import { UnavailableError } from "../../journal/store.js";
import type { Logger } from "../../support/logger.js";
import { LeaseLostError } from "../errors.js";

const REMINDER_MS = 60_000;

/** Logs why the store is unavailable: once a minute, however many requests and retries fail. */
export class OutageLog {
  readonly #logger: Logger;
  #loggedAt = -Infinity;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** Settles as a call to the store does. */
  async watch<T>(call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      if (error instanceof UnavailableError) this.note(error);
      throw error;
    }
  }

  note(error: UnavailableError): void {
    if (error instanceof LeaseLostError || performance.now() - this.#loggedAt < REMINDER_MS) return;
    this.#loggedAt = performance.now();
    this.#logger.warn(`The store is out of reach: ${error.message}`);
  }
}
