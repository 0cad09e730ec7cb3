import { z } from "zod";
import { checkForm, fillForm, type FormSchema, type PermissionOption } from "#protocol";
import type { AskRequest, AskResponse } from "../../journal/asks.js";
import { storable } from "../limits.js";
import { AskDeclinedError } from "../errors.js";

/** The options of an approval whose agent offers none of its own. */
export const YES_OR_NO: PermissionOption[] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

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
      if (response.remember && !(response.allow && "remember" in request && request.remember))
        return false;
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

/** Unknown fields are refused: with a misspelt `input`, the call would run unedited. */
const Verdict = z.strictObject({
  allow: z.boolean(),
  optionId: z.string().optional(),
  reason: z.string().trim().optional(),
  input: z.unknown().optional(),
  remember: z.boolean().optional(),
});

/** Reads what the backend gives `answerAsk`. Throws a `TypeError` that says why it does not fit. */
export function responseTo(request: AskRequest, given: unknown): AskResponse {
  const response = storable(readAnswer(request, given), "An answer");
  if (fits(request, response)) return response;
  if ("remember" in response && !("remember" in request && request.remember))
    throw new TypeError("This approval does not offer to remember");
  if (request.kind !== "choice") throw new TypeError("This call's input cannot be edited");
  throw new TypeError(`This choice takes one of ${JSON.stringify(request.options)}`);
}

function readAnswer(request: AskRequest, given: unknown): AskResponse {
  if (request.kind === "approval" || request.kind === "link")
    return readVerdict(request.kind === "approval" ? (request.options ?? []) : [], given);
  if (given === false) return { kind: "declined" };
  if (request.kind === "form") {
    if (typeof given !== "object" || given === null || Array.isArray(given))
      throw new TypeError("A form takes an object of values, or false");
    const values = fillForm(request.schema, given as Record<string, unknown>);
    if (typeof values === "string") throw new TypeError(values);
    return { kind: "form", values };
  }
  if (typeof given !== "string") throw new TypeError("This question takes a string, or false");
  return request.kind === "choice"
    ? { kind: "choice", selected: given }
    : { kind: "free_text", text: given };
}

function readVerdict(own: PermissionOption[], given: unknown): AskResponse {
  const offered = own.length > 0 ? own : YES_OR_NO;
  const allows = (id: string): boolean | undefined =>
    offered.find(({ optionId }) => optionId === id)?.kind.startsWith("allow");
  const short = typeof given === "string" ? { allow: allows(given), optionId: given } : given;
  const verdict = Verdict.safeParse(typeof given === "boolean" ? { allow: given } : short).data;
  const once = offered.find(({ kind }) => kind === (verdict?.allow ? "allow_once" : "reject_once"));
  const { allow, optionId = once?.optionId, reason, input, remember } = verdict ?? {};
  // There is always a way to refuse, also where the agent offers none.
  if (allow === undefined || (optionId === undefined ? allow : allows(optionId) !== allow)) {
    const ids = JSON.stringify(offered.map((option) => option.optionId));
    throw new TypeError(
      `An approval takes a boolean, one of ${ids}, or { allow, optionId, reason, input }`,
    );
  }
  return {
    kind: "approval",
    allow,
    ...(own.length > 0 && optionId !== undefined && { optionId }),
    ...(allow ? input !== undefined && { input } : reason && { reason }),
    ...(allow && remember && { remember }),
  };
}

/** What an agent gets. A declined question throws, so that it is never taken for an answer. */
export function heard(response: AskResponse): AskResponse {
  if (response.kind === "declined") throw new AskDeclinedError(response.expired);
  return response;
}
