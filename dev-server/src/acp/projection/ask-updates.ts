import type { Answer, Question, SessionUpdate } from "#protocol";
import type { AskRequest, AskResponse, EventOf } from "../../runtime/index.js";

type AskUpdate = SessionUpdate<"_tantra_acp_question">;

export function questionUpdate(
  { askId, request }: EventOf<"ask_raised">,
  toolCallId: string | undefined,
): AskUpdate {
  const question = { ...questionOf(request), toolCallId };
  return { sessionUpdate: "_tantra_acp_question", askId, question };
}

function questionOf(request: AskRequest): Question {
  if (request.kind === "free_text") return { kind: request.kind, title: request.prompt };
  if (request.kind === "choice") return { kind: request.kind, title: request.title };
  if (request.kind !== "approval") return request;
  const { kind, title, body, options } = request;
  return { kind, title, body, options };
}

/** An answer gives its question away, so of a hidden one a client learns only that it came. */
export function answerUpdate(
  { askId, response, submittedBy }: EventOf<"ask_answered">,
  hidden = false,
): AskUpdate {
  const answer = hidden ? {} : { ...answerOf(response), by: submittedBy };
  return { sessionUpdate: "_tantra_acp_question", askId, answer };
}

function answerOf(response: AskResponse): Answer {
  if ("steered" in response)
    return {
      steered: true,
      ...(response.kind === "approval" ? { allow: false } : { declined: true }),
    };
  if (response.kind === "declined") return { declined: true, expired: response.expired };
  if (response.kind === "form") return { values: response.values };
  if (response.kind === "choice") return { text: response.selected };
  if (response.kind === "free_text") return { text: response.text };
  const { allow, optionId, reason, input, expired, remember, rememberedFrom } = response;
  const remembered = rememberedFrom !== undefined || undefined;
  // The input itself goes out with its call, where `view` can redact it.
  return {
    allow,
    optionId,
    reason,
    edited: input !== undefined || undefined,
    expired,
    remember,
    remembered,
  };
}
