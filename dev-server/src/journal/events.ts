import type {
  SlashCommand,
  ContentBlock,
  DataPart,
  OptionValue,
  PromptContext,
  Source,
} from "#protocol";
import type { AskRequest, AskResponse } from "./asks.js";

export type { AskRequest, AskResponse } from "./asks.js";
import type { PlanEntry, ToolContent, ToolLocation, ToolOutcome, Usage } from "#protocol";

export const EVENT_VERSION = 2;

/** The ways in which a parent and its child give each other an input. */
export type AgentOrigin = "spawn" | "message" | "finished" | "turn_ended";

/** `instruction` is the application's direction, and `member` what another member of a room said. */
export type InputOrigin = "user" | "instruction" | "member" | AgentOrigin;

export interface Input {
  /** An agent's input starts with a prefix such as `[agent <id>]`. */
  text: string;
  /** Only if it has files: its text, and then those, as ACP blocks. `turn.readFile` gives their bytes. */
  content?: ContentBlock[];
  /** How it starts as clients see it, where a server's `view` or `decodeInput` may change that. */
  shown?: string;
  /** From the sender's app. No client is ever sent it. */
  context?: PromptContext;
  /** Without one, an input is classified by its prefix. */
  origin?: InputOrigin;
  senderId?: string;
  /** A person's name, or an agent's. */
  senderName?: string;
  /** The user who sent it. For an agent's input, the user that the sender was working for. */
  submittedBy?: string;
  /** The members of a room that are to answer, in place of those that the text mentions. */
  to?: string[];
  /** The only members that ever learn of it, or of the replies to it. */
  visibleTo?: string[];
  /** An instruction for a blank page: it runs outside the agent's own session for the room. */
  standalone?: true;
}

/** A queued prompt that steers goes ahead of the others, and may join a turn of the same `user`. */
export interface Steering {
  user?: string;
  /** It joins no turn: it is a slash command, or only for some members of a room. */
  ownTurn?: true;
}

export type CompletionReason = "completed" | "finished" | "max_steps" | "max_tokens" | "refusal";

/** How a tool call is presented. An agent can revise it while the call runs. */
export interface ToolDetails {
  title?: string;
  kind?: string;
  args?: unknown;
  content?: ToolContent[];
  locations?: ToolLocation[];
}

export type TextOutput =
  | {
      type: "text_delta";
      text: string;
      /** What the message draws on. They can come with any of its deltas, an empty one too. */
      sources?: Source[];
      /** As on a tool call: the agent's own note on the message. */
      memo?: unknown;
    }
  | { type: "reasoning_delta"; text: string };

export type ToolOutput = {
  callId: string;
  /** The session that the call is about. Hiding that session hides the call. */
  targetId?: string;
  /** The agent's own note on the call, which `turn.messages()` gives back. No client is sent it. */
  memo?: unknown;
} & (
  | ({
      type: "tool_call_requested";
      name: string;
      /** The agent may run it without a `tool_call_started`, so silence does not prove it unrun. */
      unannounced?: boolean;
    } & ToolDetails)
  | ({
      type: "tool_call_revised";
      result?: unknown;
      /** From here on it waits for a browser to run it. `turn.runInClient` sets this. */
      client?: true;
      /** False once the agent knows that the call has not run, and will announce its start. */
      unannounced?: false;
    } & ToolDetails)
  | { type: "tool_call_started" }
  | { type: "tool_progress"; message: string }
  | {
      type: "tool_call_completed";
      outcome: ToolOutcome;
      result?: unknown;
      /** The message of what the tool threw, where `result` says less. Only the agent is given it. */
      thrown?: string;
      /** Shown in place of the result's text. */
      content?: ToolContent[];
      refusedButRan?: boolean;
    }
);

/** What requests to a model took. A count that the provider did not give is absent. */
export interface TokenCounts {
  inputTokens?: number;
  outputTokens?: number;
  cachedReadTokens?: number;
  cachedWriteTokens?: number;
}

export type ReportOutput =
  /** The turn's `turn_ended` adds these up. No client is sent them. */
  | { type: "tokens_spent"; tokens: TokenCounts }
  | ({ type: "usage_reported" } & Usage)
  | { type: "plan_updated"; entries: PlanEntry[] }
  /** The slash commands that the agent takes. `hint` says what follows the name. */
  | { type: "commands_listed"; commands: SlashCommand[] }
  /** With a `memo`, `turn.sinceCompaction()` starts here. No client is sent the memo. */
  | { type: "compaction_applied"; summary: string; memo?: unknown }
  /** The agent's own note, which no client is sent. `files` has the stored files that it links to. */
  | { type: "memo_stored"; memo: unknown; files?: ContentBlock[] }
  | {
      type: "notice_raised";
      severity: "info" | "warning" | "error";
      title: string;
      body?: string;
      /** It shows only while this option has this value, as a warning about a mode does. */
      while?: OptionValue;
      /** The child whose notice this repeats. Hiding that session hides it. */
      targetId?: string;
    };

