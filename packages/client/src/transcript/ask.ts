import { listOf } from "#protocol";
import type { AskMessage, AskResult, ElicitationParams, PermissionParams } from "#protocol";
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

/** `resultOf` gives nothing for a value that the server would not accept. */
type Form = Omit<Ask, "askId" | "respond"> & {
  resultOf(this: void, value: boolean | string): AskResult | undefined;
};

/**
 * Reads a request as an approval, a choice or a free-text question.
 *
 * @example
 * const ask = askOf(request);
 * if (ask.kind === "approval") ask.respond(confirm(ask.title));
 */
export function askOf(request: AskMessage & Pick<AgentRequest, "respond">): Ask {
  const { resultOf, ...shown } =
    request.method === "session/request_permission"
      ? approvalOf(request.params)
      : questionOf(request.params);
  return {
    ...shown,
    askId: request.params._meta?.tantra?.askId ?? "",
    respond(value) {
      const result = resultOf(value);
      // The server would drop such an answer and not ask again, which strands the turn.
      if (!result) {
        const message = `${JSON.stringify(value)} does not answer this ${shown.kind} ask`;
        throw new TantraAcpError("invalid_params", message, {
          sessionId: request.params.sessionId,
        });
      }
      request.respond(result);
    },
  };
}

function approvalOf(params: PermissionParams): Form {
  const offered = listOf(params.options);
  const options = offered.map(({ optionId }) => optionId);
  return {
    kind: "approval",
    title: params.title ?? "",
    body: params.description ?? null,
    options,
    resultOf(value) {
      const kind = value === true ? "allow_once" : "reject_once";
      const option = offered.find((one) =>
        typeof value === "boolean" ? one.kind === kind : one.optionId === value,
      );
      // The server takes "deny" for any approval, so there is always a way to refuse.
      const optionId =
        option?.optionId ?? (value === false || value === "deny" ? "deny" : undefined);
      return optionId === undefined ? undefined : { outcome: { outcome: "selected", optionId } };
    },
  };
}

function questionOf(params: ElicitationParams): Form {
  const choice = params.requestedSchema?.properties?.choice;
  const options = listOf(choice?.enum);
  return {
    kind: choice ? "choice" : "free_text",
    title: params.message ?? "",
    body: null,
    options,
    resultOf(value) {
      if (typeof value !== "string") return undefined;
      if (options.length > 0 && !options.includes(value)) return undefined;
      return { action: "accept", content: { [choice ? "choice" : "text"]: value } };
    },
  };
}
