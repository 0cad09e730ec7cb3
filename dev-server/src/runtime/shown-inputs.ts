import { EVENT_VERSION, type Input, type LoggedEvent } from "../journal/events.js";
import type { SessionHeader } from "../journal/header.js";
import type { Logger } from "../support/logger.js";
import { clip } from "./limits.js";

/** More than any title takes. */
const MAX_SHOWN_CHARACTERS = 200;

/** The text that one server's clients see of an input. It is empty if they see none. */
export type ShowInput = (turnStarted: LoggedEvent) => Promise<string>;

/**
 * Works out `input.shown`, which titles are made of. It is stored with the input, because the
 * worker that runs the turn may have no server to ask.
 */
export class ShownInputs {
  readonly #servers: { agent: string; show: ShowInput }[] = [];
  readonly #readRoot: (rootId: string) => Promise<SessionHeader>;
  readonly #logger: Logger;

  constructor(readRoot: (rootId: string) => Promise<SessionHeader>, logger: Logger) {
    this.#readRoot = readRoot;
    this.#logger = logger;
  }

  /** For a server that shows an agent's inputs otherwise than they are stored. */
  register(agent: string, show: ShowInput): void {
    this.#servers.push({ agent, show });
  }

  /** Undefined if clients see the input as it is. Empty if servers disagree, or one fails. */
  async of(rootId: string, input: Input): Promise<string | undefined> {
    if (this.#servers.length === 0) return undefined;
    const root = await this.#readRoot(rootId);
    const servers = this.#servers.filter(({ agent }) => agent === root.agent);
    const event = { type: "turn_started", turnId: "", agent: root.agent, input } as const;
    // No stored event has seq 0, so a `view` that caches by seq cannot mistake this for one.
    const logged = { sessionId: rootId, seq: 0, version: EVENT_VERSION, event };
    try {
      const [text, ...others] = await Promise.all(servers.map(({ show }) => show(logged)));
      if (text === undefined) return undefined;
      return others.every((other) => other === text) ? clip(text, MAX_SHOWN_CHARACTERS) : "";
    } catch (error) {
      this.#logger.warn(`A prompt of session ${rootId} cannot be used for its title:`, error);
      return "";
    }
  }
}
