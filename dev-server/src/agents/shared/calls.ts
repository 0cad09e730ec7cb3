/** How the adapters for models have a call approved, and tell the model what became of it. */
import type { AskResponse, CallRecord, Turn } from "../../runtime/index.js";
import { spacedJson } from "../../support/spaced-json.js";
import { askFor } from "../scripted/asks.js";

const DENIED = "denied by user";

const WITHOUT_RESULT = {
  not_run: "This call was not run.",
  stopped: "The user stopped this call while it ran. It may have had part of its effect.",
  unknown:
    "This call was cut off, and its outcome is unknown: it may or may not have had its effect. " +
    "Check before you repeat it.",
};

export interface ApprovalOptions {
  title?: string;
  editable?: boolean;
  /** As in `turn.ask`. */
  key?: string;
}

/** Asks whether a call may run. A call that is denied is ended here. */
export async function approveCall(
  turn: Turn,
  { callId, name, input }: Pick<CallRecord, "callId" | "name" | "input">,
  { title = `Run ${name}?`, editable, key }: ApprovalOptions = {},
): Promise<Extract<AskResponse, { kind: "approval" }>> {
  const request = { kind: "approval", title, body: spacedJson(input ?? {}), editable } as const;
  const response = await askFor(turn, request, callId, key);
  if (!response.allow) {
    const result = response.reason ? `${DENIED}: ${response.reason}` : DENIED;
    await turn.emit({ type: "tool_call_completed", callId, outcome: "refused", result });
  }
  return response;
}

/** A model that is not told of an edit makes its first call again. */
export function editNote({ approval }: CallRecord): string | undefined {
  const edited = approval?.response?.input;
  if (edited === undefined) return undefined;
  return `The user changed this call's input to ${JSON.stringify(edited)} before allowing it.`;
}

/** A call's result as text, or why it has none. */
export function textForModel(call: CallRecord): string {
  const { outcome = "not_run", result = null, approval } = call;
  if (outcome === "denied") {
    const reason = approval?.response?.reason;
    if (!approval) return `This call was denied: ${String(result)}`;
    return `The user denied this call${reason ? `, and said: ${reason}` : "."}`;
  }
  const hasResult = outcome === "succeeded" || outcome === "failed";
  const text = typeof result === "string" ? result : JSON.stringify(result);
  return [editNote(call), hasResult ? text : WITHOUT_RESULT[outcome]].filter(Boolean).join("\n");
}

/** Ends a history whose last message is the model's own, which most models refuse to go on from. */
export const CONTINUE = "[Go on from where your last message ends. Do not repeat it.]";
