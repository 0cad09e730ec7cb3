import type { ConfigValue } from "../journal/header.js";
import { messageOf, type Logger } from "../support/logger.js";
import type { Agent, AgentSession } from "./agent.js";
import { ConfigRefusedError } from "./errors.js";

/** A Runtime's agents, and the calls that they get outside turns. */
export class Agents {
  readonly #roots: Map<string, Agent>;
  readonly #logger: Logger;

  constructor(roots: Record<string, Agent>, logger: Logger) {
    this.#roots = new Map(Object.entries(roots));
    this.#logger = logger;
  }

  get(name: string): Agent | undefined {
    return this.#roots.get(name);
  }

  set(name: string, agent: Agent): void {
    this.#roots.set(name, agent);
  }

  /** The agent at the end of a path from a root. If there is none, one whose turns fail and say so. */
  resolve(lineage: string[]): Agent {
    const [root = "", ...descendants] = lineage;
    const agent = descendants.reduce((parent, name) => parent?.subagents?.[name], this.get(root));
    return (
      agent ?? {
        run: () => Promise.reject(new Error(`This server has no agent ${lineage.join(" > ")}`)),
      }
    );
  }

  async configure(
    agent: Agent,
    session: AgentSession,
    configId: string,
    value: ConfigValue,
  ): Promise<void> {
    try {
      await agent.configure?.(session, configId, value);
    } catch (cause) {
      this.#logger.warn(`Option ${configId} of session ${session.session.id} was not set:`, cause);
      throw new ConfigRefusedError(messageOf(cause), { cause });
    }
  }

  /** Takes sessions of one tree, parents first. A failure is only logged. */
  async closeSessions(sessions: AgentSession[]): Promise<void> {
    const lineages = new Map<string | null, string[]>();
    const closing = sessions.map(async (handle) => {
      const { id, parentId, agent } = handle.session;
      const lineage = [...(lineages.get(parentId) ?? []), agent];
      lineages.set(id, lineage);
      await this.resolve(lineage).closeSession?.(handle);
    });
    await this.#settle(closing);
  }

  async close(): Promise<void> {
    const all = new Set(this.#roots.values());
    for (const agent of all)
      for (const subagent of Object.values(agent.subagents ?? {})) all.add(subagent);
    await this.#settle([...all].map(async (agent) => agent.close?.()));
  }

  async #settle(closing: Promise<void>[]): Promise<void> {
    for (const outcome of await Promise.allSettled(closing)) {
      if (outcome.status === "rejected")
        this.#logger.warn("An agent failed to close:", outcome.reason);
    }
  }
}
