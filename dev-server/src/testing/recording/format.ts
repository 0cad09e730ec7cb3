import { z } from "zod";
import type { ToolContent } from "#protocol";
import { isRecord } from "#rpc";

export const FORMAT = "tantra-acp/recording";
export const VERSION = 1;

/** Who started a turn, when it was not one of the session's children. */
export const USER = "user";
export const PARENT = "parent";

const author = z.string().optional();
const call = { callId: z.string(), author };
// Agents send kinds of content that we do not know, and clients are made to cope with them.
const toolContent = z
  .array(
    z.custom<ToolContent>(
      (item) => isRecord(item) && typeof item.type === "string",
      "Invalid input: expected an object with a type",
    ),
  )
  .optional();
const details = {
  title: z.string().optional(),
  kind: z.string().optional(),
  args: z.unknown().optional(),
  content: toolContent,
  locations: z.array(z.object({ path: z.string(), line: z.number().nullish() })).optional(),
};

const AskRequest = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("approval"),
    title: z.string(),
    body: z.string().optional(),
    options: z
      .array(
        z.object({
          optionId: z.string(),
          name: z.string(),
          kind: z.enum(["allow_once", "allow_always", "reject_once", "reject_always"]),
        }),
      )
      .optional(),
  }),
  z.object({ kind: z.literal("choice"), title: z.string(), options: z.array(z.string()) }),
  z.object({ kind: z.literal("free_text"), prompt: z.string() }),
]);

/** The steps that an agent emits just as they are written. */
const Output = z.discriminatedUnion("type", [
  z.object({ type: z.literal("tool_call_requested"), name: z.string(), ...call, ...details }),
  z.object({
    type: z.literal("tool_call_revised"),
    ...call,
    ...details,
    result: z.unknown().optional(),
  }),
  z.object({ type: z.literal("tool_call_started"), ...call }),
  z.object({ type: z.literal("tool_progress"), ...call, message: z.string() }),
  z.object({
    type: z.literal("tool_call_completed"),
    ...call,
    outcome: z.enum(["served", "failed", "refused", "cancelled"]),
    result: z.unknown().optional(),
    content: toolContent,
  }),
  z.object({
    type: z.literal("usage_reported"),
    used: z.number(),
    size: z.number(),
    cost: z.object({ amount: z.number(), currency: z.string() }).nullish(),
  }),
  z.object({
    type: z.literal("plan_updated"),
    entries: z.array(
      z.object({
        content: z.string(),
        priority: z.enum(["high", "medium", "low"]),
        status: z.enum(["pending", "in_progress", "completed", "cancelled"]),
      }),
    ),
  }),
  z.object({ type: z.literal("compaction_applied"), summary: z.string() }),
  z.object({
    type: z.literal("notice_raised"),
    severity: z.enum(["info", "warning", "error"]),
    title: z.string(),
    body: z.string().optional(),
  }),
]);

const Step = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["say", "think"]), chunks: z.array(z.string()), author }),
  z.object({
    type: z.literal("ask"),
    request: AskRequest,
    callId: z.string().optional(),
    answer: z.union([z.boolean(), z.string()]).optional(),
  }),
  z.object({ type: z.literal("spawn"), child: z.string(), input: z.string() }),
  z.object({ type: z.literal("send"), to: z.string(), text: z.string() }),
  z.object({ type: z.literal("finish"), result: z.unknown() }),
  ...Output.options,
]);

const Turn = z.object({
  from: z.string(),
  prompt: z.string().optional(),
  steps: z.array(Step),
  stopReason: z.enum(["max_steps", "max_tokens", "refusal"]).optional(),
  error: z.string().optional(),
});

export const Recording = z.object({
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  title: z.string().optional(),
  turns: z.array(Turn),
  children: z
    .array(z.object({ id: z.string(), title: z.string(), turns: z.array(Turn) }))
    .default([]),
});

/** A session and its subagents as plain JSON, with no session ids and no timestamps. */
export type Recording = z.infer<typeof Recording>;
export type RecordedTurn = z.infer<typeof Turn>;
export type Step = z.infer<typeof Step>;
export type StepOf<Type extends Step["type"]> = Step & { type: Type };

export function stringify(recording: Recording): string {
  return `${JSON.stringify(recording, null, 2)}\n`;
}
