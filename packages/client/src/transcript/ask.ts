import { ALWAYS_ALLOW, fillForm, listOf } from "#protocol";
import type {
  AnswerExtras,
  AskMessage,
  AskResult,
  FormSchema,
  FormValue,
  FormValues,
} from "#protocol";
import type { ElicitationParams, PermissionParams } from "#protocol";
import { TantraAcpError } from "../errors.js";
import type { AgentRequest } from "./types.js";

/** More than a yes or a no to an approval. */
export interface Verdict {
  allow: boolean;
  /** One of the approval's options. By default, the first that allows or rejects just once. */
  optionId?: string;
  /** Why it is denied. */
  reason?: string;
  /** What the call is to run with, if the approval is `editable`. */
  input?: unknown;
  /** Also allows this tool from now on, if the approval offers to `remember`. */
  remember?: boolean;
}

interface AskOf<Kind, Answer> {
  kind: Kind;
  /** Empty if the server sent none. */
  askId: string;
  title: string;
  body: string | null;
  /** An approval's option ids, or a choice's values. The other kinds have none. */
  options: string[];
  /** When it ends unanswered, in ISO 8601 and by the server's clock. */
  expiresAt: string | null;
  /** The time until then, also where this device's clock is wrong. `Infinity` with no deadline. */
  msLeft(this: void): number;
  /** An answer that does not fit is not sent, and the ask can still be answered. */
  respond(this: void, answer: Answer): void;
  /** Whether the server takes a denial's `reason`, and the declining of a question. */
  declinable: boolean;
  /** Denies an approval, or tells the agent that a question will not be answered. */
  decline(this: void): void;
}

/** A request, in the terms of a dialog. Checking `kind` narrows `respond`. */
export type Ask =
  /** Takes a boolean, one of `options`, or a `Verdict`. */
  | (AskOf<"approval", boolean | string | Verdict> & { editable: boolean; remember: boolean })
  | AskOf<"choice", string>
  | AskOf<"free_text", string>
  | (AskOf<"form", Record<string, FormValue | undefined>> & { schema: FormSchema })
  /** Takes `true` once the user has opened the page, which is `http` or `https`. */
  | (AskOf<"link", boolean> & { url: string });

/** What `respond` takes, for an ask of any kind. */
export type AskAnswer = Parameters<Ask["respond"]>[0];

type Shown<Each> = Each extends Ask
  ? Omit<Each, "askId" | "expiresAt" | "msLeft" | "respond" | "declinable" | "decline">
  : never;

/** `resultOf` gives the objection, in words, to an answer that the server would not accept. */
type Reading = Shown<Ask> & { resultOf(this: void, answer: AskAnswer): AskResult | string };

/**
 * Reads a request as an ask. Its `respond` throws `invalid_params` at an answer that does not fit.
 *
 * @example
 * const ask = askOf(request);
 * if (ask.kind === "approval") ask.respond(confirm(ask.title));
 */
export function askOf(request: AskMessage & Pick<AgentRequest, "respond">): Ask {
  return readAsk(request, fillForm);
}

/** With no `fill`, a form's values are sent unchecked, which spares a page the code of the checks. */
export function readAsk(
  request: AskMessage & Pick<AgentRequest, "respond">,
  fill: typeof fillForm = (_schema, given) => given as FormValues,
): Ask {
  const { sessionId, _meta } = request.params;
  const yesOrNo = request.method === "session/request_permission";
  const { resultOf, ...shown } = yesOrNo
    ? approvalOf(request.params)
    : questionOf(request.params, fill);
  const declinable = _meta?.["tantra-acp"] !== undefined;
  const { expiresAt = null, expiresInMs = Infinity } = _meta?.["tantra-acp"] ?? {};
  const end = Date.now() + expiresInMs;
  const send = (result: AskResult | string): void => {
    if (typeof result !== "string") return request.respond(result);
    // The server would drop such an answer and not ask again, which strands the turn.
    throw new TantraAcpError("invalid_params", result, { sessionId });
  };
  return {
    ...shown,
    askId: _meta?.tantra?.askId ?? "",
    expiresAt,
    msLeft: () => Math.max(0, end - Date.now()),
    respond: (answer: AskAnswer) => send(resultOf(answer)),
    declinable,
    decline: () => {
      if (yesOrNo) return send(resultOf(false));
      send(declinable ? { action: "decline" } : "This server needs an answer to this question");
    },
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

  function select(value: unknown): AskResult | undefined {
    const kind = value === true ? "allow_once" : "reject_once";
    const option = offered.find((one) =>
      typeof value === "boolean" ? one.kind === kind : one.optionId === value,
    );
    // The server takes "deny" for any approval, so there is always a way to refuse.
    const optionId = option?.optionId ?? (value === false || value === "deny" ? "deny" : undefined);
    return optionId === undefined ? undefined : { outcome: { outcome: "selected", optionId } };
  }

  const url = extras?.url ?? "";
  // A dialog opens it, and any other scheme could run code.
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) {
    const resultOf = (answer: AskAnswer): AskResult | string =>
      (typeof answer === "boolean" && select(answer)) || misfit(answer, "link");
    return { kind: "link", title, body: null, options: [], url, resultOf };
  }
  return {
    kind: "approval",
    title,
    body: params.description ?? null,
    options: offered.map(({ optionId }) => optionId),
    editable,
    remember: !!select(ALWAYS_ALLOW),
    resultOf(answer) {
      if (!isObject(answer)) return select(answer) ?? misfit(answer, "approval");
      const { allow, reason, input, remember, optionId: given } = answer as Partial<Verdict>;
      const optionId = remember && allow ? ALWAYS_ALLOW : given;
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

function questionOf(
  { message, requestedSchema: schema, _meta }: ElicitationParams,
  fill: typeof fillForm,
): Reading {
  const words = { title: message ?? "", body: null };
  if (_meta?.["tantra-acp"]?.form) {
    const resultOf = (answer: AskAnswer): AskResult | string => {
      if (!isObject(answer)) return misfit(answer, "form");
      const content = fill(schema, answer);
      return typeof content === "string" ? content : { action: "accept", content };
    };
    return { kind: "form", ...words, options: [], schema, resultOf };
  }
  const choice = schema?.properties?.choice;
  const kind = choice ? "choice" : "free_text";
  const options = listOf(choice?.enum);
  return {
    kind,
    ...words,
    options,
    resultOf(answer) {
      if (typeof answer !== "string" || (options.length > 0 && !options.includes(answer)))
        return misfit(answer, kind);
      return { action: "accept", content: { [choice ? "choice" : "text"]: answer } };
    },
  };
}
