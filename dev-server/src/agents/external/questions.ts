import type * as acp from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { AskRequest, AskResponse } from "../../runtime/index.js";

const SKIP = "Skip";
const DONE = "Done";

const Titled = z.array(z.object({ const: z.string(), title: z.string() }));
const Choices = z.object({
  enum: z.array(z.string()).nullish(),
  oneOf: Titled.nullish(),
  anyOf: Titled.nullish(),
});
const Field = Choices.extend({
  type: z.enum(["string", "number", "integer", "boolean", "array"]),
  title: z.string().nullish(),
  description: z.string().nullish(),
  items: Choices.optional(),
  minItems: z.number().nullish(),
  maxItems: z.number().nullish(),
  minimum: z.number().nullish(),
  maximum: z.number().nullish(),
});
const Form = z.object({
  mode: z.literal("form"),
  message: z.string(),
  requestedSchema: z.object({
    properties: z.record(z.string(), Field).default({}),
    required: z.array(z.string()).nullish(),
  }),
});
type Field = z.infer<typeof Field>;

type Ask = (request: AskRequest) => Promise<AskResponse>;
type Value = acp.ElicitationContentValue;

/** Puts an agent's form to the writer, one field at a time. What is not a form is declined. */
export async function answerForm(
  request: acp.CreateElicitationRequest,
  ask: Ask,
): Promise<acp.CreateElicitationResponse> {
  const form = Form.safeParse(request).data;
  if (!form) return { action: "decline" };
  const { message, requestedSchema: schema } = form;
  const fields = Object.entries(schema.properties);
  if (fields.length === 0) {
    const answer = await ask({ kind: "approval", title: message });
    const agreed = answer.kind === "approval" && answer.allow;
    return agreed ? { action: "accept", content: {} } : { action: "decline" };
  }

  const answers: [string, Value][] = [];
  for (const [name, field] of fields) {
    const label = field.description ?? field.title ?? (fields.length > 1 ? name : message);
    const title = label === message ? message : `${message}\n${label}`;
    const value = await new Question(ask, title, !schema.required?.includes(name)).put(field);
    if (value !== undefined) answers.push([name, value]);
  }
  return { action: "accept", content: Object.fromEntries(answers) };
}

class Question {
  constructor(
    readonly ask: Ask,
    readonly title: string,
    readonly optional: boolean,
  ) {}

  /** Nothing, if it is skipped. */
  async put(field: Field): Promise<Value | undefined> {
    const skip = this.optional ? SKIP : undefined;
    if (field.type === "array") return this.#several(field);
    if (field.type === "boolean") return this.#one(YES_OR_NO, skip);
    const choices = choicesOf(field);
    if (choices.length > 0) return this.#one(choices, skip);
    // A text cannot be sent empty, so skipping is a choice that comes before it.
    if (skip && !(await this.#one([["Answer", true]], skip))) return undefined;
    return field.type === "string" ? this.#text(this.title) : this.#number(field);
  }

  async #one<T>(choices: [string, T][], wayOut?: string): Promise<T | undefined> {
    const labels = choices.map(([label]) => label);
    const all = wayOut === undefined ? labels : [...labels, wayOut];
    // An answer is its label, so no two may be the same.
    const options = new Set(all).size < all.length ? all.map((it, i) => `${i + 1}. ${it}`) : all;
    const answer = await this.ask({ kind: "choice", title: this.title, options });
    return answer.kind === "choice" ? choices[options.indexOf(answer.selected)]?.[1] : undefined;
  }

  async #several({ items = {}, minItems, maxItems }: Field): Promise<string[] | undefined> {
    const picked: string[] = [];
    let left = choicesOf(items);
    while (left.length > 0 && picked.length < (maxItems ?? Infinity)) {
      const mayStop = picked.length >= (minItems ?? 0) || (this.optional && picked.length === 0);
      const value = await this.#one(left, mayStop ? DONE : undefined);
      if (value === undefined) break;
      picked.push(value);
      left = left.filter(([, other]) => other !== value);
    }
    return this.optional && picked.length === 0 ? undefined : picked;
  }

  async #text(prompt: string): Promise<string> {
    const answer = await this.ask({ kind: "free_text", prompt });
    return answer.kind === "free_text" ? answer.text : "";
  }

  async #number({ type, minimum, maximum }: Field): Promise<number> {
    const wanted = [
      type === "integer" ? "Enter a whole number" : "Enter a number",
      minimum != null && `at least ${minimum}`,
      maximum != null && `at most ${maximum}`,
    ];
    for (;;) {
      const text = await this.#text(`${this.title}\n${wanted.filter(Boolean).join(", ")}.`);
      const value = text.trim() === "" ? NaN : Number(text);
      const wellFormed = type === "integer" ? Number.isInteger(value) : Number.isFinite(value);
      if (wellFormed && value >= (minimum ?? value) && value <= (maximum ?? value)) return value;
    }
  }
}

const YES_OR_NO: [string, boolean][] = [
  ["Yes", true],
  ["No", false],
];

function choicesOf(field: z.infer<typeof Choices>): [label: string, value: string][] {
  const titled = (field.oneOf ?? field.anyOf)?.map((one): [string, string] => [
    one.title,
    one.const,
  ]);
  return titled ?? field.enum?.map((value) => [value, value]) ?? [];
}
