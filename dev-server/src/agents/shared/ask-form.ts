import { checkForm, fieldQuestions, type FormSchema, type FormValues } from "#protocol";
import { FormShape } from "../../runtime/turn/ask-shapes.js";
import { AskDeclinedError } from "../../runtime/index.js";
import type { AskOptions, AskRequest, AskResponse, Form, Turn } from "../../runtime/index.js";
import { requireShape } from "../../runtime/turn/shapes.js";

type Asker = Pick<Turn, "ask">;
/** Yields each ask, and is given its answer. */
type Questions<Result> = Generator<AskRequest, Result, AskResponse>;

/**
 * Asks for a form, and resolves to values that fit its schema, or to nothing if it is declined.
 * A dialog that cannot show a form is asked one field at a time.
 *
 * @example
 * const values = await askForm(turn, "Where?", {
 *   type: "object",
 *   properties: { port: { type: "integer", default: 80 } },
 * });
 */
export async function askForm(
  turn: Asker,
  message: string,
  schema: FormSchema,
  options?: AskOptions,
): Promise<FormValues | undefined> {
  requireShape(FormShape, schema, "A form's schema");
  const form = { message, schema: FormShape.parse(schema) };
  return fill(turn, form, offered(form), options);
}

/** The first question lets a dialog that has no way to decline do so. */
function* offered(form: Form): Questions<FormValues | undefined> {
  const answer = yield { kind: "choice", title: form.message, options: ["Answer", "Decline"] };
  const agreed = answer.kind === "choice" && answer.selected === "Answer";
  return agreed ? yield* fieldQuestions(form) : undefined;
}

/** The first of the questions carries the whole form. The others follow only if that is not filled in. */
export async function fill(
  turn: Asker,
  form: Form,
  questions: Questions<FormValues | undefined>,
  options?: AskOptions,
): Promise<FormValues | undefined> {
  try {
    let next = questions.next();
    for (let first = true; !next.done; first = false) {
      const answer = await turn.ask({ ...next.value, ...(first && { form }) }, options);
      next = answer.values ? questions.return(answer.values) : questions.next(answer);
    }
    return next.value && checkForm(form.schema, next.value).values;
  } catch (error) {
    if (error instanceof AskDeclinedError) return undefined;
    throw error;
  }
}

/** Asks the user to go to a web page, such as a sign-in. True once they have opened it. */
export async function askToVisit(
  turn: Asker,
  message: string,
  url: string,
  options?: AskOptions,
): Promise<boolean> {
  const answer = await turn.ask({ kind: "approval", title: message, body: url, url }, options);
  return answer.kind === "approval" && answer.allow;
}
