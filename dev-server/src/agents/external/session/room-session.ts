import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type {
  AgentOutput,
  AgentSession,
  ConfigValue,
  HeaderPatch,
  SessionHeader,
  Turn,
} from "../../../runtime/index.js";
import { KeyedQueue } from "../../../support/keyed-queue.js";
import type { Logger } from "../../../support/logger.js";
import type { Told } from "../../shared/briefing.js";
import type { AgentConnection } from "../connection/agent-connection.js";
import type { Options } from "../options.js";
import { newSession, resumeSession } from "./opening.js";
import type { ExternalSession } from "./session.js";
import type { Values } from "./settings.js";
import { applyValues, valuesWantedBy } from "./wanted-options.js";

const VERSION = 1;

/** What the header keeps of the agent's own session, for after a restart. */
interface Memory {
  /** The name that the agent gave. Another agent has no use for its session, or its options. */
  agent?: string;
  sessionId?: string;
  /** Absent until the session has had a prompt. */
  told?: Told;
  /** The agent can delete the session. Without this, a deleted room does not start the agent to ask. */
  deletable?: true;
}

const Stored = z.object({
  version: z.literal(VERSION),
  agent: z.string().optional(),
  sessionId: z.string().optional(),
  told: z
    .object({
      seq: z.number(),
      labelled: z.boolean(),
      person: z.string().optional(),
      uninstructed: z.literal(true).optional(),
    })
    .optional(),
  deletable: z.literal(true).optional(),
});

/** What cannot be read is as good as forgotten: the agent is caught up in a new session. */
function recall({ memory }: SessionHeader): Memory {
  return Stored.safeParse(memory.external).data ?? {};
}

function remember(memory: Memory): HeaderPatch {
  return { memory: { external: { ...memory, version: VERSION } } };
}

/** Forgets the session, and the values that the room has chosen. */
function forgetAll({ config }: SessionHeader): HeaderPatch {
  const cleared = Object.fromEntries(Object.keys(config).map((id) => [id, undefined]));
  return { memory: { external: undefined }, config: cleared, configOptions: [] };
}

type Connect = (logger: Logger) => Promise<AgentConnection>;

/**
 * The agent's session for one room, through restarts of either side. The room's header
 * decides which session that is, because another worker may have run the room meanwhile.
 */
export class RoomSession {
  readonly #options: Options;
  readonly #connect: Connect;
  readonly #queue = new KeyedQueue();
  #live: ExternalSession | undefined;
  #memory: Memory = {};
  /** A session that the agent died in resuming. Trying again would hold the room up for good. */
  #deadlyId: string | undefined;
  #tasks = 0;

  constructor(options: Options, connect: Connect) {
    this.#options = options;
    this.#connect = connect;
  }

  /** What the open session has been told. */
  get told(): Told | undefined {
    return this.#memory.told;
  }

  /** It holds no session, and nothing waits to open one. */
  get idle(): boolean {
    return !this.#live && this.#tasks === 0;
  }

  /** Runs the room's turns one at a time. Options have a queue of their own, so they can change during a prompt. */
  inTurn<T>(task: () => Promise<T>): Promise<T> {
    return this.#enqueue("turn", task);
  }

