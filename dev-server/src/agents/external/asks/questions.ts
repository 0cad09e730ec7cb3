import type * as acp from "@agentclientprotocol/sdk";
import { z } from "zod";
import { fieldQuestions, type FormValues } from "#protocol";
import { FormShape, WebUrl } from "../../../runtime/turn/ask-shapes.js";
import type { AskOptions, Form, Turn } from "../../../runtime/index.js";
import { askToVisit, fill } from "../../shared/ask-form.js";
import { mismatchIn, type Mismatch } from "./patterns.js";

const Question = z.discriminatedUnion("mode", [
  z.object({ mode: z.literal("form"), message: z.string(), requestedSchema: FormShape }),
  z.object({ mode: z.literal("url"), message: z.string(), url: WebUrl }),
]);

/** A dialog is not sent these, since only here can the time that they take be limited. */
const Patterns = z.object({
  requestedSchema: z.object({
    properties: z.record(z.string(), z.object({ pattern: z.string().optional() })),
  }),
});

/** Puts an agent's form or link to the writer. What is neither is declined. */
export async function answerQuestion(
  request: acp.CreateElicitationRequest,
  turn: Turn,
  options: AskOptions,
): Promise<acp.CreateElicitationResponse> {
  const given = withoutNulls(request);
  const question = Question.safeParse(given).data;
  if (!question) return { action: "decline" };
  const { message } = question;
  if (question.mode === "url") {
    const opened = await askToVisit(turn, message, question.url, options);
    return { action: opened ? "accept" : "decline" };
  }
  const first = { message, schema: question.requestedSchema };
  const patterns = Patterns.safeParse(given).data?.requestedSchema.properties ?? {};
  for (let form: Form = first; ;) {
    const content = await fill(turn, form, fieldQuestions(form), options);
    if (!content) return { action: "decline" };
    const mismatch = mismatchIn(patterns, content);
    if (!mismatch) return { action: "accept", content };
    form = toCorrect(first, content, mismatch);
  }
}

/** The form again, filled in as it was sent, with what is wrong. */
function toCorrect({ message, schema }: Form, sent: FormValues, { name, pattern }: Mismatch): Form {
  const values = new Map(Object.entries(sent));
  const fields = Object.entries(schema.properties).map(([key, field]) => [
    key,
    { ...field, default: values.get(key) },
  ]);
  return {
    message: `${message}\n${schema.properties[name]?.title ?? name} must match ${pattern}`,
    schema: { ...schema, properties: Object.fromEntries(fields) },
  };
}

/** In ACP's forms, null means the same as leaving a keyword out. */
function withoutNulls(value: object): unknown {
  return JSON.parse(JSON.stringify(value), (_key, item: unknown) => item ?? undefined);
}
