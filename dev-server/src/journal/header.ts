import type { ConfigOption, RoomMember, Usage } from "#protocol";
import {
  callKey,
  stampsOf,
  type CallRef,
  type Input,
  type JournalEvent,
  type Stamps,
  type Steering,
  type TokenCounts,
  type TurnEnding,
} from "./events.js";

export type SessionStatus = "idle" | "queued" | "running" | "awaiting_input";

export type ConfigValue = string | boolean;

/** A turn that outlives the process that runs it. */
export interface DurableTurn {
  /** One that is `waiting` for an answer is in no worker's memory. The answer makes it `ready`. */
  state: "running" | "waiting" | "ready";
  /** How often it has been cut off since it last stored anything new. */
  cutOffs: number;
  /** The last answer to an ask with no key that its agent was given. No later run gets it again. */
  heardSeq?: number;
  model: string | null;
}

/** A tool call that a browser is to run. */
export interface ClientCall extends CallRef {
  stamps: Stamps;
  /** Set once a tab has taken it. The tab's connection renews it for as long as it lasts. */
  run?: { id: string; renewals: number };
}

/** A tool call that a child is to answer. */
export interface ChildCall extends CallRef {
  childId: string;
  /** The child is closed, and the turn has yet to store its answer. */
  ended?: true;
}

export interface OpenTurn {
  id: string;
  seq: number;
  cancelled: boolean;
  /** The first event of each unfinished text and tool call: recovery reads from there. */
  open: Record<string, number>;
  durable?: DurableTurn;
  clientCalls?: ClientCall[];
  childCalls?: ChildCall[];
  tokens?: TokenCounts;
  /** The last prompt that joined it. */
  steeredBy?: { commandId: string; seq: number };
}

export interface QueuedInput {
  commandId: string;
  seq: number;
  length: number;
  steers?: Steering;
}

/** A place where a fork parted from the version that it was copied from. */
export interface Branch {
  /** The fork that was made there. Later forks of it inherit the branch. */
  id: string;
  /** As `promptCount` counts. */
  turn: number;
  /** The turn that was in this place first, and the one that this branch has there. */
  replaces: string;
  turnId?: string;
  /** A tool ran in the turns that it left behind. */
  toolsRan: boolean;
}

/** An "Always allow". It covers one tool of one agent, in the turns that run for the user who gave it. */
export interface Allowance {
  /** That of the ask at which it was given. */
  id: string;
  tool: string;
  /** The agent of the session that asked, and in a room also the member. */
  agent: string;
  user?: string;
}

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
  /** What the server stamped: through `scope`, `runtime.create` or a patch. */
  metadata: Record<string, string>;
  /** What the browser sent with the new session. It is no more to be trusted than a prompt. */
  clientMetadata: Record<string, string>;
  createdAt: string;
  updatedAt: string;
  status: SessionStatus;
  /** A finished child takes no more input. */
  finished: boolean;
  usage: Usage | null;
  /** The options that the agent advertises. */
  configOptions: ConfigOption[];
  /** A room's members when it was made, for what reads a store with no Runtime, as an export does. */
  members?: RoomMember[];
  /** The values chosen for those options. */
  config: Record<string, ConfigValue>;
  /** What the agent keeps between turns. Never sent to a client. */
  memory: Record<string, unknown>;

  /** On a version of a conversation other than the first: the id of the first. */
  conversationId?: string;
  branches?: Branch[];
  /** Goes up when another version is made or deleted, or its allowances change. */
  versionChanges?: number;
  /** On a root: those that were given in this version of the conversation. */
  allowances?: Allowance[];

  /** The tree's revision when this header last changed. */
  revision: number;
  lastSeq: number;
  /** The event in the parent's journal that created this child. */
  spawnSeq: number | null;
  /** A child of a limited turn: the only members that hear what it tells its parent. */
  visibleTo?: string[];
  /** The last event that changed the state. */
  stateSeq: number | null;
  /** The queue, less its `backlog`. It has every prompt, and is empty only if the queue is. */
  inbox: QueuedInput[];
  /** How many more inputs from agents wait behind those, and their total length. */
  backlog?: { count: number; length: number };
  turn: OpenTurn | null;
  turnCount: number;
  /** How many prompts have joined a turn. */
  steerCount?: number;
  lastTurn: TurnEnding | null;
  /** `revision` orders the asks of different sessions. */
  pendingAsks: { askId: string; seq: number; revision: number }[];
  /** Less those that a call waits for, which cannot outlast their turn. */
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
    clientMetadata: {},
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

/** Whether a worker has anything to do for the session. */
export function isDue({ status, turn }: SessionHeader): boolean {
  return status !== "idle" && (turn?.durable?.state !== "waiting" || turn.cancelled);
}

