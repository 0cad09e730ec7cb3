/** The ways in which an ask gets its answer: from a person, from an "Always allow", or from its deadline. */
import { answerableAsks } from "../../journal/ask-index.js";
import { stampsOf, type AskResponse, type EventOf } from "../../journal/events.js";
import type { SessionHeader } from "../../journal/header.js";
import { deriveId } from "../../support/ids.js";
import type { Draft } from "../commits/draft.js";
import type { AnswerCommand } from "./commands.js";
import { declining, fits } from "./responses.js";

/** They are in the root's header, which is stored again with each commit. */
const MAX_ALLOWANCES = 200;

interface OpenAsk {
  session: SessionHeader;
  raised: EventOf<"ask_raised">;
  seq: number;
}

/** False if the ask is no longer pending, its deadline has passed, or the response does not fit it. */
export async function answer(draft: Draft, command: AnswerCommand): Promise<boolean> {
  const { commandId, sessionId, askId, response, submittedBy } = command;
  const ask = await openAsk(draft, sessionId, askId);
  if (!ask || endIfLate(draft, ask) || !fits(ask.raised.request, response)) return false;
  const { call, covers } = ask.raised;
  const remembers = response.kind === "approval" && response.remember;
  if (remembers && (!covers || covers.user !== submittedBy)) return false;
  if (!(await draft.admit(commandId, ["answer", askId, response, submittedBy]))) return false;
  appendAnswer(draft, ask, command);
  if (call && response.kind === "approval" && response.input !== undefined) {
    // In the same commit, so that the transcript never shows an input other than the one that runs.
    const revision = { ...call, ...stampsOf(ask.raised), args: response.input };
    draft.append(ask.session, { type: "tool_call_revised", ...revision });
  }
  if (remembers && covers) {
    const root = await draft.root();
    const allowances = [...(root.allowances ?? []), { id: askId, ...covers }];
    draft.update(root, { allowances: allowances.slice(-MAX_ALLOWANCES) });
  }
  return true;
}

/** Ends an ask whose deadline has passed. It leaves any other as it is. */
export async function expire(draft: Draft, sessionId: string, askId: string): Promise<void> {
  const ask = await openAsk(draft, sessionId, askId);
  if (ask) endIfLate(draft, ask);
}

/** An answer that no client sent has no command, so its id is derived from the ask's. */
export function appendAnswer(
  draft: Draft,
  { session, raised: { askId }, seq }: OpenAsk,
  given: Pick<AnswerCommand, "response" | "submittedBy"> & { commandId?: string },
): void {
  const { response, submittedBy, commandId = deriveId(session.id, "answer", askId) } = given;
  const othersPending = session.pendingAsks.length > 1;
  const answered = { askId, response, commandId, submittedBy, othersPending };
  draft.append(session, { type: "ask_answered", ...answered, raisedSeq: seq });
}

async function openAsk(
  draft: Draft,
  sessionId: string,
  askId: string,
): Promise<OpenAsk | undefined> {
  const session = await draft.session(sessionId);
  const pending = answerableAsks(session).find((ask) => ask.askId === askId);
  if (!pending) return undefined;
  const raised = await draft.event(sessionId, pending.seq);
  return raised?.type === "ask_raised" ? { session, raised, seq: pending.seq } : undefined;
}

function endIfLate(draft: Draft, ask: OpenAsk): boolean {
  const { expiresAt, request } = ask.raised;
  if (expiresAt === undefined || draft.now < expiresAt) return false;
  appendAnswer(draft, ask, { response: { ...declining(request), expired: true } as AskResponse });
  return true;
}
