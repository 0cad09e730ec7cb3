import { z } from "zod";
import type { Told } from "../../shared/briefing.js";
import type { HeaderPatch, SessionHeader } from "../../../runtime/index.js";

const VERSION = 1;

/** What the header keeps of the agent's own session, for after a restart. */
export interface Memory {
  /** The name that the agent gave. Another agent has no use for its session, or its options. */
  agent?: string;
  sessionId?: string;
  /** Absent until the session has had a prompt. */
  told?: Told;
  /** The agent can delete it. Knowing that spares starting one that cannot. */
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
export function recall({ memory }: SessionHeader): Memory {
  return Stored.safeParse(memory.external).data ?? {};
}

export function remember(memory: Memory): HeaderPatch {
  return { memory: { external: { ...memory, version: VERSION } } };
}

/** Forgets the session, and the values that the room has chosen. */
export function forgetAll({ config }: SessionHeader): HeaderPatch {
  const cleared = Object.fromEntries(Object.keys(config).map((id) => [id, undefined]));
  return { memory: { external: undefined }, config: cleared, configOptions: [] };
}
