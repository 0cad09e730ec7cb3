import { z } from "zod";
import { messageOf } from "../../support/logger.js";
import { FORMAT, PARENT, Recording, USER, VERSION, type RecordedTurn } from "./format.js";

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
