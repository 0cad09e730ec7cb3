/** The shapes that what an agent emits, asks and patches must have. */
import { z } from "zod";
import {
  fileOf,
  choicesOf,
  type ContentBlock,
  type ToolContent,
  type FormField,
  type FormSchema,
} from "#protocol";

const author = z.string().optional();
const call = { callId: z.string(), author };
// Agents send kinds of content that we do not know, and clients are made to cope with them.
const toolContent = z
  .array(
    z.custom<ToolContent>(
      (item) => typeof Object(item).type === "string",
      "Invalid input: expected an object with a type",
    ),
  )
  .optional();
const details = {
  title: z.string().optional(),
  kind: z.string().optional(),
  args: z.unknown().optional(),
  content: toolContent,
  locations: z.array(z.object({ path: z.string(), line: z.number().nullish() })).optional(),
};

export const FileBlockShape = z.custom<ContentBlock>(
  (block) => fileOf(Object(block)) !== undefined,
  "Invalid input: expected a resource_link, image, audio or resource block",
);

export const SourcesShape = z.array(
  z.object({ url: z.string().min(1), title: z.string().optional() }),
);

/** Every output but text, which is too frequent for a schema. */
export const OutputShape = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("tool_call_requested"),
    name: z.string(),
    unannounced: z.boolean().optional(),
    ...call,
    ...details,
  }),
  z.object({
    type: z.literal("tool_call_revised"),
    ...call,
    ...details,
    result: z.unknown().optional(),
  }),
  z.object({ type: z.literal("tool_call_started"), ...call }),
  z.object({ type: z.literal("tool_progress"), ...call, message: z.string() }),
  z.object({
    type: z.literal("tool_call_completed"),
    ...call,
    outcome: z.enum(["succeeded", "failed", "denied", "expired", "not_run", "stopped", "unknown"]),
    result: z.unknown().optional(),
    content: toolContent,
  }),
  z.object({
    type: z.literal("tokens_spent"),
    tokens: z.partialRecord(
      z.enum(["inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens"]),
      z.number().nonnegative().optional(),
    ),
  }),
  z.object({
    type: z.literal("usage_reported"),
    used: z.number(),
    size: z.number(),
    cost: z.object({ amount: z.number(), currency: z.string() }).nullish(),
  }),
  z.object({
    type: z.literal("plan_updated"),
    entries: z.array(
      z.object({
        content: z.string(),
        priority: z.enum(["high", "medium", "low"]),
        status: z.enum(["pending", "in_progress", "completed", "cancelled"]),
      }),
    ),
  }),
  z.object({
    type: z.literal("commands_listed"),
    commands: z.array(
      z.object({ name: z.string(), description: z.string(), hint: z.string().optional() }),
    ),
  }),
  z.object({
    type: z.literal("part_updated"),
    name: z
      .string()
      .min(1)
      .refine((name) => name.isWellFormed(), "Invalid input: half a character"),
    id: z.string().optional(),
    data: z
      .unknown()
      .refine((data) => JSON.stringify(data) !== undefined, "Invalid input: expected JSON"),
    author,
  }),
  z.object({ type: z.literal("content_added"), content: FileBlockShape, author }),
  z.object({
    type: z.literal("prompts_suggested"),
    prompts: z.array(z.string().regex(/\S/, "Invalid input: a prompt cannot be blank")),
  }),
  z.object({ type: z.literal("compaction_applied"), summary: z.string() }),
  z.object({
    type: z.literal("memo_stored"),
    memo: z.unknown(),
    files: z.array(FileBlockShape).optional(),
  }),
  z.object({
    type: z.literal("notice_raised"),
    severity: z.enum(["info", "warning", "error"]),
    while: z.object({ configId: z.string(), value: z.union([z.string(), z.boolean()]) }).optional(),
    title: z.string(),
    body: z.string().optional(),
  }),
]);

export const PatchShape = z
  .object({
    title: z.string().nullable(),
    model: z.string().nullable(),
    configOptions: z.union([z.array(z.object({ configId: z.string() })), z.function()]),
    config: z.record(z.string(), z.union([z.string(), z.boolean()]).optional()),
    metadata: z.record(z.string(), z.string().optional()),
    memory: z.record(z.string(), z.unknown()),
  })
  .partial();

/** An agent's file is not type-checked when it loads, and what reaches the journal stays there. */
export function requireShape(shape: z.ZodType, value: unknown, what: string): void {
  const [issue] = shape.safeParse(value).error?.issues ?? [];
  if (!issue) return;
  const place = issue.path.length > 0 ? ` at ${issue.path.join(".")}` : "";
  throw new TypeError(`${what} is malformed${place}. ${issue.message}`);
}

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
    remember: z.boolean().optional(),
  }),
  z.object({ kind: z.literal("choice"), title: z.string(), options: z.array(z.string()) }),
  z.object({ kind: z.literal("free_text"), prompt: z.string() }),
  z.object({ kind: z.literal("form"), title: z.string(), schema: FormShape }),
  z.object({ kind: z.literal("link"), title: z.string(), url: WebUrl }),
]);
