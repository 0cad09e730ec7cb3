import { z } from "zod";
import {
  ALWAYS_ALLOW,
  type AskExtras,
  type AskMessage,
  type FormSchema,
  type PermissionOption,
  choicesOf,
  type FormField,
} from "#protocol";
import type { AskRequest, AskResponse, EventOf } from "../../runtime/index.js";
import { filling, YES_OR_NO } from "../../runtime/index.js";
import type { Peer } from "../peer.js";
import { callIdOf } from "./project.js";

type Recipient = Pick<Peer, "dialect" | "extended" | "opensUrls">;
type YesOrNo = Extract<AskRequest, { kind: "approval" | "link" }>;
type QuestionRequest = Exclude<AskRequest, YesOrNo>;

const AskReply = z
  .object({
    outcome: z.object({ outcome: z.string(), optionId: z.string().optional() }),
    action: z.string(),
    content: z.record(z.string(), z.unknown()).nullable(),
    _meta: z.unknown(),
  })
  .partial();
const Extras = z.object({
  "tantra-acp": z.object({ reason: z.string().trim(), input: z.unknown() }).partial().default({}),
});
type AskReply = z.infer<typeof AskReply> & z.infer<typeof Extras>["tantra-acp"];

export function askMessage(
  sessionId: string,
  { askId, request, call, author, expiresAt }: EventOf<"ask_raised">,
  client: Recipient,
): AskMessage {
  const toolCallId = call && callIdOf(sessionId, call);
  const extras = client.extended ? { ...extrasOf(request), author, expiresAt } : undefined;
  const _meta = { tantra: { askId }, "tantra-acp": extras };

  if (request.kind !== "approval" && request.kind !== "link") {
    const message = request.kind === "free_text" ? request.prompt : request.title;
    const schema = schemaOf(request, message);
    const requestedSchema = client.dialect === "plain" ? strictForm(schema) : schema;
    return {
      method: "elicitation/create",
      params: { sessionId, toolCallId, mode: "form", message, requestedSchema, _meta },
    };
  }
  const { title } = request;
  if (request.kind === "link" && client.opensUrls) {
    const page = { mode: "url", message: title, elicitationId: askId, url: request.url } as const;
    const params = { sessionId, toolCallId, ...page, _meta };
    // Our own client never asks for this mode, so its types leave it out.
    return { method: "elicitation/create", params } as unknown as AskMessage;
  }
  const params = {
    sessionId,
    title,
    description: request.kind === "link" ? request.url : request.body || undefined,
    subject: toolCallId ? { type: "tool_call" as const, toolCall: { toolCallId } } : undefined,
    options: optionsOf(request, client),
    _meta,
  };
  return { method: "session/request_permission", params };
}

function extrasOf(request: AskRequest): AskExtras {
  if (request.kind === "approval") return { editable: request.editable };
  if (request.kind === "link") return { url: request.url };
  return request.kind === "form" ? { form: true } : {};
}

/** In the profile, a choice and a text are forms with the one field `choice` or `text`. */
function schemaOf(request: QuestionRequest, title: string): FormSchema {
  if (request.kind === "form") return request.schema;
  const name = request.kind === "choice" ? "choice" : "text";
  const options =
    request.kind === "choice" && request.options.length > 0 ? request.options : undefined;
  const field = { type: "string", title, enum: options } as const;
  return { type: "object", properties: { [name]: field }, required: [name] };
}

/** What a client's reply answers. One that cancels or makes no sense answers nothing. */
export function responseOf(
  request: AskRequest,
  result: unknown,
  client: Recipient,
): AskResponse | undefined {
  const plain = AskReply.safeParse(result).data;
  const extras = Extras.safeParse((client.extended && plain?._meta) || {}).data;
  if (!plain || !extras) return undefined;
  const reply = { ...plain, ...extras["tantra-acp"] };
  return request.kind === "approval" || request.kind === "link"
    ? verdictIn(reply, request, client)
    : answerIn(reply, request, client);
}

