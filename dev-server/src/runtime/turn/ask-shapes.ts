import { z } from "zod";
import { choicesOf, type FormField, type FormSchema } from "#protocol";

const choices = z
  .array(z.object({ const: z.string(), title: z.string(), description: z.string().optional() }))
  .min(1);
const offers = {
  enum: z.array(z.string()).min(1),
  enumNames: z.array(z.string()),
  oneOf: choices,
  anyOf: choices,
};
const words = { title: z.string(), description: z.string() };
const count = z.int().nonnegative();

const FieldShape: z.ZodType<FormField> = z
  .object({
    ...words,
    ...offers,
    default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]),
    format: z.string(),
    pattern: z.string(),
    minLength: count,
    maxLength: count,
    minimum: z.number(),
    maximum: z.number(),
    exclusiveMinimum: z.number(),
    exclusiveMaximum: z.number(),
    items: z.object({ type: z.literal("string"), ...offers }).partial(),
    minItems: count,
    maxItems: count,
  })
  .partial()
  .extend({ type: z.enum(["string", "number", "integer", "boolean", "array"]) })
  .refine((field) => field.type !== "array" || choicesOf(field).length > 0, {
    error: "Invalid input: an array needs items with an enum or anyOf",
  });

/** Parsing drops the keywords that a form does not have. */
export const FormShape: z.ZodType<FormSchema> = z
  .object(words)
  .partial()
  .extend({
    type: z.literal("object").default("object"),
    properties: z.record(z.string(), FieldShape).default({}),
    required: z.array(z.string()).optional(),
  });

/** Any other scheme could run code, or open a program, when it is clicked. */
export const WebUrl = z.url({ protocol: /^https?$/ });

export const AskShape = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("approval"),
    title: z.string(),
    body: z.string().optional(),
    options: z
      .array(
        z.object({
          optionId: z.string(),
          name: z.string(),
          kind: z.enum(["allow_once", "allow_always", "reject_once", "reject_always"]),
        }),
      )
      .optional(),
    editable: z.boolean().optional(),
  }),
  z.object({ kind: z.literal("choice"), title: z.string(), options: z.array(z.string()) }),
  z.object({ kind: z.literal("free_text"), prompt: z.string() }),
  z.object({ kind: z.literal("form"), title: z.string(), schema: FormShape }),
  z.object({ kind: z.literal("link"), title: z.string(), url: WebUrl }),
]);
