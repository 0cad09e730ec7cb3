/** Puts an interrupt to the user, as the kind of ask that its response schema calls for. */
import type { Interrupt } from "@ag-ui/client";
import { AskDeclinedError, ExplainedError } from "../../runtime/index.js";
import type { AskRequest, CallRecord, Turn } from "../../runtime/index.js";
import { FormShape } from "../../runtime/turn/shapes.js";
import { spacedJson } from "../../support/json.js";
import { askCheckedForm, askFor, type ResponseTo } from "../shared/asks.js";
import { approveCall, denialText } from "../shared/calls.js";
import type { ApprovalResponse, ApprovalRule } from "../shared/calls.js";
import { idsOf } from "./thread.js";

export interface Asking {
  turn: Turn;
  interrupt: Interrupt;
  /** The calls that it is about, with a gap for one that the endpoint never announced. */
  calls: (CallRecord | undefined)[];
  /** Finds the same ask again after a restart. */
  key: string;
  /** How long the endpoint still waits, if it has said so. */
  expiresInMs: number | undefined;
  rule: ApprovalRule | undefined;
}

const PROTOCOL_FIELDS = /^(tool_?call_?id|response_?schema|expires_?at)$/i;

/** Whether an ask would have nothing to show: no call, no words and no fields to fill in. */
export function isBlind(interrupt: Interrupt, calls: CallRecord[], raised: unknown): boolean {
  const { message, toolCallId, responseSchema } = interrupt;
  const fields = responseSchema?.properties;
  const isForm = fields && !("approved" in fields);
  const hasCall = calls.some(({ callId }) => callId === toolCallId);
  return !(message || hasCall || isForm || detailsIn(raised, message));
}

/** For code that has paused with the value `raised`, and is handed the answer as it is. */
export async function answerCode(asking: Asking, raised: unknown): Promise<unknown> {
  const { message, responseSchema } = asking.interrupt;
  const answer = await answerQuestion(asking, detailsIn(raised, message));
  // With no schema to say how a refusal is written, the code could take any object for a yes.
  return !responseSchema && Object(answer).approved === false ? undefined : answer;
}

/** What was said beside the question, as JSON. */
function detailsIn(raised: unknown, message: string | undefined): string | undefined {
  if (raised == null || raised === message) return undefined;
  if (typeof raised !== "object" || Array.isArray(raised)) return spacedJson(raised);
  const rest = Object.entries(raised).filter(
    ([name, field]) => field !== message && !PROTOCOL_FIELDS.test(name),
  );
  return rest.length > 0 ? spacedJson(Object.fromEntries(rest)) : undefined;
}

/** The interrupt's payload, or nothing if the user declines. `details` says more than its message. */
export async function answerQuestion(asking: Asking, details?: string): Promise<unknown> {
  const { turn, interrupt, calls, key, expiresInMs } = asking;
  const { reason, message, responseSchema } = interrupt;
  const [call] = calls;
  const fields: Record<string, unknown> | undefined = responseSchema?.properties;
  const title = [message, details].filter(Boolean).join(" ") || (call?.name ?? reason);
  const isApproval = fields
    ? "approved" in fields
    : !responseSchema && (call || reason === "confirmation");

  if (isApproval && call) {
    const verdict = await approve(asking, call, !!fields && "editedArgs" in fields);
    const why = fields?.reason ? verdict.reason : undefined;
    return { approved: verdict.allow, editedArgs: verdict.input, reason: why };
  }
  if (isApproval || responseSchema?.type === "boolean") {
    const request = { kind: "approval", title: message ?? reason, body: details } as const;
    const { allow } = await ask(asking, request);
    return isApproval ? { approved: allow } : allow;
  }
  if (responseSchema && responseSchema.type !== "string") {
    const form = FormShape.safeParse(responseSchema);
    if (form.success) return askCheckedForm(turn, title, form.data, { key, expiresInMs });
    throw new ExplainedError(
      `The agent asks "${title}" with a schema that no form can show: only flat fields can be filled in`,
    );
  }
  try {
    const options: string[] | undefined = responseSchema?.enum;
    if (options) return (await ask(asking, { kind: "choice", title, options })).selected;
    return (await ask(asking, { kind: "free_text", prompt: title })).text;
  } catch (error) {
    if (error instanceof AskDeclinedError) return undefined;
    throw error;
  }
}

/** Asks whether a call may run. One that has no entry on the page is still named, with its input. */
export async function approve(
  asking: Asking,
  { name, input }: Pick<CallRecord, "name" | "input">,
  takesEdits: boolean,
): Promise<ApprovalResponse> {
  const { turn, calls, key, rule } = asking;
  const [call] = calls;
  if (!call) {
    const body = spacedJson(input ?? {});
    return ask(asking, { kind: "approval", title: `Run ${name}?`, body });
  }
  const given = await rule?.({ callId: call.callId, name: call.name, input: call.input }, turn);
  // An edit would send a number back as the string that it is shown as.
  const editable = given?.editable && takesEdits && !idsOf(call).exactArguments;
  const limits = [given?.expiresInMs, asking.expiresInMs].filter((ms) => ms !== undefined);
  const expiresInMs = limits.length > 0 ? Math.min(...limits) : undefined;
  const verdict = await approveCall(turn, call, { ...given, editable, expiresInMs }, { key });
  // Without a reason, the model would be told that the user said no.
  return verdict.expired ? { ...verdict, reason: denialText(verdict) } : verdict;
}

function ask<Request extends AskRequest>(
  { turn, key, expiresInMs }: Asking,
  request: Request,
): Promise<ResponseTo<Request["kind"]>> {
  return askFor(turn, request, { key, expiresInMs });
}
