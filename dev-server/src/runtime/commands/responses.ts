import { checkForm, type FormValues } from "#protocol";
import type { AskRequest, AskResponse } from "../../journal/asks.js";
import { AskDeclinedError } from "../errors.js";

/** Says no to any ask. */
export function declining({ kind }: AskRequest): AskResponse {
  return kind === "approval" ? { kind, allow: false } : { ...blank(kind), declined: true };
}

/** Answers the whole of an ask's form. */
export function filling({ kind }: AskRequest, values: FormValues): AskResponse {
  return { ...(kind === "approval" ? { kind, allow: true } : blank(kind)), values };
}

function blank(kind: "choice" | "free_text"): AskResponse {
  return kind === "choice" ? { kind, selected: "" } : { kind, text: "" };
}

export function fits(request: AskRequest, response: AskResponse): boolean {
  if (request.kind !== response.kind) return false;
  if (response.declined) return request.kind !== "approval";
  if (response.values) {
    return !!request.form && checkForm(request.form.schema, response.values).problems.length === 0;
  }
  if (request.kind === "choice" && response.kind === "choice") {
    return request.options.length === 0 || request.options.includes(response.selected);
  }
  if (request.kind === "approval" && response.kind === "approval") {
    return response.input === undefined || (response.allow && request.editable === true);
  }
  return true;
}

/** What an agent gets. A declined question throws, so that its blank is never taken for an answer. */
export function heard(response: AskResponse): AskResponse {
  if (response.declined) throw new AskDeclinedError();
  return response;
}
