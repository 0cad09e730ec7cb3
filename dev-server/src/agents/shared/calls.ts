/** How an agent has a call approved, and tells a model what became of it. */
import type { PermissionOption } from "#protocol";
import { REFUSALS } from "../../runtime/index.js";
import type { AskOptions, CallRecord, Turn } from "../../runtime/index.js";
import { spacedJson } from "../../support/json.js";
import { askFor, type ResponseTo } from "./asks.js";

const WITHOUT_RESULT = {
  expired: "This call was not run: its approval expired, because nobody answered in time.",
  not_run: "This call was not run.",
  stopped: "The user stopped this call while it ran. It may have had part of its effect.",
  unknown:
    "This call was cut off, and its outcome is unknown: it may or may not have had its effect. " +
    "Check before you repeat it.",
};

const STEERED = "This call was not run: the user sent a new message before it was approved.";

/** How a call's approval is put to the user. */
export interface Approval {
  /** By default, "Run" and the tool's name. */
  title?: string;
  /** By default, the call's input. */
  body?: string;
  /** Answers of your own, for clients with the extensions. Others see Allow and Deny. */
  options?: PermissionOption[];
  /** Lets the user change the input before the call runs. */
  editable?: boolean;
  /** How long people have to answer. After that the call does not run, and ends as `expired`. */
  expiresInMs?: number;
  /** Offers "Always allow", which covers this tool in this conversation, for the user who clicks it. */
  remember?: boolean;
  /**
   * Change it in a deploy after which the tool reads the same input otherwise, such as cents for
   * dollars. A call that was approved for another version, and has not run yet, is asked about again.
   */
  version?: string;
}

export type ApprovedCall = Pick<CallRecord, "callId" | "name" | "input">;

/** An app's say on the approval of a call that needs one. */
export type ApprovalRule = (
  call: ApprovedCall,
  turn: Turn,
) => Approval | undefined | Promise<Approval | undefined>;

export type ApprovalResponse = ResponseTo<"approval">;

/** Asks whether a call may run. Every agent's approvals of calls are raised here. */
export function askApproval(
  turn: Turn,
  { callId, name, input = {} }: ApprovedCall,
  approval: Approval,
  how: Pick<AskOptions, "key" | "signal" | "reading"> = {},
): Promise<ApprovalResponse> {
  const { title = `Run ${name}?`, body = spacedJson(input), options, editable } = approval;
  const { remember, expiresInMs, version } = approval;
  const asked = { title, body: body || undefined, options, editable, remember };
  const terms = { reading: version, ...how, callId, expiresInMs };
  return askFor(turn, { kind: "approval", ...asked }, terms);
}

/** As `askApproval`, for an agent that ends its calls itself: one that gets no yes is ended here. */
export async function approveCall(
  turn: Turn,
  call: ApprovedCall & Pick<CallRecord, "outcome">,
  approval: Approval,
  how?: Pick<AskOptions, "key" | "reading">,
): Promise<ApprovalResponse> {
  const verdict = await askApproval(turn, call, approval, how);
  if (!verdict.allow && !call.outcome)
    await refuseCall(turn, call.callId, denialText(verdict), refusalOf(verdict));
  return verdict;
}

export function refusalOf({ expired }: ApprovalResponse): "denied" | "expired" {
  return expired ? "expired" : "denied";
}

export function denialText(verdict: ApprovalResponse): string {
  return [REFUSALS[refusalOf(verdict)], verdict.reason].filter(Boolean).join(": ");
}

/** The Python server also reports a call that it refuses as in progress first. */
export async function refuseCall(
  turn: Turn,
  callId: string,
  result: string,
  outcome: "denied" | "expired" | "not_run" = "denied",
): Promise<void> {
  // Emitted together, the two share a commit, so that no crash leaves a refused call started.
  await Promise.all([
    turn.emit({ type: "tool_call_started", callId }),
    turn.emit({ type: "tool_call_completed", callId, outcome, result }),
  ]);
}

/** A model that is not told of an edit makes its first call again. */
export function editNote({ approval }: CallRecord): string | undefined {
  const edited = approval?.response?.input ?? approval?.earlierEdit;
  if (edited === undefined) return undefined;
  return `The user changed this call's input to ${JSON.stringify(edited)} before allowing it.`;
}

/** A call's result as text, or why it has none. */
export function textForModel(call: CallRecord): string {
  const { outcome = "not_run", result = null, approval } = call;
  if (outcome === "denied") {
    const reason = approval?.response?.reason;
    if (approval?.response?.steered) return STEERED;
    if (!approval) return `This call was denied: ${String(result)}`;
    return `The user denied this call${reason ? `, and said: ${reason}` : "."}`;
  }
  const hasResult = outcome === "succeeded" || outcome === "failed";
  const text = typeof result === "string" ? result : JSON.stringify(result);
  return [editNote(call), hasResult ? text : WITHOUT_RESULT[outcome]].filter(Boolean).join("\n");
}

/** Ends a history whose last message is the model's own, which most models refuse to go on from. */
export const CONTINUE = "[Go on from where your last message ends. Do not repeat it.]";