/** A sample is one answer of a model: a thought, a message and tool calls, in that order. */
interface InSample {
  sampleId: string;
}

export interface CallRef extends InSample {
  callId: string;
}

export type TurnEnding =
  | {
      type: "turn_completed";
      stopReason: CompletionReason;
      /** What the user might send next. */
      suggestions?: string[];
    }
  | { type: "turn_failed"; error: string }
  | { type: "turn_cancelled" }
  | {
      type: "turn_interrupted";
      reason: "runtime_closed" | "process_stopped";
      /** Why a durable turn could not go on. */
      detail?: string;
    };

type TurnEvent =
  | { type: "turn_started"; turnId: string; agent: string; input: Input; durable?: true }
  | {
      /** A prompt has left the queue and joined the open turn. */
      type: "input_taken";
      commandId: string;
      input: Input;
      /** Which of a scenario's looks found it, so that a later run finds it at the same one. */
      look?: number;
    }
  | ((TextOutput | ToolOutput) & InSample)
  | ({
      type: "text_part";
      text: string;
      sources?: Source[];
      memo?: unknown;
      /** Makes it a message of JSON, with no text and no deltas. Each revision repeats its sample. */
      part?: DataPart & { id?: string };
      /** Makes it a message of files, with no text and no deltas. */
      attachments?: ContentBlock[];
    } & InSample)
  | ({ type: "reasoning_part"; text: string } & InSample)
  | ReportOutput
  | (TurnEnding & { turnId: string; withdrawnAsks: string[] });

type AskEvent =
  | {
      type: "ask_raised";
      askId: string;
      request: AskRequest;
      call?: CallRef;
      /** When it ends unanswered, as `toISOString` writes it. */
      expiresAt?: string;
      /** If the request offers to `remember`: what an allowance would cover. */
      covers?: { tool: string; agent: string; user?: string };
      /** How the tool would read its input when this was asked. See `AskOptions`. */
      reading?: string;
    }
  | {
      type: "ask_answered";
      askId: string;
      response: AskResponse;
      /** Where the ask was raised. Absent in format 1. */
      raisedSeq?: number;
      commandId: string;
      submittedBy?: string;
      othersPending: boolean;
    }
  | { type: "ask_withdrawn"; askId: string; othersPending: boolean };

type FamilyEvent = CallRef &
  (
    | {
        type: "child_created";
        childId: string;
        agent: string;
        name?: string;
        input: string;
        /** The tool call that waits for this child's answer. */
        forCall?: CallRef;
      }
    | {
        type: "message_sent";
        recipientId: string;
        text: string;
        finished: boolean;
        /** It is the result of the call that waits for the sender, and so no input of the recipient. */
        awaited?: true;
      }
    | { type: "family_call_failed"; name: string; args: unknown; error: string; targetId?: string }
  );

type SessionEvent =
  | { type: "session_created"; agent: string; parentId: string | null }
  | { type: "input_queued"; commandId: string; input: Input }
  | { type: "input_withdrawn"; commandId: string }
  | { type: "input_steered"; commandId: string; steers: Steering }
  | {
      type: "cancellation_requested";
      commandId: string;
      /** The turns that it stops, by session. */
      targets: Record<string, string[]>;
      submittedBy?: string;
    };

/** What a turn's events say of their writer, and inherit from its input. */
export interface Stamps extends Pick<Input, "visibleTo" | "standalone"> {
  /** The member of a room that wrote it. */
  author?: string;
  /** Written after its turn had ended. */
  late?: true;
}

/**
 * Each event holds all that its updates need, so a stream can start at any
 * cursor without reading what came before.
 */
export type JournalEvent = (SessionEvent | TurnEvent | AskEvent | FamilyEvent) & Stamps;

export type EventOf<Type extends JournalEvent["type"]> = Extract<JournalEvent, { type: Type }>;

export interface LoggedEvent {
  sessionId: string;
  /** Counts from 1 in each session, with no gaps. */
  seq: number;
  version: number;
  /** When it was committed, in ISO 8601. Events stored in format 1 have no time. */
  at?: string;
  event: JournalEvent;
}

/** The input that an event puts in the transcript, and its command id: it starts a turn, or joins one. */
export function promptIn(event: JournalEvent): { id: string; input: Input } | undefined {
  if (event.type === "turn_started") return { id: event.turnId, input: event.input };
  return event.type === "input_taken" ? { id: event.commandId, input: event.input } : undefined;
}

/** A call id is unique only within its sample. */
export function callKey({ sampleId, callId }: CallRef): string {
  return `${sampleId} ${callId}`;
}

/** What an event passes on to those that follow from it. */
export function stampsOf({ author, visibleTo, standalone }: Stamps): Stamps {
  return {
    ...(author && { author }),
    ...(visibleTo && { visibleTo }),
    ...(standalone && { standalone }),
  };
}
