import { matchesPattern, PATTERN_STEPS, type Budget } from "./pattern.js";

export interface FormChoice {
  const: string;
  title: string;
  description?: string;
}

interface Choices {
  enum?: string[];
  /** The titles of `enum`, as older MCP servers give them. */
  enumNames?: string[];
  oneOf?: FormChoice[];
  anyOf?: FormChoice[];
}

export type FormValue = string | number | boolean | string[];

export type FormValues = Record<string, FormValue>;

/** A `string` with `enum` or `oneOf` is one choice, and an `array` is several of its `items`. */
export interface FormField extends Choices {
  type: "string" | "number" | "integer" | "boolean" | "array";
  title?: string;
  description?: string;
  default?: FormValue;
  /** `email`, `uri`, `date` and `date-time` are checked. Any other is only a hint. */
  format?: string;
  /** A regular expression that must match somewhere in the text. */
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  items?: Choices & { type?: "string" };
  minItems?: number;
  maxItems?: number;
}

/** The flat part of JSON Schema that ACP allows in a form. */
export interface FormSchema {
  type: "object";
  title?: string;
  description?: string;
  properties: Record<string, FormField>;
  required?: string[];
}

type Bound = "minLength" | "maxLength" | "minimum" | "maximum" | "minItems" | "maxItems";

/** Why a value does not fit its field. `rule` is the schema's keyword. */
export type FormProblem = { name: string } & (
  | { rule: "required" | "enum" | "additionalProperties" }
  | { rule: "type"; expected: FormField["type"] }
  | { rule: "format" | "pattern"; expected: string }
  | { rule: Bound | "exclusiveMinimum" | "exclusiveMaximum"; expected: number }
);

/** What a field offers to pick from, or nothing if it is typed in. */
export function choicesOf(field: FormField): FormChoice[] {
  const {
    oneOf,
    anyOf,
    enum: plain,
    enumNames,
  } = (field.type === "array" ? field.items : field) ?? {};
  return (
    oneOf ??
    anyOf ??
    plain?.map((value, at) => ({ const: value, title: enumNames?.[at] ?? value })) ??
    []
  );
}

/**
 * Fills in the defaults, and lists what does not fit. The client and the server both run it.
 *
 * @example
 * const { values, problems } = checkForm(ask.schema, { port: 80 });
 * if (problems.length === 0) ask.respond(values);
 */
export function checkForm(
  { properties, required }: FormSchema,
  given: Readonly<Record<string, unknown>>,
): { values: FormValues; problems: FormProblem[] } {
  // A field can be called `constructor`, so nothing is looked up on a plain object.
  const unread = new Map(Object.entries(given).filter(([, value]) => value != null));
  const mandatory = new Set(required);
  const values: [string, FormValue][] = [];
  const problems: FormProblem[] = [];
  const budget = { steps: PATTERN_STEPS };
  for (const [name, field] of Object.entries(properties)) {
    const value = unread.get(name) ?? field.default;
    unread.delete(name);
    if (value == null) {
      if (mandatory.has(name)) problems.push({ name, rule: "required" });
      continue;
    }
    const problem = problemWith(name, field, value, budget);
    if (problem) problems.push(problem);
    else values.push([name, value as FormValue]);
  }
  for (const name of unread.keys()) problems.push({ name, rule: "additionalProperties" });
  return { values: Object.fromEntries(values), problems };
}

/** The values with their defaults, or what is wrong with them, in words. */
export function fillForm(
  schema: FormSchema,
  given: Readonly<Record<string, unknown>>,
): FormValues | string {
  const { values, problems } = checkForm(schema, given);
  return problems.map((it) => `${it.name} must be ${describeProblem(it)}`).join("; ") || values;
}

function problemWith(
  name: string,
  field: FormField,
  value: unknown,
  budget: Budget,
): FormProblem | undefined {
  const outside = (size: number, min: Bound, max: Bound): FormProblem | undefined => {
    const [least, most] = [field[min] ?? size, field[max] ?? size];
    if (size < least) return { name, rule: min, expected: least };
    return size > most ? { name, rule: max, expected: most } : undefined;
  };
  const {
    type,
    format,
    pattern,
    exclusiveMinimum = -Infinity,
    exclusiveMaximum = Infinity,
  } = field;
  const offered = new Set<unknown>(choicesOf(field).map((choice) => choice.const));

  if (type === "boolean" && typeof value === "boolean") return undefined;
  const isNumber = type === "integer" ? Number.isInteger(value) : type === "number";
  if (isNumber && typeof value === "number" && Number.isFinite(value)) {
    if (value <= exclusiveMinimum)
      return { name, rule: "exclusiveMinimum", expected: exclusiveMinimum };
    if (value >= exclusiveMaximum)
      return { name, rule: "exclusiveMaximum", expected: exclusiveMaximum };
    return outside(value, "minimum", "maximum");
  }
  if (type === "array" && Array.isArray(value)) {
    // Deleting makes a choice that comes twice fail the second time.
    if (!value.every((item) => offered.delete(item))) return { name, rule: "enum" };
    return outside(value.length, "minItems", "maxItems");
  }
  if (type === "string" && typeof value === "string") {
    if (offered.size > 0) return offered.has(value) ? undefined : { name, rule: "enum" };
    if (format && FORMATS.get(format)?.(value) === false)
      return { name, rule: "format", expected: format };
    // JSON Schema counts code points, not UTF-16 units.
    const misfit = outside(Array.from(value).length, "minLength", "maxLength");
    if (misfit || pattern === undefined || matchesPattern(pattern, value, budget)) return misfit;
    return { name, rule: "pattern", expected: pattern };
  }
  return { name, rule: "type", expected: type };
}

const TIME = /^T([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/i;

const FORMATS = new Map<string, (text: string) => boolean>([
  ["email", isEmail],
  ["uri", (text) => !/\s/.test(text) && URL.canParse(text)],
  ["date", isDate],
  ["date-time", (text) => isDate(text.slice(0, 10)) && TIME.test(text.slice(10))],
]);

const MAILBOX_WORD = /^[\p{L}\p{M}\p{N}!#$%&'*+/=?^_`{|}~-]+$/u;
const HOST_LABEL = /^(?!-)[\p{L}\p{M}\p{N}-]+(?<!-)$/u;

/** An address as RFC 5322 writes it without quotes, in any script. */
function isEmail(text: string): boolean {
  const [mailbox = "", host = "", ...more] = text.split("@");
  return (
    more.length === 0 &&
    mailbox.split(".").every((word) => MAILBOX_WORD.test(word)) &&
    host.split(".").every((label) => HOST_LABEL.test(label))
  );
}

/** `Date` rolls 30 February over into March, so a real date is one that comes back the same. */
function isDate(text: string): boolean {
  return text.length === 10 && new Date(text).toJSON()?.startsWith(text) === true;
}

/** What a problem asks of the value, to follow "must be". */
export function describeProblem(problem: FormProblem): string {
  switch (problem.rule) {
    case "required":
      return "given";
    case "enum":
      return "among the choices";
    case "additionalProperties":
      return "left out, as the form has no such field";
    case "type":
    case "format":
      return `a valid ${problem.expected}`;
    case "pattern":
      return `a text that matches ${problem.expected}`;
    case "exclusiveMinimum":
      return `more than ${problem.expected}`;
    case "exclusiveMaximum":
      return `less than ${problem.expected}`;
    default: {
      const side = problem.rule.startsWith("min") ? "at least" : "at most";
      const unit = { Length: " characters", Items: " choices" }[problem.rule.slice(3)] ?? "";
      return `${side} ${problem.expected}${unit}`;
    }
  }
}
