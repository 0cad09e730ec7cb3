/** The interrupts that an endpoint waits on, from the run that raises them to the one that answers. */
import type { Interrupt, ResumeEntry } from "@ag-ui/client";
import { ExplainedError, type CallRecord, type Turn } from "../../runtime/index.js";
import { answerLangGraph, batchCallIds, isFromLangGraph, valueOf } from "./langgraph.js";
import type { AgUiOptions } from "./options.js";
import { answerCode, answerQuestion, isBlind, type Asking } from "./questions.js";

/** A year. An endpoint may write "never" as a date that no ask can have. */
const NEVER_MS = 365 * 24 * 3_600_000;

/** `callIds` lists the calls of an interrupt that is about several and gives no ids for them. */
type KeptInterrupt = Interrupt & { callIds?: (string | null)[] };

/** The interrupts that the endpoint waits on, as the session's memory keeps them. */
export interface Waiting {
  turnId: string;
  runId: string;
  interrupts: KeptInterrupt[];
  /** Their answers were on their way, and nobody knows what the endpoint did with them. */
  sent?: true;
}

export interface ResumeItem {
  entry: ResumeEntry;
  /** The calls that the interrupt was about. */
  callIds: string[];
}

export function waitingIn({ session }: Turn): Waiting | undefined {
  return (session.memory.agUiWaiting as Waiting | null) ?? undefined;
}

export function remember(turn: Turn, waiting: Waiting | undefined): Promise<void> {
  return turn.patch({ memory: { agUiWaiting: waiting ?? null } });
}

/** Stores a run's interrupts. It then throws if one would have the user allow what nobody can see. */
export async function startWaiting(
  turn: Turn,
  runId: string,
  raised: Interrupt[],
  calls: CallRecord[],
): Promise<Waiting> {
  const interrupts = raised.map((one) => ({ ...one, callIds: batchCallIds(one, calls) }));
  const waiting = { turnId: turn.id, runId, interrupts };
  await remember(turn, waiting);
  if (raised.some((one) => isBlind(one, calls, valueOf(one) ?? suspendedWith(one)))) {
    throw new ExplainedError(
      "The agent waits for an answer, but its interrupt has no message and describes no tool call",
    );
  }
  return waiting;
}

/** False once their turn is over, or their answers may have been sent: a tool must not run twice. */
export function isAnswerable({ turnId, sent }: Waiting, turn: Turn): boolean {
  return turnId === turn.id && !sent;
}

export function callIdsOf(interrupt: KeptInterrupt): string[] {
  return placesOf(interrupt).filter((callId) => typeof callId === "string");
}

function placesOf({ callIds, toolCallId }: KeptInterrupt): (string | null | undefined)[] {
  return callIds ?? [toolCallId];
}

/** The protocol needs every interrupt answered, so one that gets no answer from the user is cancelled. */
export function answersTo(
  turn: Turn,
  waiting: Waiting,
  turnCalls: CallRecord[],
  { approval: rule }: AgUiOptions,
): Promise<ResumeItem[]> {
  return Promise.all(
    waiting.interrupts.map(async (interrupt): Promise<ResumeItem> => {
      const calls = placesOf(interrupt).map((id) =>
        turnCalls.findLast((call) => call.callId === id),
      );
      const key = `${waiting.runId} ${interrupt.id}`;
      const asking = { turn, interrupt, calls, key, expiresInMs: timeLeft(interrupt), rule };
      const payload = isAnswerable(waiting, turn) ? await answer(asking) : undefined;
      const outcome =
        payload === undefined || timeLeft(interrupt) === 0
          ? { status: "cancelled" as const }
          : { status: "resolved" as const, payload };
      return { entry: { interruptId: interrupt.id, ...outcome }, callIds: callIdsOf(interrupt) };
    }),
  );
}

function answer(asking: Asking): Promise<unknown> {
  const { interrupt } = asking;
  if (isFromLangGraph(interrupt)) return answerLangGraph(asking);
  if (isFromMastra(interrupt)) return answerCode(asking, suspendedWith(interrupt));
  return answerQuestion(asking);
}

function timeLeft({ expiresAt = "" }: Interrupt): number | undefined {
  const ms = Date.parse(expiresAt) - Date.now();
  return ms < NEVER_MS ? Math.max(ms, 0) : undefined;
}

export function isFromMastra({ metadata }: Interrupt): boolean {
  return metadata?.mastra !== undefined;
}

/** Mastra sends no events for a call that waits, and describes it only in the interrupt. */
export function waitingCallIn({
  toolCallId: callId,
  metadata,
}: Interrupt): { callId: string; name: string; input: unknown } | undefined {
  const { toolName: name, args: input } = Object(metadata?.mastra);
  return callId && typeof name === "string" ? { callId, name, input } : undefined;
}

/** What a tool passed to `suspend()`. */
function suspendedWith({ metadata }: Interrupt): unknown {
  return metadata?.mastra?.suspendPayload;
}
