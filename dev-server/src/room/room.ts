import type { ConfigOption } from "#protocol";
import { MEMBER_ID } from "../agents/shared/addressing.js";
import { UNNAMED } from "../agents/shared/briefing.js";
import { PublicError, type Agent } from "../runtime/index.js";
import { acceptedByAny } from "./attachments.js";
import { runRoom } from "./routing.js";
import { Seat } from "./seat.js";
import { asTask, TASK } from "./task.js";

export interface RoomOptions {
  /** The agents, by the id that addresses them: lowercase letters, digits, `-` and `_`. */
  members: Record<string, Agent>;
  /** Lets every member answer what is addressed to nobody, an agent's words included. */
  discussion?: boolean;
  /** How many replies may follow from each other after one input. By default 5. */
  maxChainDepth?: number;
}

/**
 * Makes one agent of several, which share a session and its queue. `@name` picks who answers.
 *
 * @example
 * export default room({ members: { coder, reviewer } });
 */
export function room({ members, discussion = false, maxChainDepth = 5 }: RoomOptions): Agent {
  const seats = Object.entries(members).map(([id, agent]) => seatFor(id, agent));
  if (seats.length === 0) throw new TypeError("A room needs at least one member");
  if (!Number.isInteger(maxChainDepth) || maxChainDepth < 1) {
    throw new TypeError("maxChainDepth must be a whole number, 1 or more");
  }

  return {
    members: seats.map(({ member }) => member),
    subagents: Object.fromEntries(
      seats.flatMap((seat) => [
        [seat.id, asTask(seat.agent)],
        ...Object.entries(seat.qualifyKeys(seat.agent.subagents)),
      ]),
    ),
    get configOptions() {
      return seats.flatMap((seat) => [
        ...(discussion ? [listenOnlyOption(seat)] : []),
        ...seat.qualifyOptions(seat.agent.configOptions ?? []),
      ]);
    },
    commands: [TASK],
    get steerable() {
      return seats.some(({ agent }) => agent.steerable);
    },
    get accepts() {
      return acceptedByAny(Object.values(members));
    },
    readsText: seats.some(({ agent }) => agent.readsText) || undefined,
    cancelGraceMs: Math.max(...seats.map(({ agent }) => agent.cancelGraceMs ?? 0)),

    run: (turn) => runRoom(turn, seats, { discussion, maxChainDepth }),

    async prepare(logger) {
      const all = [...new Set(Object.values(members))].map(async (agent) =>
        agent.prepare?.(logger),
      );
      // One that cannot start must not cost the slower ones their pickers.
      await Promise.allSettled(all);
      await Promise.all(all);
    },
    async configure(session, configId, value) {
      for (const seat of seats) {
        const own = seat.own(configId);
        if (own !== undefined && seat.agent.configure)
          return seat.agent.configure(seat.session(session), own, value);
        if (own !== undefined || configId === seat.listenOnlyId)
          return session.patch({ config: { [configId]: value } });
      }
      throw new PublicError(`No member of this room has the option ${configId}`);
    },
    async closeSession(session) {
      await Promise.all(
        seats.map(async (seat) => seat.agent.closeSession?.(seat.session(session))),
      );
    },
    async close() {
      await Promise.all([...new Set(Object.values(members))].map(async (agent) => agent.close?.()));
    },
  };
}

function seatFor(id: string, agent: Agent): Seat {
  if (!MEMBER_ID.test(id) || id === UNNAMED) {
    throw new TypeError(
      `"${id}" cannot name a member: use lowercase letters, digits, - and _, and not "${UNNAMED}"`,
    );
  }
  if (typeof agent?.run !== "function") throw new TypeError(`Member ${id} is not an agent`);
  return new Seat(id, agent);
}

function listenOnlyOption({ listenOnlyId, member }: Seat): ConfigOption {
  return {
    configId: listenOnlyId,
    name: `${member.name}: listen only`,
    type: "boolean",
    currentValue: false,
  };
}
