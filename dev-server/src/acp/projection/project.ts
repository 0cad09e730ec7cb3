import {
  partBlock,
  sourceBlock,
  textBlock,
  type AvailableCommand,
  type SlashCommand,
} from "#protocol";
import type {
  AgentState,
  AskMark,
  ContentBlock,
  SessionUpdate,
  StopReason,
  ToolContent,
} from "#protocol";
import { RpcCode } from "#rpc";
import type {
  CallRef,
  CompletionReason,
  EventOf,
  JournalEvent,
  TurnEnding,
} from "../../runtime/index.js";
import { deriveId } from "../../support/ids.js";
import { spacedJson } from "../../support/json.js";
import { answerUpdate, questionUpdate } from "./ask-updates.js";
import type { SeenEvent, SeenInput } from "./event-redactor.js";

/**
 * An event's updates, each at its cursor index. The gaps are part of the wire: a client's
 * cursor must mean the same whatever is hidden, and the same as on the Python server.
 */
type Projection = (SessionUpdate | undefined)[];

const GAP = undefined;
const RUNNING: SessionUpdate = { sessionUpdate: "state_update", state: "running" };
const FINISHED = { _meta: { tantra: { finished: true } } } as const;

const STOP_REASONS: Record<CompletionReason, StopReason> = {
  completed: "end_turn",
  finished: "_tantra_finished",
  max_steps: "max_turn_requests",
  max_tokens: "max_tokens",
  refusal: "refusal",
};

export function project({ sessionId, seq, event, input, answerHidden }: SeenEvent): Projection {
  switch (event.type) {
    case "text_delta":
    case "reasoning_delta": {
      const kind = event.type === "text_delta" ? "agent_message_chunk" : "agent_thought_chunk";
      return blocksOf(event).map((content) => ({
        sessionUpdate: kind,
        messageId: event.sampleId,
        content,
      }));
    }
    case "text_part":
    case "reasoning_part": {
      const kind = event.type === "text_part" ? "agent_message" : "agent_thought";
      return [{ sessionUpdate: kind, messageId: event.sampleId, content: blocksOf(event) }];
    }
    case "turn_started":
      return input ? turnStart(sessionId, seq, event.turnId, input) : [];
    case "input_taken":
      return input?.from === "user" ? steeringPrompt(seq, event.commandId, input) : [];

    case "tool_call_requested":
    case "tool_call_revised":
    case "tool_call_started":
    case "tool_progress":
    case "tool_call_completed":
    case "family_call_failed":
      return toolUpdates(callIdOf(sessionId, event), event);

    case "child_created": {
      const { childId, name, agent } = event;
      return [
        { sessionUpdate: "subagent_update", sessionId: childId, title: name ?? agent },
        GAP,
        message(callIdOf(sessionId, event), sessionId, childId, event.input, false),
      ];
    }
    case "message_sent":
      return [
        message(
          callIdOf(sessionId, event),
          sessionId,
          event.recipientId,
          event.text,
          event.finished,
        ),
      ];

    case "ask_raised":
      return [
        askState("requires_action", { askId: event.askId, state: "pending" }),
        questionUpdate(event, event.call && callIdOf(sessionId, event.call)),
      ];
    case "ask_answered": {
      const state = event.othersPending ? "requires_action" : "running";
      const answer = answerUpdate(event, answerHidden);
      return [answer, askState(state, { askId: event.askId, state: "answered" })];
    }
    case "ask_withdrawn":
      return [
        GAP,
        {
          sessionUpdate: "state_update",
          state: event.othersPending ? "requires_action" : "running",
        },
      ];

    case "usage_reported":
      return [
        { sessionUpdate: "usage_update", used: event.used, size: event.size, cost: event.cost },
      ];
    case "plan_updated":
      return [
        {
          sessionUpdate: "plan_update",
          plan: { type: "items", planId: "plan", entries: event.entries },
        },
      ];
    case "commands_listed":
      return [
        {
          sessionUpdate: "available_commands_update",
          availableCommands: availableCommands(event.commands),
        },
      ];
    case "notice_raised":
      return [
        {
          sessionUpdate: "notice",
          severity: event.severity,
          title: event.title,
          description: event.body,
          ...(event.while && { _meta: { "tantra-acp": { while: event.while } } }),
        },
      ];
    case "compaction_applied": {
      const compactionId = deriveId(sessionId, "compaction", seq);
      const content = textBlock(event.summary);
      return [
        { sessionUpdate: "compaction_update", compactionId, status: "completed", summary: [] },
        event.summary ? { sessionUpdate: "compaction_summary_chunk", compactionId, content } : GAP,
      ];
    }

    case "turn_completed":
    case "turn_failed":
    case "turn_cancelled":
    case "turn_interrupted":
      return [
        ...event.withdrawnAsks.map(() => GAP),
        { sessionUpdate: "state_update", ...restingState(event) },
      ];
    default:
      return [];
  }
}

export function restingState(ending: TurnEnding): AgentState {
  if (ending.type === "turn_completed")
    return { state: "idle", stopReason: STOP_REASONS[ending.stopReason] };
  if (ending.type === "turn_cancelled") return { state: "idle", stopReason: "cancelled" };
  if (ending.type === "turn_interrupted") {
    const reason = ending.detail && { error: { code: RpcCode.internal, message: ending.detail } };
    return { state: "idle", stopReason: "_tantra_interrupted", ...reason };
  }
  return {
    state: "idle",
    stopReason: "error",
    error: { code: RpcCode.internal, message: ending.error },
  };
}

