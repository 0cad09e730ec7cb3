import type { Store } from "../journal/store.js";
import type { Logger } from "../support/logger.js";
import type { Agent, Pacing } from "./agent.js";
import type { DescribeError } from "./error-text.js";
import type { FileOptions } from "./files.js";

export interface RuntimeOptions {
  /** The agents that a root session can have. A session remembers its agent by this name. */
  agents: Record<string, Agent>;
  /** Where sessions are kept. Closing it is up to whoever opened it. */
  store: Store;
  /** How far below a root children may be spawned. By default 3. */
  maxDepth?: number;
  /** How long a silent worker keeps its trees in a coordinated store. By default 15 s. */
  leaseMs?: number;
  /** How long a tab that runs a tool may be out of touch before the outcome is unknown. By default 4 s. */
  clientToolGraceMs?: number;
  /** The limits of uploads. */
  files?: FileOptions;
  pacing?: Partial<Pacing>;
  logger?: Logger;
  /**
   * Words what an agent or a tool threw, for the page and recordings. Where it returns nothing,
   * users get a fixed sentence. It is not asked about a `PublicError`. The logger gets the error itself.
   */
  describeError?: DescribeError;
  /** Makes the UUIDs of root sessions. All other ids are derived. */
  newId?: () => string;
  now?: () => Date;
}

export interface CloseOptions {
  /** How long running tools get to finish. By default 25 s. One that is cut off has the outcome `unknown`. */
  drainMs?: number;
}

export interface RootOptions {
  /** A lowercase UUID. If it has ever been a session's, `create` throws `SessionExistsError`. */
  id?: string;
  agent: string;
  metadata?: Record<string, string>;
  /** What came from a browser, and so is not to be trusted. */
  clientMetadata?: Record<string, string>;
  model?: string;
  title?: string;
}
