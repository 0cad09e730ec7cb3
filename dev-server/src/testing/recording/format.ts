import { z } from "zod";
import { upgradeOutcome, upgradeRequest } from "../../journal/upgrade.js";
import { AskShape, FileBlockShape, OutputShape, SourcesShape } from "../../runtime/turn/shapes.js";

export const FORMAT = "tantra-acp/recording";
export const VERSION = 3;

/** Who started a turn, when it was not one of the session's children. */
export const USER = "user";
export const PARENT = "parent";

const author = z.string().optional();

const Step = z.discriminatedUnion("type", [
  z.object({
    type: z.enum(["say", "think"]),
    chunks: z.array(z.string()),
    sources: SourcesShape.optional(),
    author,
  }),
  z.object({
    type: z.literal("ask"),
    request: z.preprocess((request) => upgradeRequest(Object(request)), AskShape),
    callId: z.string().optional(),
    expiresInMs: z.number().min(0).optional(),
    /** Nobody answered before that deadline. */
    expired: z.literal(true).optional(),
    /** Null if the question was declined. */
    answer: z.union([z.boolean(), z.string(), z.record(z.string(), z.unknown())]).nullish(),
    reason: z.string().optional(),
    /** What the user changed the call's input to. */
    input: z.unknown().optional(),
  }),
  z.object({
    type: z.literal("spawn"),
    child: z.string(),
    input: z.string(),
    /** The call that waits for the child's answer. */
    callId: z.string().optional(),
  }),
  z.object({ type: z.literal("send"), to: z.string(), text: z.string() }),
  z.object({ type: z.literal("finish"), result: z.unknown() }),
  ...OutputShape.options,
]);

function upgradeStep(step: unknown): unknown {
  return Object(step).type === "tool_call_completed" ? upgradeOutcome(Object(step)) : step;
}

const Turn = z.object({
  from: z.string(),
  prompt: z.string().optional(),
  /** The prompt joined the turn before it. It does so again if it is waiting to steer by then. */
  steered: z.literal(true).optional(),
  /** What came with the prompt. Like the prompt, these are not played. */
  attachments: z.array(FileBlockShape).optional(),
  context: z.record(z.string(), z.unknown()).optional(),
  steps: z.array(z.preprocess(upgradeStep, Step)),
  stopReason: z.enum(["max_steps", "max_tokens", "refusal"]).optional(),
  error: z.string().optional(),
});

export const Recording = z.object({
  format: z.literal(FORMAT),
  /** The asks and outcomes of an earlier version are read into today's shape. All else has only been added to. */
  version: z.literal([1, 2, VERSION]),
  title: z.string().optional(),
  /** The members of a room that speak in it. */
  members: z
    .array(z.object({ id: z.string(), name: z.string(), description: z.string().optional() }))
    .optional(),
  turns: z.array(Turn),
  children: z
    .array(z.object({ id: z.string(), title: z.string(), turns: z.array(Turn) }))
    .default([]),
  /** The bytes of the files that it links to, in base64, by their ids. */
  files: z.record(z.string(), z.base64()).optional(),
});

/**
 * A session and its subagents as plain JSON, with no session ids and no timestamps. Its fields are
 * listed in docs/internals/formats.md.
 */
export type Recording = z.infer<typeof Recording>;
export type RecordedTurn = z.infer<typeof Turn>;
export type Step = z.infer<typeof Step>;
export type StepOf<Type extends Step["type"]> = Step & { type: Type };

export function stringify(recording: Recording): string {
  return `${JSON.stringify(recording, null, 2)}\n`;
}

/** The ids of the room's members who speak in these turns. */
export function authorsIn(turns: RecordedTurn[]): string[] {
  const steps = turns.flatMap((turn) => turn.steps);
  return [...new Set(steps.flatMap((step) => ("author" in step && step.author) || []))];
}
