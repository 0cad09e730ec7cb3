import type pg from "pg";
import { z } from "zod";
import { retryDelay } from "../../support/timing.js";
import type { CommitHint } from "../store.js";
import { connectionOptions, type Driver } from "./database.js";

const CHANNEL = "tantra_acp";

/** A payload holds under 8,000 bytes. The sweep finds the sessions that are left out. */
const MAX_QUEUED = 150;

const Payload = z.object({
  from: z.string(),
  rootId: z.string(),
  queued: z.array(z.string()),
  listed: z.literal(true).optional(),
  reported: z.literal(true).optional(),
});

/**
 * Carries hints between workers, on one connection that listens and notifies. They are sent after
 * their commit and not within it, where NOTIFY would make all of the server's commits take turns.
 */
export class Hints {
  readonly #id = crypto.randomUUID();
  readonly #driver: Driver;
  readonly #url: string;
  readonly #listeners = new Set<(hint: CommitHint) => void>();
  /** The hints of one tree merge while they wait. */
  readonly #unsent = new Map<string, CommitHint>();
  #client: pg.Client | undefined;
  #listening = false;
  #sending: Promise<void> | undefined;
  #redial: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  #closed = false;

  constructor(driver: Driver, url: string) {
    this.#driver = driver;
    this.#url = url;
  }

  /** Never rejects: it keeps trying in the background. */
  async listen(): Promise<void> {
    try {
      const client = (this.#client = new this.#driver.Client(connectionOptions(this.#url)));
      client.on("error", () => this.#drop(client));
      client.on("notification", ({ payload = "" }) => this.#receive(payload));
      await client.connect();
      await client.query(`LISTEN ${CHANNEL}`);
      this.#listening = this.#client === client;
      this.#failures = 0;
      this.#flush();
    } catch {
      if (!this.#redial) this.#drop(this.#client);
    }
  }

  watch(listener: (hint: CommitHint) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Tells this process at once, and the others soon. */
  publish(hint: CommitHint): void {
    const { streamed: _streamed, ...sent } = hint;
    const earlier = this.#unsent.get(hint.rootId);
    const queued = [...new Set([...(earlier?.queued ?? []), ...hint.queued])].slice(0, MAX_QUEUED);
    this.#unsent.set(hint.rootId, { ...earlier, ...sent, queued });
    this.#deliver(hint);
    this.#flush();
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#redial);
    while (this.#sending) await this.#sending;
    this.#listening = false;
    await this.#client?.end();
  }

  #flush(): void {
    const client = this.#client;
    if (!client || !this.#listening || this.#sending || this.#unsent.size === 0) return;
    const payloads = [...this.#unsent.values()].map((hint) =>
      JSON.stringify({ from: this.#id, ...hint }),
    );
    this.#unsent.clear();
    this.#sending = client
      .query("SELECT pg_notify($1, unnest($2::text[]))", [CHANNEL, payloads])
      .catch(() => this.#drop(client))
      .then(() => {
        this.#sending = undefined;
        this.#flush();
      });
  }

  #receive(payload: string): void {
    const parsed = parse(payload);
    if (!parsed) return;
    const { from, ...hint } = parsed;
    if (from !== this.#id) this.#deliver(hint);
  }

  #deliver(hint: CommitHint): void {
    for (const listener of this.#listeners) listener(hint);
  }

  #drop(client: pg.Client | undefined): void {
    if (this.#client !== client) return;
    this.#client = undefined;
    this.#listening = false;
    void client?.end();
    if (this.#closed) return;
    this.#redial = setTimeout(() => {
      this.#redial = undefined;
      void this.listen();
    }, retryDelay(this.#failures++));
  }
}

/** Anyone who can connect to the database can send anything on the channel. */
function parse(payload: string): z.infer<typeof Payload> | undefined {
  try {
    return Payload.parse(JSON.parse(payload));
  } catch {
    return undefined;
  }
}
