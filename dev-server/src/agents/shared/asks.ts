import { isCheckablePattern, type FormSchema, type FormValues } from "#protocol";
import { AskDeclinedError } from "../../runtime/index.js";
import type { AskOptions, AskRequest, AskResponse, Turn } from "../../runtime/index.js";
import { FormShape, requireShape } from "../../runtime/turn/shapes.js";

type Asker = Pick<Turn, "ask">;

export type ResponseTo<Kind extends AskRequest["kind"]> = Extract<
  AskResponse,
  { kind: Kind extends "link" ? "approval" : Kind }
>;

/** As `turn.ask`, typed by the request: the Runtime lets through no response of another kind. */
export function askFor<Request extends AskRequest>(
  turn: Asker,
  request: Request,
  options?: AskOptions,
): Promise<ResponseTo<Request["kind"]>> {
  return turn.ask(request, options) as Promise<ResponseTo<Request["kind"]>>;
}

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
    return (await askFor(turn, { kind: "form", title, schema }, options)).values;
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
  return (await askFor(turn, { kind: "link", title, url }, options)).allow;
}
