/**
 * Reads what earlier releases stored. In version 1 of the journal event, and up to version 2 of the
 * recording, a form or a link was an extra field on an ask of another kind, and a call ended in
 * one of four outcomes, which a `cause` could refine.
 */
import type { FormSchema, FormValues } from "#protocol";
import type { AskRequest, AskResponse } from "./asks.js";
import { EVENT_VERSION, type LoggedEvent } from "./events.js";

type RequestV1 = AskRequest & { form?: { message: string; schema: FormSchema }; url?: string };
type ResponseV1 = AskResponse & { values?: FormValues; declined?: true };

/** A stored event in today's shape. The store keeps it as it was written. */
export function upgradeEvent(logged: LoggedEvent): LoggedEvent {
  const { version, event } = logged;
  if (version !== 1) return logged;
  if (event.type === "ask_raised") {
    const request = upgradeRequest(event.request);
    return { ...logged, version: EVENT_VERSION, event: { ...event, request } };
  }
  if (event.type === "ask_answered") {
    const response = upgradeResponse(event.response);
    return { ...logged, version: EVENT_VERSION, event: { ...event, response } };
  }
  if (event.type === "tool_call_completed")
    return { ...logged, version: EVENT_VERSION, event: upgradeOutcome(event) };
  return logged;
}

const OUTCOMES_V1 = new Map([
  ["served", "succeeded"],
  ["refused", "denied"],
  ["cancelled", "stopped"],
]);

export function upgradeOutcome<Ended extends { outcome: string }>(
  ended: Ended & { cause?: string },
): Ended {
  const { cause, ...rest } = ended;
  return { ...rest, outcome: cause ?? OUTCOMES_V1.get(ended.outcome) ?? ended.outcome } as Ended;
}

export function upgradeRequest(request: RequestV1): AskRequest {
  const { form, url } = request;
  if (form) return { kind: "form", title: form.message, schema: form.schema };
  return request.kind === "approval" && url ? { kind: "link", title: request.title, url } : request;
}

function upgradeResponse(response: ResponseV1): AskResponse {
  if (response.declined) return { kind: "declined" };
  return response.values ? { kind: "form", values: response.values } : response;
}

/**
 * What makes two asks the same one when a durable turn is run again. Stored ask ids were derived
 * from it, so it keeps the shape of version 1, which had none of the keywords that it leaves out.
 */
export function identityOf(request: AskRequest): RequestV1 {
  if (request.kind === "link") return { ...request, kind: "approval", body: request.url };
  if (request.kind === "approval") {
    const { remember: _remember, ...asked } = request;
    return asked;
  }
  if (request.kind !== "form") return request;
  const { title, schema } = request;
  const fields = Object.entries(schema.properties).map(([name, field]) => {
    const {
      pattern: _p,
      enumNames: _e,
      exclusiveMinimum: _l,
      exclusiveMaximum: _h,
      ...rest
    } = field;
    return [name, rest];
  });
  const form = { message: title, schema: { ...schema, properties: Object.fromEntries(fields) } };
  return { kind: "choice", title, options: ["Answer", "Decline"], form };
}
