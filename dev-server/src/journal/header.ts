import type { ConfigOption, Usage } from "#protocol";
import type { JournalEvent, TurnEnding } from "./events.js";

export type SessionStatus = "idle" | "queued" | "running" | "awaiting_input";

export type ConfigValue = string | boolean;

/** What is true of a session now. It is stored with each commit, so nobody has to fold a journal. */
export interface SessionHeader {
  id: string;
  rootId: string;
  parentId: string | null;
  depth: number;
  agent: string;
  name: string | null;
  title: string | null;
  model: string | null;
  metadata: Record<string, string>;
  createdAt: string;
  updatedAt: string;
  status: SessionStatus;
  /** A finished child takes no more input. */
  finished: boolean;
  usage: Usage | null;
  /** The options that the agent advertises. */
  configOptions: ConfigOption[];
  /** The values chosen for those options. */
  config: Record<string, ConfigValue>;
  /** What the agent keeps between turns. Never sent to a client. */
  memory: Record<string, unknown>;

  /** The tree's revision when this header last changed. */
  revision: number;
  lastSeq: number;
  /** The event in the parent's journal that created this child. */
  spawnSeq: number | null;
  /** A child of a limited turn: the only members that hear what it tells its parent. */
  visibleTo?: string[];
  /** The last event that changed the state. */
  stateSeq: number | null;
  inbox: { commandId: string; seq: number; length: number }[];
  /** `open` has the first event of each unfinished text and tool call: recovery reads from there. */
  turn: { id: string; seq: number; cancelled: boolean; open: Record<string, number> } | null;
  turnCount: number;
  lastTurn: TurnEnding | null;
  /** `revision` orders the asks of different sessions. */
  pendingAsks: { askId: string; seq: number; revision: number }[];
  unfinishedChildren: number;
}

type Origins = Pick<SessionHeader, "id" | "agent" | "metadata" | "createdAt">;

export function newHeader(origins: Origins & Partial<SessionHeader>): SessionHeader {
  return {
    rootId: origins.id,
    parentId: null,
    depth: 0,
    name: null,
    title: null,
    model: null,
    updatedAt: origins.createdAt,
    status: "idle",
    finished: false,
    usage: null,
    configOptions: [],
    config: {},
    memory: {},
    revision: 0,
    lastSeq: 0,
    spawnSeq: null,
    stateSeq: null,
    inbox: [],
    turn: null,
    turnCount: 0,
    lastTurn: null,
    pendingAsks: [],
    unfinishedChildren: 0,
    ...origins,
  };
}

/** Brings a header up to date with the next event of its journal. */
export function advanceHeader(header: SessionHeader, event: JournalEvent): void {
  const seq = ++header.lastSeq;
  if (header.turn && !event.late) trackOpenWork(header.turn.open, event, seq);
  switch (event.type) {
    case "input_queued":
      header.inbox.push({ commandId: event.commandId, seq, length: event.input.text.length });
      break;
    case "input_withdrawn":
      header.inbox = header.inbox.filter(({ commandId }) => commandId !== event.commandId);
      break;
    case "turn_started":
      header.inbox.shift();
      header.turn = { id: event.turnId, seq, cancelled: false, open: {} };
      header.turnCount++;
      header.stateSeq = seq;
      break;
    case "ask_raised":
      header.pendingAsks.push({ askId: event.askId, seq, revision: header.revision });
      header.stateSeq = seq;
      break;
    case "ask_answered":
    case "ask_withdrawn":
      header.pendingAsks = header.pendingAsks.filter(({ askId }) => askId !== event.askId);
      header.stateSeq = seq;
      break;
    case "child_created":
      header.unfinishedChildren++;
      break;
    case "usage_reported":
      header.usage = { used: event.used, size: event.size, cost: event.cost };
      break;
    case "turn_completed":
    case "turn_failed":
    case "turn_cancelled":
    case "turn_interrupted": {
      const { turnId: _turnId, withdrawnAsks: _asks, ...ending } = event;
      header.turn = null;
      header.lastTurn = ending;
      header.pendingAsks = [];
      header.stateSeq = seq;
      break;
    }
    default:
      return;
  }
  header.status = statusOf(header);
}

function trackOpenWork(open: Record<string, number>, event: JournalEvent, seq: number): void {
  switch (event.type) {
    case "reasoning_delta":
      open[`reasoning ${event.sampleId}`] ??= seq;
      break;
    case "reasoning_part":
      delete open[`reasoning ${event.sampleId}`];
      break;
    case "text_delta":
      open[`text ${event.sampleId}`] ??= seq;
      break;
    case "text_part":
      delete open[`text ${event.sampleId}`];
      break;
    case "tool_call_requested":
      open[`call ${event.sampleId} ${event.callId}`] ??= seq;
      break;
    case "tool_call_completed":
      delete open[`call ${event.sampleId} ${event.callId}`];
      break;
    default:
  }
}

function statusOf({ turn, pendingAsks, inbox }: SessionHeader): SessionStatus {
  if (turn) return pendingAsks.length > 0 ? "awaiting_input" : "running";
  return inbox.length > 0 ? "queued" : "idle";
}
