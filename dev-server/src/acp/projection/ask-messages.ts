import { z } from "zod";
import type { AskMessage, PermissionOption } from "#protocol";
import type { AskRequest, AskResponse, EventOf } from "../../runtime/index.js";
import type { Dialect } from "./pages.js";
import { callIdOf } from "./project.js";

const YES_OR_NO: PermissionOption[] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

const Selected = z.object({
  outcome: z.object({ outcome: z.literal("selected"), optionId: z.string() }),
});
const Accepted = z.object({
  action: z.literal("accept"),
  content: z.record(z.string(), z.unknown()),
});

export function askMessage(
  sessionId: string,
  raised: EventOf<"ask_raised">,
  dialect: Dialect,
): AskMessage {
  const { askId, request, call } = raised;
  const toolCallId = call && callIdOf(sessionId, call);
  const _meta = { tantra: { askId } };
  if (request.kind === "approval") {
    const params = {
      sessionId,
      title: request.title,
      description: request.body || undefined,
      subject: toolCallId ? { type: "tool_call" as const, toolCall: { toolCallId } } : undefined,
      options: ownOptions(request, dialect) ?? YES_OR_NO,
      _meta,
    };
    return { method: "session/request_permission", params };
  }
  const [field, title, options] =
    request.kind === "choice"
      ? ["choice", request.title, request.options]
      : ["text", request.prompt, []];
  const property = {
    type: "string" as const,
    title,
    enum: options.length > 0 ? options : undefined,
  };
  const requestedSchema = {
    type: "object" as const,
    properties: { [field]: property },
    required: [field],
  };
  return {
    method: "elicitation/create",
    params: { sessionId, toolCallId, mode: "form", message: title, requestedSchema, _meta },
  };
}

/** What a client's reply answers. One that declines, cancels or makes no sense answers nothing. */
export function responseOf(
  request: AskRequest,
  result: unknown,
  dialect: Dialect,
): AskResponse | undefined {
  if (request.kind === "approval") {
    const optionId = Selected.safeParse(result).data?.outcome.optionId;
    const own = ownOptions(request, dialect);
    const option = (own ?? YES_OR_NO).find((offered) => offered.optionId === optionId);
    if (!option) return optionId === "deny" ? { kind: "approval", allow: false } : undefined;
    return { kind: "approval", allow: option.kind.startsWith("allow"), ...(own && { optionId }) };
  }
  const { choice, text } = Accepted.safeParse(result).data?.content ?? {};
  if (request.kind === "free_text")
    return typeof text === "string" ? { kind: "free_text", text } : undefined;
  if (typeof choice !== "string") return undefined;
  const offered = request.options.length === 0 || request.options.includes(choice);
  return offered ? { kind: "choice", selected: choice } : undefined;
}

function ownOptions(
  { options }: Extract<AskRequest, { kind: "approval" }>,
  dialect: Dialect,
): PermissionOption[] | undefined {
  return dialect === "extended" && options?.length ? options : undefined;
}
