import { z } from "zod";
import { upgradeOutcome, upgradeRequest } from "../../journal/upgrade.js";
import { AskShape, FileBlockShape, OutputShape, SourcesShape } from "../../runtime/turn/shapes.js";
import { messageOf } from "../../support/logger.js";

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

const Envelope = z.object({ format: z.literal(FORMAT), version: z.unknown().optional() });

/** Checks a recording, or the text of one. What it throws starts with the place of the fault. */
export function parseRecording(source: unknown): Recording {
  const value = typeof source === "string" ? parseJson(source.replace(/^\uFEFF/, "")) : source;
  const envelope = Envelope.safeParse(value).data;
  if (!envelope) throw new Error(`format: it is not a recording, which has "format": "${FORMAT}"`);
  const { version } = envelope;
  if (typeof version === "number" && version > VERSION) {
    throw new Error(`version: ${version} is from a newer tantra-acp; this one reads ${VERSION}`);
  }
  const { data, error } = Recording.safeParse(value);
  if (!data) {
    const { path, message } = error.issues[0]!;
    throw new Error(`${z.core.toDotPath(path)}: ${message}`);
  }
  checkReferences(data);
  return data;
}

function checkReferences({ turns, children }: Recording): void {
  const ids = new Set<string>();
  for (const [index, { id }] of children.entries()) {
    if (ids.has(id) || id === USER || id === PARENT)
      throw new Error(`children[${index}].id: ${JSON.stringify(id)} is taken`);
    ids.add(id);
  }
  checkTurns(turns, "turns", ids);
  for (const [index, child] of children.entries())
    checkTurns(child.turns, `children[${index}].turns`, ids);
}

function checkTurns(turns: RecordedTurn[], path: string, children: Set<string>): void {
  const checkChild = (place: string, id: string, ...others: string[]): void => {
    if (!children.has(id) && !others.includes(id))
      throw new Error(`${place}: no child has the id ${JSON.stringify(id)}`);
  };
  for (const [turnIndex, { from, steps }] of turns.entries()) {
    checkChild(`${path}[${turnIndex}].from`, from, USER, PARENT);
    const calls = new Set<string | undefined>([undefined]);
    for (const [index, step] of steps.entries()) {
      const place = `${path}[${turnIndex}].steps[${index}]`;
      if (step.type === "tool_call_requested") calls.add(step.callId);
      else if (step.type === "spawn") checkChild(`${place}.child`, step.child);
      else if (step.type === "send") checkChild(`${place}.to`, step.to, PARENT);
      else if ("callId" in step && !calls.has(step.callId)) {
        const id = JSON.stringify(step.callId);
        throw new Error(`${place}.callId: no earlier step of this turn requests the call ${id}`);
      }
    }
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const message = messageOf(cause);
    const lines = text.slice(0, offsetOf(message, text)).split("\n");
    const [reason] = message.split(/( in JSON)? at position|, (\.\.\.)?"/);
    throw new Error(`line ${lines.length}, column ${lines.at(-1)!.length + 1}: ${reason}`, {
      cause,
    });
  }
}

/** V8 gives no position for an unexpected token, so we look for the shortest start that has one. */
function offsetOf(message: string, text: string): number {
  if (!isAboutToken(message)) return Number(/position (\d+)/.exec(message)?.[1] ?? text.length);
  let [sound, broken] = [0, text.length];
  while (broken - sound > 1) {
    const length = (sound + broken) >>> 1;
    try {
      JSON.parse(text.slice(0, length));
      sound = length;
    } catch (error) {
      if (isAboutToken(messageOf(error))) broken = length;
      else sound = length;
    }
  }
  return sound;
}

function isAboutToken(message: string): boolean {
  return message.startsWith("Unexpected token");
}
