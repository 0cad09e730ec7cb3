import { choicesOf, fieldQuestions } from "#protocol";
import type { AskExtras, AskMessage, AskResult, ElicitationParams } from "#protocol";
import type { FieldAnswer, FieldQuestion, FormSchema, PermissionParams } from "#protocol";
import { readField } from "./shapes.js";

/** Yields each ask to show, is given its answer, and returns the answer for the agent. */
export type Dialogs = Generator<AskMessage, AskResult, AskResult>;

type Question = NonNullable<AskExtras["firstQuestion"]>;

interface CommandSubject {
  type: "command";
  command: string;
  cwd?: string;
  toolCallId?: string;
}

const YES = "Yes";

/** Puts a plain agent's request in the terms that `askOf` reads. */
export function dialogsFor(request: AskMessage): Dialogs {
  return request.method === "session/request_permission"
    ? approval(request.params)
    : form(request.params);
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

/** Without the fields that no control can fill. */
function fillableSchema({ requestedSchema }: ElicitationParams): FormSchema {
  const fields = Object.entries(requestedSchema?.properties ?? {}).flatMap(([name, given]) => {
    const field = readField(given);
    const fillable = field && (field.type !== "array" || choicesOf(field).length > 0);
    return fillable ? [[name, field] as const] : [];
  });
  return { ...requestedSchema, type: "object", properties: Object.fromEntries(fields) };
}

function* approval(params: PermissionParams): Dialogs {
  const subject = params.subject as PermissionParams["subject"] | CommandSubject;
  const shown = subject?.type === "command" ? describeCommand(params, subject) : params;
  const result = yield { method: "session/request_permission", params: shown };
  const { outcome } = result as { outcome?: { optionId?: string } };
  // `askOf` always has a way to refuse, also where the agent has offered none.
  const offered = params.options.some(({ optionId }) => optionId === outcome?.optionId);
  return offered ? result : { outcome: { outcome: "cancelled" } };
}

function describeCommand(params: PermissionParams, subject: CommandSubject): PermissionParams {
  const { command, cwd = "", toolCallId } = subject;
  return {
    ...params,
    description: [params.description, `${cwd}$ ${command}`].filter(Boolean).join("\n"),
    subject: toolCallId ? { type: "tool_call", toolCall: { toolCallId } } : null,
  };
}

/** A dialog that cannot show the form answers its first question, and then gets the rest in turn. */
function* form(params: ElicitationParams): Dialogs {
  const schema = fillableSchema(params);
  const names = Object.keys(schema.properties);
  // To skip the only field is to decline.
  const required = names.length === 1 ? names : schema.required;
  const questions = fieldQuestions({ message: params.message, schema: { ...schema, required } });
  let next = questions.next();
  for (let first = true; !next.done; first = false) {
    const question = wordingOf(next.value);
    const result = yield first
      ? elicitation({ ...params, requestedSchema: schema }, { firstQuestion: question })
      : elicitation(
          { ...params, message: question.title, requestedSchema: schemaOf(question) },
          {},
        );
    const isWhole = first && !result._meta?.["tantra-acp"]?.firstQuestion;
    if (isWhole || !("content" in result)) return result;
    next = questions.next(answerTo(next.value, String(Object.values(result.content)[0])));
  }
  return next.value ? { action: "accept", content: next.value } : { action: "decline" };
}

function elicitation(params: ElicitationParams, extras: AskExtras): AskMessage {
  const _meta = { ...params._meta, "tantra-acp": extras };
  return { method: "elicitation/create", params: { ...params, _meta } };
}

function wordingOf(question: FieldQuestion): Question {
  if (question.kind === "choice") return question;
  if (question.kind === "approval") return { ...question, kind: "choice", options: [YES, "No"] };
  return { kind: "free_text", title: question.prompt, options: [] };
}

function schemaOf({ kind, options }: Question): FormSchema {
  const choice = { type: "string", enum: options } as const;
  return {
    type: "object",
    properties: kind === "choice" ? { choice } : { text: { type: "string" } },
  };
}

function answerTo({ kind }: FieldQuestion, text: string): FieldAnswer {
  if (kind === "approval") return { kind, allow: text === YES };
  return kind === "choice" ? { kind, selected: text } : { kind, text };
}
