/** The tantra profile has only choices and texts, so its clients get a form one field at a time. */
import { checkForm, choicesOf, describeProblem, readNumber } from "#protocol";
import type { FormField, FormSchema, FormValue, NumberProblem } from "#protocol";
import type { AskRequest, AskResponse } from "../../runtime/index.js";

const SKIP = "Skip";
const DONE = "Done";
const YES_OR_NO: [string, boolean][] = [
  ["Yes", true],
  ["No", false],
];

const NUMBER_PROBLEMS: Record<NumberProblem, string> = {
  invalid: "That is not a number.",
  ambiguous: "Leave out thousands separators. If the dot is a decimal point, add a 0 at the end.",
  inexact: "That number has too many digits to be kept exactly.",
};

type FieldQuestion = Extract<AskRequest, { kind: "choice" | "free_text" }>;

/** Yields each question, and is given its answer. */
export type Questions<Result> = Generator<FieldQuestion, Result, AskResponse>;

/** The first question is there because the profile has no other way to decline. */
export function* fieldQuestions(message: string, schema: FormSchema): Questions<AskResponse> {
  if (!(yield* pick(message, [["Answer", true]], "Decline"))) return { kind: "declined" };
  const fields = Object.entries(schema.properties);
  const answers: [string, FormValue][] = [];
  for (const [name, field] of fields) {
    const label = field.description ?? field.title ?? (fields.length > 1 ? name : message);
    const title = label === message ? message : `${message}\n${label}`;
    const value = yield* put(title, field, !schema.required?.includes(name));
    if (value !== undefined) answers.push([name, value]);
  }
  return { kind: "form", values: checkForm(schema, Object.fromEntries(answers)).values };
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
  const question = isText ? title : `${title}\n${numberHint(field)}`;
  for (let prompt = question; ;) {
    const answer = yield { kind: "free_text", prompt };
    const text = answer.kind === "free_text" ? answer.text : "";
    const value = isText ? text : readNumber(text, null);
    if (!isText && typeof value === "string") {
      prompt = `${question}\n${NUMBER_PROBLEMS[value as NumberProblem]}`;
      continue;
    }
    const { problems } = checkForm({ type: "object", properties: { value: field } }, { value });
    if (!problems[0]) return value;
    prompt = `${question}\nIt must be ${describeProblem(problems[0])}.`;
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
