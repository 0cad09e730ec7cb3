import { z } from "zod";
import { checkForm, type AskExtras, type AskMessage, type PermissionOption } from "#protocol";
import type { AskRequest, AskResponse, EventOf } from "../../runtime/index.js";
import { declining, filling } from "../../runtime/index.js";
import type { Peer } from "../peer.js";
import { strictForm } from "./form-schema.js";
import { callIdOf } from "./project.js";

type Client = Pick<Peer, "dialect" | "extended" | "opensUrls">;
type Approval = Extract<AskRequest, { kind: "approval" }>;
type Question = Exclude<AskRequest, Approval>;

const YES_OR_NO: PermissionOption[] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

const Reply = z
  .object({
    outcome: z.object({ outcome: z.string(), optionId: z.string().optional() }),
    action: z.string(),
    content: z.record(z.string(), z.unknown()).nullable(),
    _meta: z.unknown(),
  })
  .partial();
const Extras = z.object({
  "tantra-acp": z
    .object({ reason: z.string().trim(), input: z.unknown(), firstQuestion: z.literal(true) })
    .partial()
    .default({}),
});
type Reply = z.infer<typeof Reply> & z.infer<typeof Extras>["tantra-acp"];

export function askMessage(
  sessionId: string,
  { askId, request, call, author }: EventOf<"ask_raised">,
  client: Client,
): AskMessage {
  const toolCallId = call && callIdOf(sessionId, call);
  const extras = client.extended ? { ...extrasOf(request), author } : undefined;
  const _meta = { tantra: { askId }, "tantra-acp": extras };

  if (request.kind !== "approval") {
    const { message, schema } = wholeForm(request, client) ?? oneFieldForm(request);
    const requestedSchema = client.dialect === "plain" ? strictForm(schema) : schema;
    return {
      method: "elicitation/create",
      params: { sessionId, toolCallId, mode: "form", message, requestedSchema, _meta },
    };
  }
  const { title, body, url } = request;
  if (url !== undefined && client.opensUrls) {
    const page = { mode: "url", message: title, elicitationId: askId, url } as const;
    const params = { sessionId, toolCallId, ...page, _meta };
    // Our own client never asks for this mode, so its types leave it out.
    return { method: "elicitation/create", params } as unknown as AskMessage;
  }
  const params = {
    sessionId,
    title,
    description: body || undefined,
    subject: toolCallId ? { type: "tool_call" as const, toolCall: { toolCallId } } : undefined,
    options: ownOptions(request, client) ?? YES_OR_NO,
    _meta,
  };
  return { method: "session/request_permission", params };
}

function extrasOf(request: AskRequest): AskExtras {
  if (request.kind === "approval") return { editable: request.editable, url: request.url };
  return { firstQuestion: request.form && plainQuestion(request) };
}

function plainQuestion(request: Question): NonNullable<AskExtras["firstQuestion"]> {
  return request.kind === "choice"
    ? { kind: request.kind, title: request.title, options: request.options }
    : { kind: request.kind, title: request.prompt, options: [] };
}

/** The profile's clients read only the fields `choice` and `text`. A plain client reads any form. */
function wholeForm({ form }: Question, client: Client): AskRequest["form"] {
  return client.dialect === "plain" || client.extended ? form : undefined;
}

function oneFieldForm(request: Question): NonNullable<AskRequest["form"]> {
  const { kind, title, options } = plainQuestion(request);
  const name = kind === "choice" ? "choice" : "text";
  const field = { type: "string", title, enum: options.length > 0 ? options : undefined } as const;
  return {
    message: title,
    schema: { type: "object", properties: { [name]: field }, required: [name] },
  };
}

/** What a client's reply answers. One that cancels or makes no sense answers nothing. */
export function responseOf(
  request: AskRequest,
  result: unknown,
  client: Client,
): AskResponse | undefined {
  const plain = Reply.safeParse(result).data;
  const extras = Extras.safeParse((client.extended && plain?._meta) || {}).data;
  if (!plain || !extras) return undefined;
  const reply = { ...plain, ...extras["tantra-acp"] };
  return request.kind === "approval"
    ? verdictIn(reply, request, client)
    : answerIn(reply, request, client);
}

function verdictIn(reply: Reply, request: Approval, client: Client): AskResponse | undefined {
  const { outcome, action, reason, input } = reply;
  if (request.url !== undefined && client.opensUrls) {
    const answered = action === "accept" || action === "decline";
    return answered ? { kind: "approval", allow: action === "accept" } : undefined;
  }
  if (outcome?.outcome !== "selected") return undefined;
  const { optionId } = outcome;
  const own = ownOptions(request, client);
  const option = (own ?? YES_OR_NO).find((offered) => offered.optionId === optionId);
  if (!option && optionId !== "deny") return undefined;
  const allow = option?.kind.startsWith("allow") ?? false;
  return {
    kind: "approval",
    allow,
    ...(own && option && { optionId }),
    ...(allow ? input !== undefined && { input } : reason && { reason }),
  };
}

function answerIn(reply: Reply, request: Question, client: Client): AskResponse | undefined {
  const form = wholeForm(request, client);
  // In the profile, declining a choice or a text answers nothing.
  if (reply.action === "decline" && (form || client.extended)) return declining(request);
  if (reply.action !== "accept") return undefined;
  const content = reply.content ?? {};
  if (form && !reply.firstQuestion) {
    const { values, problems } = checkForm(form.schema, content);
    return problems.length === 0 ? filling(request, values) : undefined;
  }
  const { choice, text } = content;
  if (request.kind === "free_text")
    return typeof text === "string" ? { kind: "free_text", text } : undefined;
  if (typeof choice !== "string") return undefined;
  const offered = request.options.length === 0 || request.options.includes(choice);
  return offered ? { kind: "choice", selected: choice } : undefined;
}

function ownOptions({ options }: Approval, { dialect }: Client): PermissionOption[] | undefined {
  return dialect === "extended" && options?.length ? options : undefined;
}
