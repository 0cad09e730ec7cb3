/** What LangGraph says in ways of its own: its interrupts, LangChain's approvals, and its state. */
import { isDeepStrictEqual } from "node:util";
import type { CustomEvent, Interrupt, ResumeEntry } from "@ag-ui/client";
import { z } from "zod";
import { keepNumbers } from "#protocol";
import { ExplainedError, type CallRecord } from "../../runtime/index.js";
import { answerCode, approve, type Asking } from "./questions.js";

const REASON = "langgraph:interrupt";

const DECISIONS = ["approve", "edit", "reject"];

const action = z.object({ name: z.string(), args: z.unknown() });
type Action = z.infer<typeof action>;

/** `HumanInTheLoopMiddleware` raises one interrupt for all the calls of a step, or one for each. */
const Batch = z.object({
  action_requests: z.array(action),
  review_configs: z.array(z.object({ allowed_decisions: z.array(z.string()) })),
});
const PerCall = action.extend({ type: z.literal("tool_approval") });

/** LangGraph's own description of an interrupt, in the `rawEvent`. */
const Raised = z
  .object({
    id: z.string(),
    value: z.unknown(),
    response_schema: z.record(z.string(), z.unknown()).nullish(),
  })
  .optional()
  .catch(undefined);

export function isFromLangGraph({ metadata }: Interrupt): boolean {
  return metadata?.langgraph !== undefined;
}

/** By default LangGraph ends an interrupted run as a success, and tells of it only in this event. */
export function interruptIn(event: CustomEvent, fallbackId: string): Interrupt | undefined {
  if (event.name !== "on_interrupt") return undefined;
  const raised = Raised.parse(event.rawEvent);
  const raw = raised ? raised.value : decoded(event.value);
  const fields = Object(raw);
  return {
    id: raised?.id ?? fallbackId,
    reason: typeof fields.reason === "string" ? fields.reason : REASON,
    message: [raw, fields.message, fields.question].find((text) => typeof text === "string"),
    toolCallId: fields.toolCallId ?? fields.tool_call_id,
    responseSchema: raised?.response_schema ?? fields.responseSchema ?? fields.response_schema,
    expiresAt: fields.expiresAt ?? fields.expires_at,
    metadata: { langgraph: { raw } },
  };
}

/** The event's value is JSON text, unless the graph raised a string. */
function decoded(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(keepNumbers(value)) : value;
  } catch {
    return value;
  }
}

/** What the graph passed to `interrupt()`. */
export function valueOf({ metadata }: Interrupt): unknown {
  return metadata?.langgraph?.raw;
}

/** A batch has no ids, so each of its actions is given the open call that has the same arguments. */
export function batchCallIds(
  interrupt: Interrupt,
  calls: CallRecord[],
): (string | null)[] | undefined {
  const open = calls.filter(({ outcome }) => !outcome);
  return Batch.safeParse(valueOf(interrupt)).data?.action_requests.map(({ name, args }) => {
    const index = open.findIndex(
      (call) => call.name === name && isDeepStrictEqual(call.input, args),
    );
    return index === -1 ? null : open.splice(index, 1)[0]!.callId;
  });
}

/** What `interrupt()` is to return in the graph, or nothing if the graph must not go on. */
export async function answerLangGraph(asking: Asking): Promise<unknown> {
  const { interrupt, calls, key } = asking;
  const { responseSchema } = interrupt;
  const value = valueOf(interrupt);

  const batch = Batch.safeParse(value).data;
  if (batch) {
    const decisions = batch.action_requests.map((asked, index) => {
      const allowed = batch.review_configs[index]?.allowed_decisions;
      return decide({ ...asking, calls: [calls[index]], key: `${key} ${index}` }, asked, allowed);
    });
    const given = await Promise.all(decisions);
    return given.includes(undefined) ? undefined : { decisions: given };
  }
  const single = PerCall.safeParse(value).data;
  if (single) {
    const schema = JSON.stringify(responseSchema ?? {});
    const allowed = DECISIONS.filter((type) => schema.includes(`"const":"${type}"`));
    return decide(asking, single, responseSchema && allowed);
  }

  return answerCode(asking, value);
}

async function decide(
  asking: Asking,
  { name, args }: Action,
  allowed = ["approve", "reject"],
): Promise<object | undefined> {
  if (!allowed.includes("approve")) {
    throw new ExplainedError(
      `The agent asks about ${name} with no way to approve it: its allowed decisions lack "approve"`,
    );
  }
  const verdict = await approve(asking, { name, input: args }, allowed.includes("edit"));
  if (!verdict.allow)
    return allowed.includes("reject") ? { type: "reject", message: verdict.reason } : undefined;
  if (verdict.input === undefined) return { type: "approve" };
  return { type: "edit", edited_action: { name, args: verdict.input } };
}

/** LangGraph takes the answers to several interrupts only as one payload, by their ids. */
export function asOneEntry(entries: ResumeEntry[]): ResumeEntry[] {
  if (entries.length < 2) return entries;
  const payload = Object.fromEntries(entries.map((entry) => [entry.interruptId, entry.payload]));
  return [{ ...entries[0]!, payload }];
}

/**
 * LangGraph's state repeats the whole chat and the page's tools. Each run is sent both anyway, and
 * storing them with every change would grow with the square of the chat.
 */
export function withoutChat(state: unknown): unknown {
  const { messages, tools: _tools, ...rest } = Object(state);
  const isChat = Array.isArray(messages) && messages.some((one) => one?.additional_kwargs);
  return isChat ? rest : state;
}