  /** The session, opened if need be, with every option as the room wants it. */
  ready(turn: Turn, signal: AbortSignal): Promise<ExternalSession> {
    return this.#settingUp(async () => {
      const header = await turn.flush();
      signal.throwIfAborted();
      const { sessionId, told } = recall(header);
      if (sessionId !== this.#live?.id || told?.seq !== this.told?.seq) await this.#release();
      return this.#setUp(turn, header, {});
    });
  }

  /** A session for one turn, set up as the room's is. */
  async separate(turn: Turn): Promise<ExternalSession> {
    const header = await turn.flush();
    const connection = await this.#connect(turn.logger);
    const session = await newSession(connection, turn, this.#options, "turn");
    const inherited = isSameAgent(header, connection) ? header : undefined;
    const wanted = valuesWantedBy(this.#options, inherited);
    try {
      await applyValues(session.settings, this.#options, wanted, (_id, notice) =>
        session.notices.push(notice),
      );
    } catch (error) {
      await session.close();
      throw error;
    }
    return session;
  }

  configure(host: AgentSession, configId: string, value: ConfigValue): Promise<void> {
    return this.#settingUp(async () => {
      const config = { [configId]: value };
      let session = this.#live;
      if (session?.usable) {
        const wanted = { required: config, chosen: host.session.config };
        await applyValues(session.settings, this.#options, wanted, () => {});
      } else session = await this.#setUp(host, host.session, config);
      await host.patch({ config, configOptions: session.settings.options });
    });
  }

  /**
   * Keeps a running turn's session to the rules of `applyValues`. `picked` are the options that
   * have changed in the header. `agreed` is a mode that a person has let the agent move to.
   */
  realign(turn: Turn, session: ExternalSession, picked: string[], agreed: Values): Promise<void> {
    return this.#settingUp(async () => {
      // Read only now, because a pick that was ahead in the queue has changed it.
      const { config } = await turn.flush();
      const shown = Object.fromEntries(
        Object.entries(config).filter(([id]) => picked.includes(id)),
      );
      const chosen = { ...config, ...agreed };
      const before = session.settings.options;
      const dropped: Record<string, undefined> = {};
      try {
        await applyValues(session.settings, this.#options, { shown, chosen }, (id, notice) => {
          dropped[id] = undefined;
          void turn.emitLate(notice);
        });
      } finally {
        const changes = { ...agreed, ...dropped };
        const { options } = session.settings;
        const hasNews = Object.keys(changes).length > 0 || !isDeepStrictEqual(options, before);
        if (hasNews && session === this.#live)
          await turn.patch({ config: changes, configOptions: options });
      }
    });
  }

  async noteTold(host: AgentSession, told: Told): Promise<void> {
    this.#memory = { ...this.#memory, told };
    await host.patch(remember(this.#memory));
  }

  /** The next session starts blank, with the room's options. */
  discard(host: AgentSession): Promise<void> {
    return this.#settingUp(async () => {
      this.#memory = { agent: this.#memory.agent };
      await Promise.all([this.#release(), host.patch(remember(this.#memory))]);
    });
  }

  /** The next session starts blank, with `sessionConfig` alone. If the room is deleted, so is the agent's session. */
  forget(host: AgentSession): Promise<void> {
    return this.#settingUp(async () => {
      const { sessionId, deletable } = this.#memory.sessionId ? this.#memory : recall(host.session);
      this.#memory = {};
      await Promise.all([this.#release(), host.patch(forgetAll(host.session))]);
      if (!host.deleted || !deletable || sessionId === undefined) return;
      const connection = await this.#connect(host.logger);
      if (isSameAgent(host.session, connection))
        await connection.request("session/delete", { sessionId });
    });
  }

  /** Closes the session and keeps its id, to resume it later. */
  suspend(): Promise<void> {
    return this.#release();
  }

  #settingUp<T>(task: () => Promise<T>): Promise<T> {
    return this.#enqueue("setup", task);
  }

  #enqueue<T>(queue: "turn" | "setup", task: () => Promise<T>): Promise<T> {
    this.#tasks++;
    return this.#queue.run(queue, task).finally(() => this.#tasks--);
  }

  /** Fails closed: a session in the wrong mode would not ask before it acts. */
  async #setUp(
    host: AgentSession,
    header: SessionHeader,
    required: Values,
  ): Promise<ExternalSession> {
    const connection = await this.#connect(host.logger);
    const inherits = isSameAgent(header, connection);
    if (!inherits) await host.patch(forgetAll(header));
    const session = this.#live?.usable
      ? this.#live
      : await this.#open(connection, host, inherits ? recall(header) : {});
    const dropped: Record<string, undefined> = {};
    const drop = (configId: string, notice: AgentOutput): void => {
      dropped[configId] = undefined;
      session.notices.push(notice);
    };
    try {
      const wanted = valuesWantedBy(this.#options, inherits ? header : undefined);
      await applyValues(session.settings, this.#options, { ...wanted, required }, drop);
    } catch (error) {
      await this.#release();
      throw error;
    } finally {
      // Also after a refusal, so that the page can offer a value that the agent does take.
      await host.patch({
        ...remember(this.#memory),
        config: dropped,
        configOptions: session.settings.options,
      });
    }
    return session;
  }

  async #open(
    connection: AgentConnection,
    host: AgentSession,
    known: Memory,
  ): Promise<ExternalSession> {
    const { sessionId, told } = known;
    let resumed: ExternalSession | undefined;
    if (told && sessionId !== undefined && sessionId !== this.#deadlyId) {
      try {
        resumed = await resumeSession(connection, host, this.#options, sessionId);
      } catch (error) {
        if (!connection.signedOut) this.#deadlyId = sessionId;
        throw error;
      }
    }
    const session = resumed ?? (await newSession(connection, host, this.#options, "room"));
    this.#memory = {
      agent: nameOf(connection),
      sessionId: session.id,
      told: resumed && told,
      deletable: session.deletable || undefined,
    };
    return (this.#live = session);
  }

  async #release(): Promise<void> {
    const session = this.#live;
    this.#live = undefined;
    await session?.close();
  }
}

function nameOf({ hello }: AgentConnection): string | undefined {
  return hello?.agentInfo?.name;
}

function isSameAgent(header: SessionHeader, connection: AgentConnection): boolean {
  const { agent } = recall(header);
  return agent === undefined || agent === nameOf(connection);
}
