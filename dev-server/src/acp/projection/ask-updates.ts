import type { Question, SessionUpdate } from "#protocol";
import type { AskRequest, EventOf } from "../../runtime/index.js";

type AskUpdate = SessionUpdate<"_tantra_acp_question">;

export function questionUpdate(
  { askId, request }: EventOf<"ask_raised">,
  toolCallId: string | undefined,
): AskUpdate {
  const question = { ...questionOf(request), toolCallId };
  return { sessionUpdate: "_tantra_acp_question", askId, question };
}

function questionOf(request: AskRequest): Question {
  const { kind, form } = request;
  const shared = { kind, message: form?.message, schema: form?.schema };
  if (request.kind === "free_text") return { ...shared, title: request.prompt };
  if (request.kind === "choice") return { ...shared, title: request.title };
  const { title, body, url, options } = request;
  return { ...shared, title, body, url, options };
}

/** An answer gives its question away, so of a hidden one a client learns only that it came. */
export function answerUpdate(
  { askId, response, submittedBy }: EventOf<"ask_answered">,
  hidden = false,
): AskUpdate {
  if (hidden) return { sessionUpdate: "_tantra_acp_question", askId, answer: {} };
  const { values, declined } = response;
  const given =
    response.kind === "approval"
      ? {
          allow: response.allow,
          optionId: response.optionId,
          reason: response.reason,
          // The input itself goes out with its call, where `view` can redact it.
          edited: response.input !== undefined || undefined,
        }
      : { text: response.kind === "choice" ? response.selected : response.text };
  const answer = declined ? { declined } : values ? { values } : given;
  return { sessionUpdate: "_tantra_acp_question", askId, answer: { ...answer, by: submittedBy } };
}