export function childUpdate(sessionId: string, state: AgentState, title?: string): SessionUpdate {
  const finished = state.stopReason === STOP_REASONS.finished;
  return { sessionUpdate: "subagent_update", sessionId, title, state, ...(finished && FINISHED) };
}

export function callIdOf(sessionId: string, { sampleId, callId }: CallRef): string {
  return deriveId(sessionId, sampleId, callId);
}

export function availableCommands(commands: readonly SlashCommand[]): AvailableCommand[] {
  return commands.map(({ name, description, hint }) => ({
    type: "command",
    name,
    description,
    input: hint === undefined ? undefined : { type: "text", hint },
  }));
}

function blocksOf({
  text,
  sources,
  part,
  attachments,
}: Omit<EventOf<"text_part">, "type">): ContentBlock[] {
  if (attachments) return attachments;
  if (part) return [partBlock(part)];
  return sources ? [textBlock(text), ...sources.map(sourceBlock)] : [textBlock(text)];
}

/** It names the turn too, since a store that is restored from a backup uses its seqs again. */
export function cursorIdOf(seq: number, turnId: string): string {
  return `${seq}:${turnId}`;
}

function forkCursor(seq: number, messageId: string): SessionUpdate {
  return {
    sessionUpdate: "cursor_update",
    cursorId: cursorIdOf(seq, messageId),
    anchor: { type: "user_message", messageId, position: "before" },
    capabilities: { fork: {} },
  };
}

type SeenPrompt = Extract<SeenInput, { from: "user" }>;

function userMessage(messageId: string, prompt: SeenPrompt, steered?: true): SessionUpdate {
  const { content, submittedBy: sentBy } = prompt;
  const _meta = (sentBy ?? steered) ? { "tantra-acp": { sentBy, steered } } : undefined;
  return { sessionUpdate: "user_message", messageId, content, _meta };
}

function steeringPrompt(seq: number, messageId: string, prompt: SeenPrompt): Projection {
  return [userMessage(messageId, prompt, true), forkCursor(seq, messageId)];
}

function turnStart(sessionId: string, seq: number, turnId: string, input: SeenInput): Projection {
  if (input.from === "user") {
    return [userMessage(turnId, input), RUNNING, forkCursor(seq, turnId)];
  }
  if (input.from === "application") {
    const fields = {
      messageId: turnId,
      recipientSessionId: sessionId,
      content: [textBlock(input.text)],
    };
    return [
      { sessionUpdate: "session_message", ...fields, _meta: { tantra: { source: "application" } } },
      RUNNING,
    ];
  }
  const { origin, senderId, text, hidden } = input;
  if (hidden) return [GAP, RUNNING];
  if (origin === "turn_ended") return [RUNNING];
  return [message(turnId, senderId, sessionId, text, origin === "finished"), RUNNING];
}

function message(
  messageId: string,
  senderSessionId: string,
  recipientSessionId: string,
  text: string,
  finished: boolean,
): SessionUpdate {
  const fields = { messageId, senderSessionId, recipientSessionId, content: [textBlock(text)] };
  return { sessionUpdate: "session_message", ...fields, ...(finished && FINISHED) };
}

function askState(state: AgentState["state"], ask: AskMark): SessionUpdate {
  return { sessionUpdate: "state_update", state, _meta: { tantra: { ask } } };
}

type ToolEvent = Extract<JournalEvent, { type: `tool_${string}` | "family_call_failed" }>;

function toolUpdates(toolCallId: string, event: ToolEvent): Projection {
  const call = { sessionUpdate: "tool_call_update", toolCallId } as const;
  const chunk = (value: unknown): SessionUpdate | undefined =>
    value == null || value === ""
      ? GAP
      : { sessionUpdate: "tool_call_content_chunk", toolCallId, content: textContent(value) };

  switch (event.type) {
    case "tool_call_requested": {
      const { name, title = name, kind = "other", content = [], locations, args } = event;
      const _meta = { "tantra-acp": { callId: event.callId } };
      return [
        {
          ...call,
          name,
          title,
          kind,
          status: "pending",
          content,
          locations,
          rawInput: args,
          _meta,
        },
      ];
    }
    case "tool_call_revised": {
      const { title, kind, content, locations, args, result, client } = event;
      const _meta = client && { "tantra-acp": { client } };
      return [
        { ...call, title, kind, content, locations, rawInput: args, rawOutput: result, _meta },
      ];
    }
    case "tool_call_started":
      return [{ ...call, status: "in_progress" }];
    case "tool_progress":
      return [chunk(event.message)];
    case "tool_call_completed": {
      const { outcome, content, result } = event;
      const status = outcome === "succeeded" ? "completed" : "failed";
      const saidByStatus = outcome === "succeeded" || outcome === "failed";
      const _meta = saidByStatus ? undefined : { "tantra-acp": { outcome } };
      return [
        { ...call, status, content, rawOutput: result ?? undefined, _meta },
        content ? GAP : chunk(result),
      ];
    }
    default: {
      const { name, args, error } = event;
      const fields = { name, title: name, kind: "other", content: [], rawInput: args };
      return [{ ...call, ...fields, status: "failed", rawOutput: error }, chunk(error)];
    }
  }
}

function textContent(value: unknown): ToolContent {
  return {
    type: "content",
    content: textBlock(typeof value === "string" ? value : spacedJson(value)),
  };
}
