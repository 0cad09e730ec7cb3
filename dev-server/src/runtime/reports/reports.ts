/**
 * Works out what `onEvent` is to hear of a commit. A report holds all that it says, because its
 * session may be deleted before it is heard.
 */
import { v4 } from "uuid";
import type { CallRef, EventOf, LoggedEvent } from "../../journal/events.js";
import { callTopic } from "../../journal/outline.js";
import { StoreDamagedError } from "../../journal/store.js";
import type { Draft, Milestone } from "../commits/draft.js";
import type { AboutAsk, DescribedCall, RuntimeEvent } from "./types.js";

const TURN_OUTCOMES = {
  turn_completed: "completed",
  turn_failed: "failed",
  turn_cancelled: "cancelled",
  turn_interrupted: "interrupted",
} as const;

export async function reportsOf(draft: Draft): Promise<RuntimeEvent[]> {
  const { rootId, deleted } = draft.tree;
  const reports: RuntimeEvent[] = [];
  let metadata: Record<string, string> = {};
  try {
    ({ metadata } = await draft.root());
    for (const milestone of draft.milestones)
      for await (const report of reportsAt(draft, milestone, metadata)) reports.push(report);
  } catch (error) {
    // A session that is damaged must still be deletable.
    if (!deleted || !(error instanceof StoreDamagedError)) throw error;
  }
  const about = { at: draft.now, rootId, sessionId: rootId, metadata };
  return deleted ? [...reports, { id: v4(), type: "session_deleted", ...about }] : reports;
}

async function* reportsAt(
  draft: Draft,
  { session, turn, logged }: Milestone,
  metadata: Record<string, string>,
): AsyncGenerator<RuntimeEvent> {
  const { event, seq } = logged;
  const { id: sessionId, rootId, agent } = session;
  const started = turn && (await draft.event(sessionId, turn.seq));
  const requestedBy = started?.type === "turn_started" ? started.input.submittedBy : undefined;
  const at = draft.now;
  const about = { at, rootId, sessionId, metadata, agent, turnId: turn?.id, requestedBy };
  const eventsOf = (topic: string): AsyncIterable<LoggedEvent> =>
    draft.outline(sessionId, topic, seq);
  const callAt = (ref: CallRef): Promise<DescribedCall | undefined> =>
    describeCall(eventsOf(callTopic(ref)));

  async function describeAsk(askId: string): Promise<AboutAsk> {
    let raised!: EventOf<"ask_raised">;
    for await (const earlier of eventsOf(`ask ${askId}`))
      if (earlier.event.type === "ask_raised") raised = earlier.event;
    const { request, call, expiresAt } = raised;
    return { id: v4(), ...about, askId, request, call: call && (await callAt(call)), expiresAt };
  }

  switch (event.type) {
    case "ask_raised":
      // One that an "Always allow" answers at once waits for nobody.
      if (session.pendingAsks.some(({ askId }) => askId === event.askId))
        yield { type: "ask_raised", ...(await describeAsk(event.askId)) };
      return;
    case "ask_answered": {
      const { askId, response, submittedBy: answeredBy } = event;
      const ask = { type: "ask_settled", ...(await describeAsk(askId)) } as const;
      if ("expired" in response) yield { ...ask, outcome: "expired" };
      else yield { ...ask, outcome: "answered", response, answeredBy };
      return;
    }
    case "ask_withdrawn":
      yield { type: "ask_settled", ...(await describeAsk(event.askId)), outcome: "withdrawn" };
      return;
    case "tool_call_completed": {
      const { outcome, result } = event;
      const call = await callAt(event);
      if (call) yield { type: "call_ended", id: v4(), ...about, call, outcome, result };
      return;
    }
    default: {
      for (const askId of event.withdrawnAsks)
        yield { type: "ask_settled", ...(await describeAsk(askId)), outcome: "withdrawn" };
      const usage = { ...session.usage, ...turn?.tokens };
      yield { type: "turn_ended", id: v4(), ...about, outcome: TURN_OUTCOMES[event.type], usage };
    }
  }
}

/** Folds the events of one call. Nothing, if they lack its request. */
export async function describeCall(
  events: AsyncIterable<LoggedEvent>,
): Promise<DescribedCall | undefined> {
  let call: DescribedCall | undefined;
  for await (const { event } of events) {
    if (event.type === "tool_call_requested")
      call = { name: event.name, title: event.title, input: event.args };
    else if (event.type === "tool_call_revised" && call) {
      const { title = call.title, args: input = call.input } = event;
      call = { ...call, title, input };
    }
  }
  return call;
}
