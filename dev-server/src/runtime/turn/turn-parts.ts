import type { LoggedEvent } from "../../journal/events.js";
import type { Turn } from "../agent.js";
import type { StartedTurn } from "../workers/next-turn.js";
import type { Recorder } from "./recorder.js";
import type { Samples } from "./samples.js";
import type { TurnWaits } from "./turn-waits.js";

/** What the methods of one running turn share. */
export interface TurnParts {
  started: StartedTurn;
  signal: AbortSignal;
  recorder: Recorder;
  samples: Samples;
  waits: TurnWaits;
  emit: Turn["emit"];
  newId: () => string;
  /** Logs what a tool threw, and returns what users are told of it. */
  reportToolError: (error: unknown, callId: string) => string;
  /** The stored events of one of this turn's calls or asks, by its topic in the outline. */
  read: (topic: string) => AsyncIterable<LoggedEvent>;
  /** A child's journal, without its chunks. */
  readChild: (childId: string) => AsyncIterable<LoggedEvent>;
}