/** The inputs in the transcript: those that started a turn, and those that joined one. */
export function promptCount({ turnCount, steerCount = 0 }: SessionHeader): number {
  return turnCount + steerCount;
}

export function steeringFirst<Item extends { steers?: unknown }>(queue: Item[]): Item[] {
  return [...queue.filter(({ steers }) => steers), ...queue.filter(({ steers }) => !steers)];
}

export function isOpenCall({ turn }: SessionHeader, call: CallRef): boolean {
  return turn?.open[`call ${callKey(call)}`] !== undefined;
}

/** What an input counts for in the limit of a queue. A stored file counts only as its link. */
export function queuedLength({ text, content, context }: Input): number {
  const body = content ? JSON.stringify(content) : text;
  return body.length + (context ? JSON.stringify(context).length : 0);
}

/** Brings a header up to date with the next event of its journal. */
export function advanceHeader(header: SessionHeader, event: JournalEvent): void {
  const seq = ++header.lastSeq;
  if (header.turn && !event.late) {
    trackOpenWork(header.turn.open, event, seq);
    trackClientCalls(header.turn, event);
    trackChildCalls(header.turn, event);
    if (event.type === "tokens_spent") addTokens((header.turn.tokens ??= {}), event.tokens);
    if (header.turn.durable) trackProgress(header.turn.durable, event);
  }
  switch (event.type) {
    case "input_queued":
      header.inbox.push({ commandId: event.commandId, seq, length: queuedLength(event.input) });
      break;
    case "input_withdrawn":
      header.inbox = header.inbox.filter(({ commandId }) => commandId !== event.commandId);
      break;
    case "input_steered": {
      const { commandId, steers } = event;
      header.inbox = header.inbox.map((it) =>
        it.commandId === commandId ? { ...it, steers } : it,
      );
      // With no turn open, it must not overtake the prompt whose turn it is meant to steer.
      if (header.turn) header.inbox = steeringFirst(header.inbox);
      break;
    }
    case "input_taken":
      header.inbox = header.inbox.filter(({ commandId }) => commandId !== event.commandId);
      header.steerCount = (header.steerCount ?? 0) + 1;
      if (header.turn) header.turn.steeredBy = { commandId: event.commandId, seq };
      break;
    case "turn_started":
      header.inbox = steeringFirst(header.inbox.slice(1));
      header.turn = { id: event.turnId, seq, cancelled: false, open: {} };
      if (event.durable) header.turn.durable = { state: "running", cutOffs: 0, model: null };
      header.turnCount++;
      nameBranch(header, event.turnId);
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
      if (!event.forCall) header.unfinishedChildren++;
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

function nameBranch(header: SessionHeader, turnId: string): void {
  const last = header.branches?.at(-1);
  if (last?.turn === promptCount(header)) last.turnId = turnId;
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
      open[`call ${callKey(event)}`] ??= seq;
      break;
    case "tool_call_completed":
      delete open[`call ${callKey(event)}`];
      break;
    default:
  }
}

function trackClientCalls(turn: OpenTurn, event: JournalEvent): void {
  if (event.type === "tool_call_revised" && event.client) {
    const { sampleId, callId } = event;
    (turn.clientCalls ??= []).push({ sampleId, callId, stamps: stampsOf(event) });
  } else if (event.type === "tool_call_completed" && turn.clientCalls) {
    turn.clientCalls = turn.clientCalls.filter((call) => callKey(call) !== callKey(event));
  }
}

function trackChildCalls(turn: OpenTurn, event: JournalEvent): void {
  if (event.type === "child_created" && event.forCall) {
    (turn.childCalls ??= []).push({ ...event.forCall, childId: event.childId });
  } else if (event.type === "tool_call_completed" && turn.childCalls) {
    turn.childCalls = turn.childCalls.filter((call) => callKey(call) !== callKey(event));
  }
}

function addTokens(sum: TokenCounts, more: TokenCounts): void {
  for (const [kind, count] of Object.entries(more) as [keyof TokenCounts, number | undefined][])
    if (count !== undefined) sum[kind] = (sum[kind] ?? 0) + count;
}

function trackProgress(durable: DurableTurn, event: JournalEvent): void {
  const answers = ["ask_answered", "tool_call_started", "input_steered"].includes(event.type);
  if (answers && durable.state === "waiting") durable.state = "ready";
  // A report, such as a plan, is no progress: an agent may repeat it at the start of each run.
  if (answers || "sampleId" in event || "askId" in event) durable.cutOffs = 0;
}

function statusOf({ turn, pendingAsks, inbox }: SessionHeader): SessionStatus {
  if (turn) return pendingAsks.length > 0 ? "awaiting_input" : "running";
  return inbox.length > 0 ? "queued" : "idle";
}
