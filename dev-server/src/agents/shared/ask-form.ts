import { isCheckablePattern, type FormSchema, type FormValues } from "#protocol";
import { AskDeclinedError, type AskOptions, type Turn } from "../../runtime/index.js";
import { FormShape, requireShape } from "../../runtime/turn/shapes.js";

type Asker = Pick<Turn, "ask">;

/**
 * Asks for a form, and resolves to values that fit its schema, or to nothing if it is declined.
 *
 * @example
 * const values = await askForm(turn, "Where?", {
 *   type: "object",
 *   properties: { port: { type: "integer", default: 80 } },
 * });
 */
export async function askForm(
  turn: Asker,
  title: string,
  given: FormSchema,
  options?: AskOptions,
): Promise<FormValues | undefined> {
  requireShape(FormShape, given, "A form's schema");
  const schema = FormShape.parse(given);
  for (const [name, { pattern }] of Object.entries(schema.properties)) {
    if (pattern === undefined || isCheckablePattern(pattern)) continue;
    throw new TypeError(
      `A form's schema: properties.${name}.pattern must be a regular expression without backreferences or modifiers`,
    );
  }
  return askCheckedForm(turn, title, schema, options);
}

/** As `askForm`, for a schema that has been through `FormShape`. */
export async function askCheckedForm(
  turn: Asker,
  title: string,
  schema: FormSchema,
  options?: AskOptions,
): Promise<FormValues | undefined> {
  try {
    const answer = await turn.ask({ kind: "form", title, schema }, options);
    return answer.kind === "form" ? answer.values : undefined;
  } catch (error) {
    if (error instanceof AskDeclinedError) return undefined;
    throw error;
  }
}

/** Asks the user to go to a web page, such as a sign-in. True once they have opened it. */
export async function askToVisit(
  turn: Asker,
  title: string,
  url: string,
  options?: AskOptions,
): Promise<boolean> {
  const answer = await turn.ask({ kind: "link", title, url }, options);
  return answer.kind === "approval" && answer.allow;
}
