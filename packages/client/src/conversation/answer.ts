/** An answer to our own server, from a chat or an inbox. It needs no writer and no open session. */
import { ANSWER_ASK, type AnswerAsk, type AnswerReceipt } from "#protocol";
import type { AskResult, PermissionOption } from "#protocol";
import type { Conversation, UserCommand } from "./conversation.js";

/** A click, as it waits in the outbox under the id of its ask. */
export interface Click {
  answer: AnswerAsk;
  /** The answer in the words that its user saw. */
  words: string;
  /** The id of the notice that tells why it did not count. */
  noticeId: string;
}

export function wordsOf(options: PermissionOption[], result: AskResult): string {
  if ("content" in result) return Object.values(result.content ?? {}).join(", ");
  if ("action" in result || !("optionId" in result.outcome)) return "Decline";
  const chosen = result.outcome.optionId;
  return options.find(({ optionId }) => optionId === chosen)?.name ?? chosen;
}

export function tooLate(
  session: Conversation,
  words: string,
  noticeId?: string,
  description = "The question had ended.",
): "gone" {
  return session.warn("too_late", `“${words}” came too late.`, noticeId, description);
}

/** The server remembers the command's id, so a repeat learns whether the first attempt counted. */
export function clickCommand(
  session: Conversation,
  click: Click,
  onCounted?: () => void,
): UserCommand {
  const { answer, words, noticeId } = click;
  const { askId } = answer;
  return {
    id: askId,
    kind: "answer",
    waitsFor: ["stop"],
    action: { kind: "answer", askId },
    saved: click,
    async send(peer) {
      const { counted } = await peer.call<AnswerReceipt>(ANSWER_ASK, { ...answer });
      session.notices.retract(noticeId);
      if (!counted) return tooLate(session, words, noticeId);
      onCounted?.();
      return "gone";
    },
    refused(error) {
      session.showFailure(error, noticeId);
      // The server has waited for its store before it says so, which spaces the attempts.
      return error.code === "unavailable" ? "waiting" : "gone";
    },
  };
}