function verdictIn(reply: AskReply, request: YesOrNo, client: Recipient): AskResponse | undefined {
  const { outcome, action, reason, input } = reply;
  if (request.kind === "link" && client.opensUrls) {
    const answered = action === "accept" || action === "decline";
    return answered ? { kind: "approval", allow: action === "accept" } : undefined;
  }
  if (outcome?.outcome !== "selected") return undefined;
  const { optionId } = outcome;
  const own = ownOptions(request, client);
  const option = optionsOf(request, client).find((offered) => offered.optionId === optionId);
  if (!option && optionId !== "deny") return undefined;
  const allow = option?.kind.startsWith("allow") ?? false;
  // The Runtime knows only what the agent allowed, and not that `view` has ruled an edit out.
  const isEditable = request.kind === "approval" && request.editable;
  if (allow && input !== undefined && !isEditable) return undefined;
  const remember = optionId === ALWAYS_ALLOW;
  const picked = remember ? own?.find(allowsOnce) : own && option;
  return {
    kind: "approval",
    allow,
    ...(picked && { optionId: picked.optionId }),
    ...(remember && { remember }),
    ...(allow ? input !== undefined && { input } : reason && { reason }),
  };
}

function answerIn(
  reply: AskReply,
  request: QuestionRequest,
  client: Recipient,
): AskResponse | undefined {
  // In the profile, declining a choice or a text answers nothing.
  if (reply.action === "decline" && (request.kind === "form" || client.extended))
    return { kind: "declined" };
  if (reply.action !== "accept") return undefined;
  const content = reply.content ?? {};
  if (request.kind === "form") return filling(request.schema, content);
  const { choice, text } = content;
  if (request.kind === "free_text")
    return typeof text === "string" ? { kind: "free_text", text } : undefined;
  if (typeof choice !== "string") return undefined;
  const offered = request.options.length === 0 || request.options.includes(choice);
  return offered ? { kind: "choice", selected: choice } : undefined;
}

function allowsOnce({ kind }: PermissionOption): boolean {
  return kind === "allow_once";
}

/** Only our own client can show an allowance and take it back, so no other is offered one. */
function optionsOf(request: YesOrNo, client: Recipient): PermissionOption[] {
  const options = ownOptions(request, client) ?? YES_OR_NO;
  if (!client.extended || request.kind !== "approval" || !request.remember) return options;
  const always = { optionId: ALWAYS_ALLOW, name: "Always allow", kind: "allow_always" } as const;
  return options.toSpliced(options.findIndex(allowsOnce) + 1, 0, always);
}

function ownOptions(request: YesOrNo, client: Recipient): PermissionOption[] | undefined {
  const options = request.kind === "approval" && client.extended ? request.options : undefined;
  return options?.length ? options : undefined;
}

/**
 * A form in the one spelling that ACP's schema allows. Agents may write the same thing in other
 * ways that JSON Schema has, and an official client refuses the whole request for one of those.
 */
function strictForm(schema: FormSchema): FormSchema {
  const fields = Object.entries(schema.properties);
  return {
    ...schema,
    properties: Object.fromEntries(fields.map(([name, field]) => [name, strictField(field)])),
    required: schema.required?.filter((name) => Object.hasOwn(schema.properties, name)),
  };
}

function strictField(field: FormField): FormField {
  const { enum: _enum, enumNames: _names, oneOf: _oneOf, anyOf: _anyOf, items, ...rest } = field;
  const { type, minimum, maximum } = field;
  const { enum: values, enumNames, oneOf, anyOf } = (type === "array" ? items : field) ?? {};
  const titled = (oneOf ?? anyOf ?? enumNames) && choicesOf(field);
  if (type === "array")
    return { ...rest, items: titled ? { anyOf: titled } : { type: "string", enum: values } };
  if (type === "string") return { ...rest, ...(titled ? { oneOf: titled } : { enum: values }) };
  if (type !== "integer") return rest;
  return {
    ...rest,
    minimum: minimum && Math.ceil(minimum),
    maximum: maximum && Math.floor(maximum),
  };
}
