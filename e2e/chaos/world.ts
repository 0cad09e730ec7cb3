import type { WebSocketLike } from "#protocol";
import type { AcpStoreOptions } from "tantra-acp/react";
import type { Runtime } from "tantra-acp/server";
import type { Store } from "../../dev-server/src/journal/store.js";

export const RESTORE = "the store is backed up, and will be restored";

/** How long things take in a world, in ms. */
export interface Pace {
  timing?: AcpStoreOptions["timing"];
  /** To choose from between two steps. */
  pauses: number[];
  /** To choose from for how long a tab is offline. Only a simulated world can afford long ones. */
  outages?: number[];
  /** Until the server drops a socket that has gone silent. */
  reapMs: number;
  /** Long enough for any timer of a store to fire. */
  quietMs: number;
  /** Between two looks at whether things have come to rest. */
  pollMs: number;
  /** How many looks it takes before something counts as stuck. */
  looks: number;
}

/** The server side of a schedule: simulated, or real processes. */
export interface World {
  readonly extensions: boolean;
  readonly pace: Pace;
  /** Where the checks read the truth. */
  readonly journal: Pick<Store, "listRoots" | "readTree" | "readEvents">;
  /** What can go wrong on this side, by name. */
  readonly faults: Record<string, () => unknown>;
  /** In a world with users, the socket is refused unless it names one. */
  dial(user?: string): WebSocketLike;
  /** Closes a user's sockets, as an app does at their sign-out. */
  disconnect?(user: string): void;
  /** That of any server, as an app's backend has it. */
  runtime?(): Promise<Runtime>;
  /** The id of a root's turn, for each time that the agent was run on it from the start. */
  runs(): string[];
  /** A name for a root's tool call, for each time that it was run. */
  effects(): string[];
  /** Ends the faults. */
  heal(): Promise<void>;
}
