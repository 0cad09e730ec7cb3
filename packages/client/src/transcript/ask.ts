import { checkForm, describeProblem, listOf } from "#protocol";
import type { AnswerExtras, AskMessage, AskResult, FormSchema, FormValue } from "#protocol";
import type { ElicitationParams, PermissionParams } from "#protocol";
import { TantraAcpError } from "../errors.js";
import type { AgentRequest } from "./types.js";

/** A request, in the terms of a dialog. */
export interface Ask {
  kind: "approval" | "choice" | "free_text";
  /** Empty if the server sent none. */
  askId: string;
  title: string;
  body: string | null;
  /** An approval's option ids, or a choice's values. Free text has none. */
  options: string[];
  /**
   * Takes a boolean or an offered option id for an approval, and a string for the others.
   * Anything else throws `invalid_params`, and the request can still be answered.
   */
  respond(this: void, value: boolean | string): void;
}

/** More than a yes or a no to an approval. */
export interface Verdict {
  allow: boolean;
  /** One of the approval's options. By default, the first that allows or rejects just once. */
  optionId?: string;
  /** Why it is denied. */
  reason?: string;
  /** What the call is to run with, if the approval is `editable`. */
  input?: unknown;
}

/** A boolean, an option's id or a `Verdict`; a choice or a text; or the values of a form. */
export type AskAnswer = boolean | string | Verdict | Record<string, FormValue | undefined>;

/** What an ask can have on top of its kind. A dialog that ignores all of it can still answer. */
export interface AskDetails {
  /**
   * Set for a form, which `respond` takes as an object. `kind`, `title` and `options` are then its
   * first question: answering that with a string brings the fields one by one.
   */
  schema: FormSchema | null;
  /** What the agent says of a form as a whole. For any other ask, the same as `title`. */
  message: string;
  /** Set for an approval that asks the user to open a web page. Allow it once they have. */
  url: string | null;
  editable: boolean;
}

/** The details and `decline` are absent against a server that lacks them, as the Python one does. */
export interface DetailedAsk extends Ask, Partial<AskDetails> {
  /** What does not fit throws `invalid_params`, and the request can still be answered. */
  respond(this: void, answer: AskAnswer): void;
  /** Denies an approval, or tells the agent that a question will not be answered. */
  decline?(this: void): void;
}

/** `resultOf` gives the objection, in words, to an answer that the server would not accept. */
type Reading = Omit<Ask, "askId" | "respond"> & {
  details: AskDetails;
  resultOf(this: void, answer: AskAnswer): AskResult | string;
};

/**
 * Reads a request as an approval, a choice or a free-text question.
 *
 * @example
 * const ask = askOf(request);
 * if (ask.kind === "approval") ask.respond(confirm(ask.title));
 */
export function askOf(request: AskMessage & Pick<AgentRequest, "respond">): DetailedAsk {
  const { resultOf, details, ...shown } =
    request.method === "session/request_permission"
      ? approvalOf(request.params)
      : questionOf(request.params);
  const send = (result: AskResult | string): void => {
    if (typeof result !== "string") return request.respond(result);
    // The server would drop such an answer and not ask again, which strands the turn.
    throw new TantraAcpError("invalid_params", result, { sessionId: request.params.sessionId });
  };
  const decline = (): void =>
    send(shown.kind === "approval" ? resultOf(false) : { action: "decline" });
  return {
    ...shown,
    ...(request.params._meta?.["tantra-acp"] && { ...details, decline }),
    askId: request.params._meta?.tantra?.askId ?? "",
    respond: (answer) => send(resultOf(answer)),
  };
}

function misfit(answer: unknown, kind: Ask["kind"]): string {
  return `${JSON.stringify(answer)} does not answer this ${kind} ask`;
}

function isObject(answer: unknown): answer is Record<string, unknown> {
  return typeof answer === "object" && answer !== null && !Array.isArray(answer);
}

function marked(result: AskResult, extras: AnswerExtras): AskResult {
  return { ...result, _meta: { "tantra-acp": extras } };
}

function approvalOf(params: PermissionParams): Reading {
  const offered = listOf(params.options);
  const extras = params._meta?.["tantra-acp"];
  const editable = extras?.editable === true;
  const title = params.title ?? "";
  // It ends up in a link, where any other scheme could run code.
  const url = /^https?:\/\//i.test(extras?.url ?? "") ? extras!.url! : null;

  function select(value: unknown): AskResult | undefined {
    const kind = value === true ? "allow_once" : "reject_once";
    const option = offered.find((one) =>
      typeof value === "boolean" ? one.kind === kind : one.optionId === value,
    );
    // The server takes "deny" for any approval, so there is always a way to refuse.
    const optionId = option?.optionId ?? (value === false || value === "deny" ? "deny" : undefined);
    return optionId === undefined ? undefined : { outcome: { outcome: "selected", optionId } };
  }

  return {
    kind: "approval",
    title,
    body: params.description ?? null,
    options: offered.map(({ optionId }) => optionId),
    details: { message: title, schema: null, url, editable },
    resultOf(answer) {
      if (!isObject(answer)) return select(answer) ?? misfit(answer, "approval");
      const { allow, optionId, reason, input } = answer as Partial<Verdict>;
      const result = select(optionId ?? allow);
      const named = offered.find((one) => one.optionId === optionId);
      const allows = optionId === undefined ? allow === true : !!named?.kind.startsWith("allow");
      if (!result || allows !== allow || typeof (reason ?? "") !== "string")
        return misfit(answer, "approval");
      if (!allow) return reason && extras ? marked(result, { reason }) : result;
      if (input === undefined) return result;
      // Allowing without the edit would run something that the user did not agree to.
      return editable ? marked(result, { input }) : "This call's input cannot be edited";
    },
  };
}

function questionOf({ message, requestedSchema, _meta }: ElicitationParams): Reading {
  const extras = _meta?.["tantra-acp"];
  const schema = extras?.firstQuestion ? requestedSchema : null;
  const choice = requestedSchema?.properties?.choice;
  const { kind, title, options } = extras?.firstQuestion ?? {
    kind: choice ? "choice" : "free_text",
    title: message ?? "",
    options: listOf(choice?.enum),
  };
  return {
    kind,
    title,
    body: null,
    options,
    details: { message: message ?? "", schema, url: null, editable: false },
    resultOf(answer) {
      if (schema && isObject(answer)) {
        const { values, problems } = checkForm(schema, answer);
        const objections = problems.map((it) => `${it.name} must be ${describeProblem(it)}`);
        return objections.join("; ") || { action: "accept", content: values };
      }
      if (typeof answer !== "string" || (options.length > 0 && !options.includes(answer)))
        return misfit(answer, kind);
      const content = { [kind === "choice" ? "choice" : "text"]: answer };
      const result = { action: "accept", content } as const;
      return schema ? marked(result, { firstQuestion: true }) : result;
    },
  };
}
