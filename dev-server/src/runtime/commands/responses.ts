import { checkForm, type FormSchema } from "#protocol";
import type { AskRequest, AskResponse } from "../../journal/asks.js";
import { AskDeclinedError } from "../errors.js";

/** Says no to any ask. */
export function declining({ kind }: AskRequest): AskResponse {
  const yesOrNo = kind === "approval" || kind === "link";
  return yesOrNo ? { kind: "approval", allow: false } : { kind: "declined" };
}

/** The answer to a form, with its defaults filled in. Nothing, if the values do not fit. */
export function filling(
  schema: FormSchema,
  given: Record<string, unknown>,
): AskResponse | undefined {
  const { values, problems } = checkForm(schema, given);
  return problems.length === 0 ? { kind: "form", values } : undefined;
}

/** Whether a response is one that this request takes. */
export function fits(request: AskRequest, response: AskResponse): boolean {
  switch (response.kind) {
    case "approval":
      if (response.input === undefined)
        return request.kind === "approval" || request.kind === "link";
      return request.kind === "approval" && request.editable === true && response.allow;
    case "choice":
      if (request.kind !== "choice") return false;
      return request.options.length === 0 || request.options.includes(response.selected);
    case "form":
      return request.kind === "form" && filling(request.schema, response.values) !== undefined;
    case "declined":
      return declining(request).kind === "declined";
    default:
      return request.kind === response.kind;
  }
}

/** What an agent gets. A declined question throws, so that it is never taken for an answer. */
export function heard(response: AskResponse): AskResponse {
  if (response.kind === "declined") throw new AskDeclinedError();
  return response;
}
