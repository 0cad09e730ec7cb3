import type { Interrupt, ResumeEntry } from "@ag-ui/client";
import { FormShape } from "../../runtime/turn/shapes.js";
import {
  ExplainedError,
  AskDeclinedError,
  type CallRecord,
  type Turn,
} from "../../runtime/index.js";
import { askCheckedForm } from "../shared/ask-form.js";
import { approveCall } from "../shared/calls.js";
import { askFor } from "../scripted/asks.js";
import type { AgUiOptions } from "./options.js";
import { idsOf } from "./thread.js";

/** The interrupts that the endpoint waits on. They are kept in the session's memory. */
export interface Waiting {
  turnId: string;
  runId: string;
  interrupts: Interrupt[];
  /** Their answers were on their way, and nobody knows what the endpoint did with them. */
  sent?: true;
}

export interface ResumeItem {
  entry: ResumeEntry;
  /** The call that the interrupt was about. */
  callId: string | undefined;
}

export function waitingIn({ session }: Turn): Waiting | undefined {
  return (session.memory.agUiWaiting as Waiting | null) ?? undefined;
}

export function remember(turn: Turn, waiting: Waiting | undefined): Promise<void> {
  return turn.patch({ memory: { agUiWaiting: waiting ?? null } });
}

/**
 * Puts each interrupt to the user. The endpoint needs all of them answered, so those of a turn that
 * was stopped are cancelled. So are answers that may have been sent: a tool must not run twice.
 */
export async function answersTo(
  turn: Turn,
  waiting: Waiting,
  calls: CallRecord[],
  options: AgUiOptions,
): Promise<ResumeItem[]> {
  const isLive = waiting.turnId === turn.id && !waiting.sent;
  return Promise.all(
    waiting.interrupts.map(async (interrupt): Promise<ResumeItem> => {
      const call = calls.findLast(({ callId }) => callId === interrupt.toolCallId);
      const key = `${waiting.runId} ${interrupt.id}`;
      const payload = isLive ? await answerTo(turn, interrupt, call, key, options) : undefined;
      const outcome =
        payload === undefined || hasExpired(interrupt)
          ? { status: "cancelled" as const }
          : { status: "resolved" as const, payload };
      return { entry: { interruptId: interrupt.id, ...outcome }, callId: interrupt.toolCallId };
    }),
  );
}

function hasExpired({ expiresAt = "" }: Interrupt): boolean {
  return Date.parse(expiresAt) <= Date.now();
}

/** Nothing, if the user declines. */
async function answerTo(
  turn: Turn,
  interrupt: Interrupt,
  call: CallRecord | undefined,
  key: string,
  { approval: rule }: AgUiOptions,
): Promise<unknown> {
  const { reason, message, responseSchema } = interrupt;
  const fields: Record<string, unknown> | undefined = responseSchema?.properties;
  const title = message ?? reason;
  const isApproval = fields
    ? "approved" in fields
    : !responseSchema && (call || reason === "confirmation");

  if (isApproval && call) {
    const given = await rule?.({ callId: call.callId, name: call.name, input: call.input }, turn);
    // An edit would send a number back as the string that it is shown as.
    const takesEdits = !!fields && "editedArgs" in fields && !idsOf(call).exactArguments;
    const approval = { ...given, editable: given?.editable && takesEdits };
    const { allow, input, reason: why } = await approveCall(turn, call, approval, { key });
    return { approved: allow, editedArgs: input, reason: fields?.reason ? why : undefined };
  }
  if (isApproval || responseSchema?.type === "boolean") {
    const { allow } = await askFor(turn, { kind: "approval", title }, undefined, key);
    return isApproval ? { approved: allow } : allow;
  }
  if (responseSchema && responseSchema.type !== "string") {
    const form = FormShape.safeParse(responseSchema);
    if (form.success) return askCheckedForm(turn, title, form.data, { key });
    throw new ExplainedError(
      `The agent asks "${title}" with a schema that no form can show: only flat fields can be filled in`,
    );
  }
  try {
    const options: string[] | undefined = responseSchema?.enum;
    if (options)
      return (await askFor(turn, { kind: "choice", title, options }, undefined, key)).selected;
    return (await askFor(turn, { kind: "free_text", prompt: title }, undefined, key)).text;
  } catch (error) {
    if (error instanceof AskDeclinedError) return undefined;
    throw error;
  }
}
