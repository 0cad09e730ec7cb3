import { checkForm, choicesOf, describeProblem } from "./forms.js";
import type { FormField, FormSchema, FormValue, FormValues } from "./forms.js";

const SKIP = "Skip";
const DONE = "Done";
const YES_OR_NO: [string, boolean][] = [
  ["Yes", true],
  ["No", false],
];

export type FieldQuestion =
  | { kind: "approval"; title: string }
  | { kind: "choice"; title: string; options: string[] }
  | { kind: "free_text"; prompt: string };

export type FieldAnswer =
  | { kind: "approval"; allow: boolean }
  | { kind: "choice"; selected: string }
  | { kind: "free_text"; text: string };

/** Yields each ask, and is given its answer. */
type Questions<Result> = Generator<FieldQuestion, Result, FieldAnswer>;

/** Puts a form one field at a time, for a dialog that cannot show it whole. */
export function* fieldQuestions(form: {
  message: string;
  schema: FormSchema;
}): Questions<FormValues | undefined> {
  const { message, schema } = form;
  const fields = Object.entries(schema.properties);
  if (fields.length === 0) {
    const answer = yield { kind: "approval", title: message };
    return answer.kind === "approval" && answer.allow ? {} : undefined;
  }
  const answers: [string, FormValue][] = [];
  for (const [name, field] of fields) {
    const label = field.description ?? field.title ?? (fields.length > 1 ? name : message);
    const title = label === message ? message : `${message}\n${label}`;
    const value = yield* put(title, field, !schema.required?.includes(name));
    if (value !== undefined) answers.push([name, value]);
  }
  return Object.fromEntries(answers);
}

/** Nothing, if it is skipped. */
function* put(
  title: string,
  field: FormField,
  optional: boolean,
): Questions<FormValue | undefined> {
  const skip = optional ? SKIP : undefined;
  const choices = choicesOf(field).map((one): [string, string] => [one.title, one.const]);
  if (field.type === "array") return yield* several(title, field, choices, optional);
  if (field.type === "boolean") return yield* pick(title, YES_OR_NO, skip);
  if (choices.length > 0) return yield* pick(title, choices, skip);
  // A text cannot be sent empty, so skipping is a choice that comes before it.
  if (skip && !(yield* pick(title, [["Answer", true]], skip))) return undefined;
  return yield* typed(title, field);
}

function* pick<T>(
  title: string,
  choices: [string, T][],
  wayOut?: string,
): Questions<T | undefined> {
  const labels = choices.map(([label]) => label);
  const all = wayOut === undefined ? labels : [...labels, wayOut];
  // An answer is its label, so no two may be the same.
  const options = new Set(all).size < all.length ? all.map((it, i) => `${i + 1}. ${it}`) : all;
  const answer = yield { kind: "choice", title, options };
  return answer.kind === "choice" ? choices[options.indexOf(answer.selected)]?.[1] : undefined;
}

function* several(
  title: string,
  { minItems = 0, maxItems = Infinity }: FormField,
  choices: [string, string][],
  optional: boolean,
): Questions<string[] | undefined> {
  const picked: string[] = [];
  let left = choices;
  while (left.length > 0 && picked.length < maxItems) {
    const mayStop = picked.length >= minItems || (optional && picked.length === 0);
    const value = yield* pick(title, left, mayStop ? DONE : undefined);
    if (value === undefined) break;
    picked.push(value);
    left = left.filter(([, other]) => other !== value);
  }
  return optional && picked.length === 0 ? undefined : picked;
}

/** Asks until the answer fits. */
function* typed(title: string, field: FormField): Questions<string | number> {
  const isText = field.type === "string";
  let prompt = isText ? title : `${title}\n${numberHint(field)}`;
  for (;;) {
    const answer = yield { kind: "free_text", prompt };
    const text = answer.kind === "free_text" ? answer.text : "";
    const value = isText ? text : text.trim() === "" ? NaN : Number(text);
    const { problems } = checkForm({ type: "object", properties: { value: field } }, { value });
    if (!problems[0]) return value;
    if (isText) prompt = `${title}\nIt must be ${describeProblem(problems[0])}.`;
  }
}

function numberHint({ type, minimum, maximum }: FormField): string {
  const wanted = [
    type === "integer" ? "Enter a whole number" : "Enter a number",
    minimum !== undefined && `at least ${minimum}`,
    maximum !== undefined && `at most ${maximum}`,
  ];
  return `${wanted.filter(Boolean).join(", ")}.`;
}
