import { emptyFeed, type Feed } from "./feed.js";
import type { Notice } from "./types.js";

export type Timer = ReturnType<typeof setTimeout>;

/** The working state of one session. The parts of the store mutate it; apps see snapshots. */
export interface Slot {
  readonly id: string;
  feed: Feed;
  notices: readonly Notice[];

  /** Whether the client has the session open. It stays `open` through a reconnect. */
  link: "closed" | "opening" | "refused" | "open" | "missing";
  /** The feed has been complete, so it is worth showing while it is not live. */
  synced: boolean;
  /** Counts its resumes. No replay tells what the queue held between two of them. */
  resumes: number;
  /** How many of them have been followed by their snapshot of the queue. */
  snapshots: number;
  retainers: number;
  /** Runs while nothing needs the session. */
  grace?: Timer;

  /** A user acted, which entitles this tab to take the writer, once. */
  wantsWriter: boolean;
  claiming: boolean;
  /** The server refused a prompt for want of the writer, and the client has yet to hear why. */
  fenced: boolean;
  /** What the extensions say of the writer. `unknown` lasts from a resume to its snapshot. */
  vacancy: "unknown" | "maybe" | "taken";
  /** Calls that wait for the writer, and for their turn. One that is cut off is made again. */
  tasks: (() => Promise<unknown>)[];
  /** The command ids of discarded prompts, which the server may have had all the same. */
  discarded: Set<string>;
  /** A Stop that has arrived, and may yet be refused: the counts when it was sent. */
  doubtfulStop?: { turn: number; resumes: number };
  /** The prompt or the task that is in the client's hands. */
  inFlight?: object;
}

export function newSlot(id: string): Slot {
  return {
    id,
    feed: emptyFeed(),
    notices: [],
    link: "closed",
    synced: false,
    resumes: 0,
    snapshots: 0,
    retainers: 0,
    wantsWriter: false,
    claiming: false,
    fenced: false,
    vacancy: "unknown",
    tasks: [],
    discarded: new Set(),
  };
}
