import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { ToolContent, ToolOutcome } from "#protocol";
import type { Turn } from "../../runtime/index.js";
import type { TurnUsage, UsageMetadata } from "./usage.js";

/** Where and when something happened. */
export interface Origin {
  /** The id of the root session, or of a task's child session. */
  roomId: string;
  /** In a room, the member that the agent is. */
  seat?: string;
  turnId: string;
}

export interface CallFacts extends Origin {
  /** The agent's own id for the call. */
  callId: string;
  title: string;
  /** Only some agents name their tools. */
  name?: string;
  kind?: string;
  input?: unknown;
}

export interface ToolCallReport extends CallFacts {
  outcome: ToolOutcome;
  result?: unknown;
  content: ToolContent[];
  /** Why its permission request was refused. */
  refusal?: string;
  /** What the policy's handler threw. */
  errorDetail?: string;
  /** The agent was refused, and ran the call all the same. */
  refusedButRan?: true;
}

export interface TurnReport extends Origin {
  /** The segments, with a blank line between them. */
  text: string;
  /** What the agent said, cut at each tool call. */
  segments: string[];
  toolCalls: number;
  /** From the prompt to its answer. */
  latencyMs: number;
  /** As the agent gave it. */
  stopReason: string;
  protocolVersion: number;
  /** The fingerprint of the instruction that the turn followed. */
  instruction?: string;
  usage: TurnUsage;
  usageMetadata: UsageMetadata;
}

export interface UpdateReport extends Omit<Origin, "turnId"> {
  update: SessionUpdate;
  /** For a `usage_update`. */
  usageMetadata?: UsageMetadata;
}

/** Nothing waits for these, and one that throws is only logged. */
export interface HostCallbacks {
  /** The agent has answered a prompt. A turn that ends in an error is not reported. */
  onTurn?: (report: TurnReport) => unknown;
  /** A tool call has ended, however it did. */
  onToolCall?: (report: ToolCallReport) => unknown;
  /** Each update as the agent sent it, also between turns. Replayed history is left out. */
  onUpdate?: (report: UpdateReport) => unknown;
}

export function originOf({ session, seat, id }: Turn): Origin {
  return { roomId: session.id, seat, turnId: id };
}

/** The host gets a copy, so that nothing it does can change what is stored or approved. */
export function tellHost<Report>(
  { logger }: Pick<Turn, "logger">,
  callback: ((report: Report) => unknown) | undefined,
  report: Report,
): void {
  if (!callback) return;
  (async () => callback(structuredClone(report)))().catch((error: unknown) =>
    logger.error("A callback of an external agent failed:", error),
  );
}
