import { choicesOf } from "#protocol";
import type { AskMessage, AskResult, ElicitationParams } from "#protocol";
import type { FormSchema, PermissionParams } from "#protocol";
import { readField } from "./shapes.js";

interface CommandSubject {
  type: "command";
  command: string;
  cwd?: string;
  toolCallId?: string;
}

/** Puts a plain agent's request in the terms that `askOf` reads. */
export function messageFor({ method, params }: AskMessage): AskMessage {
  if (method === "elicitation/create") {
    const _meta = { ...params._meta, "tantra-acp": { form: true as const } };
    return { method, params: { ...params, requestedSchema: fillableSchema(params), _meta } };
  }
  const subject = params.subject as PermissionParams["subject"] | CommandSubject;
  return {
    method,
    params: subject?.type === "command" ? describeCommand(params, subject) : params,
  };
}

/** `askOf` always has a way to refuse, also where the agent has offered none. */
export function resultFor({ method, params }: AskMessage, result: AskResult): AskResult {
  if (method === "elicitation/create") return result;
  const { outcome } = result as { outcome?: { optionId?: string } };
  const offered = params.options.some(({ optionId }) => optionId === outcome?.optionId);
  return offered ? result : { outcome: { outcome: "cancelled" } };
}

/** Why no dialog could answer it, if none could. */
export function objectionTo({ method, params }: AskMessage): string | undefined {
  if (method === "session/request_permission")
    return params.options.length === 0 ? `“${params.title}” offers no answer.` : undefined;
  if (params.mode !== "form") return `“${params.message}” is no form.`;
  const { properties, required = [] } = fillableSchema(params);
  const asked = params.requestedSchema?.properties ?? {};
  const name = required.find(
    (each) => Object.hasOwn(asked, each) && !Object.hasOwn(properties, each),
  );
  return name === undefined
    ? undefined
    : `“${params.message}” needs “${name}”, of an unknown type.`;
}

/** A form's schema, without the fields that no control can fill. */
function fillableSchema({ requestedSchema }: ElicitationParams): FormSchema {
  const fields = Object.entries(requestedSchema?.properties ?? {}).flatMap(([name, given]) => {
    const field = readField(given);
    const fillable = field && (field.type !== "array" || choicesOf(field).length > 0);
    return fillable ? [[name, field] as const] : [];
  });
  return { ...requestedSchema, type: "object", properties: Object.fromEntries(fields) };
}

function describeCommand(params: PermissionParams, subject: CommandSubject): PermissionParams {
  const { command, cwd = "", toolCallId } = subject;
  return {
    ...params,
    description: [params.description, `${cwd}$ ${command}`].filter(Boolean).join("\n"),
    subject: toolCallId ? { type: "tool_call", toolCall: { toolCallId } } : null,
  };
}
