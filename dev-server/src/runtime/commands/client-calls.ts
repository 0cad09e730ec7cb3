/** The commands by which a browser takes a tool call and reports on it. */
import { callKey, type CallRef } from "../../journal/events.js";
import type { ClientCall, SessionHeader } from "../../journal/header.js";
import type { Draft } from "../commits/draft.js";

export interface ClientRun {
  sessionId: string;
  call: CallRef;
  /** Drawn by the tab for one run of its handler, and known to no other. */
  runId: string;
}

export type ClientResult = { result?: unknown } | { error: string };

export function clientCallIn({ turn }: SessionHeader, ref: CallRef): ClientCall | undefined {
  return turn?.clientCalls?.find((call) => callKey(call) === callKey(ref));
}

/** Gives the call to this run, unless another has it. True also for a retry. */
export async function startClientRun(draft: Draft, run: ClientRun): Promise<boolean> {
  const session = await draft.session(run.sessionId);
  const call = clientCallIn(session, run.call);
  if (!call || session.turn?.cancelled) return false;
  if (call.run) return renewClientRun(draft, run);
  call.run = { id: run.runId, renewals: 0 };
  draft.append(session, { type: "tool_call_started", ...run.call, ...call.stamps });
  return true;
}

/** Tells the turn that the tab is still there. False if the call is not, or no longer, this run's. */
export async function renewClientRun(draft: Draft, run: ClientRun): Promise<boolean> {
  const session = await draft.session(run.sessionId);
  const held = clientCallIn(session, run.call)?.run;
  if (held?.id !== run.runId) return false;
  held.renewals++;
  draft.update(session, {});
  return true;
}

/** False if the call is not, or no longer, this run's. */
export async function finishClientRun(
  draft: Draft,
  run: ClientRun,
  ending: ClientResult,
): Promise<boolean> {
  const session = await draft.session(run.sessionId);
  const call = clientCallIn(session, run.call);
  if (call?.run?.id !== run.runId) return false;
  const outcome =
    "error" in ending
      ? ({ outcome: "failed", result: ending.error } as const)
      : ({ outcome: "succeeded", result: ending.result } as const);
  draft.append(session, { type: "tool_call_completed", ...run.call, ...call.stamps, ...outcome });
  return true;
}
