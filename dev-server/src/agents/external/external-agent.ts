import { setImmediate } from "node:timers/promises";
import { v4 } from "uuid";
import type { ConfigOption } from "#protocol";
import { FileRefusedError, type Agent, type AgentSession } from "../../runtime/index.js";
import { messageOf, type Logger } from "../../support/logger.js";
import { isFromSubagent, SUBAGENT } from "../shared/utterances.js";
import { AgentConnection } from "./connection/agent-connection.js";
import { checkedOptions, type ExternalAgentOptions } from "./options.js";
import { takesSteering } from "./session/exchange.js";
import { newSession } from "./session/opening.js";
import { RoomSession } from "./session/room-session.js";
import { subagentMirror } from "./session/subagents.js";
import { applyValues, valuesWantedBy } from "./session/wanted-options.js";
import { acceptedBy, ExternalTurn } from "./turns.js";

export interface ExternalAgent extends Agent {
  /** @internal Has a development server require a token. */
  readonly runsCommands: true;
  /** The turns that it is running. After replacing an agent, wait for 0 and then close it. */
  readonly activeTurns: number;
  /** Cancels its turns, closes its sessions and ends its process. A later turn starts it again. */
  close(): Promise<void>;
}

/**
 * An agent that speaks ACP v1, such as Claude Code or Codex. It is started by the first prompt,
 * and again after it dies. Each room gets one of its sessions.
 *
 * @example
 * export default externalAgent({
 *   command: ["npx", "@agentclientprotocol/claude-agent-acp"],
 *   cwd: process.cwd(),
 *   permissions: "ask",
 * });
 */
export function externalAgent(given: ExternalAgentOptions): ExternalAgent {
  const options = checkedOptions(given);
  const { name, role, description, cancelGraceMs } = options;
  const rooms = new Map<string, RoomSession>();
  let connection: AgentConnection | undefined;
  let life = new AbortController();
  let activeTurns = 0;
  let configOptions: ConfigOption[] | undefined;
  let accepts = options.accepts;
  let steerable = false;

  async function connect(logger: Logger, closed: AbortSignal): Promise<AgentConnection> {
    // Work that was under way at `close` must not start the agent again.
    closed.throwIfAborted();
    const current = connection?.usable
      ? connection
      : (connection = new AgentConnection(options, logger, connection));
    await current.ready;
    accepts = options.accepts ?? acceptedBy(current.hello);
    steerable = takesSteering(current.hello);
    return current;
  }

  async function learnAccepts(logger: Logger): Promise<readonly string[]> {
    const { hello } = await connect(logger, life.signal).catch((cause: unknown) => {
      throw new FileRefusedError(messageOf(cause), { cause });
    });
    return acceptedBy(hello);
  }

  function roomOf(host: AgentSession): RoomSession {
    const { signal } = life;
    const room =
      rooms.get(keyOf(host)) ?? new RoomSession(options, (logger) => connect(logger, signal));
    rooms.set(keyOf(host), room);
    return room;
  }

  return {
    runsCommands: true,
    identity: { name, role, description },
    cancelGraceMs,
    get accepts() {
      return accepts ?? learnAccepts;
    },
    get steerable() {
      return steerable;
    },
    get activeTurns() {
      return activeTurns;
    },

    get configOptions() {
      return configOptions;
    },
    subagents: { [SUBAGENT]: subagentMirror },

    // An agent tells its options only for a session, so one is opened just to read them.
    async prepare(logger) {
      const started = await connect(logger, life.signal);
      const session = await newSession(started, { logger, session: { id: v4() } }, options, "turn");
      try {
        await applyValues(session.settings, options, valuesWantedBy(options, undefined), () => {});
        configOptions = session.settings.options;
      } finally {
        await session.close();
      }
    },

    async run(turn) {
      if (isFromSubagent(turn.input)) return undefined;
      const room = roomOf(turn);
      const external = new ExternalTurn(turn, room, options, life.signal);
      activeTurns++;
      return room.inTurn(() => external.run()).finally(() => activeTurns--);
    },

    configure: (host, configId, value) => roomOf(host).configure(host, configId, value),

    async closeSession(host) {
      const room = roomOf(host);
      await room.inTurn(() => room.forget(host));
      if (room.idle && rooms.get(keyOf(host)) === room) rooms.delete(keyOf(host));
    },

    async close() {
      const [open, last] = [[...rooms.values()], connection];
      life.abort();
      life = new AbortController();
      rooms.clear();
      // Lets each running prompt send its cancel first.
      await setImmediate();
      await Promise.all(open.map((room) => room.suspend()));
      await last?.close();
    },
  };
}

/** One agent can have several seats in a room. */
function keyOf({ session, seat = "" }: AgentSession): string {
  return `${session.id}/${seat}`;
}
