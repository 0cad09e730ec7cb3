/** Reads what `useChat` posts. Of the history that comes along, nothing is read but ids. */
import { z } from "zod";
import { isRepeat, type ChatRequest } from "#chat";
import { formatBytes, MAX_CHAT_ID_LENGTH } from "#protocol";
import { isNestedTooDeep, MAX_NESTING } from "../support/json.js";

/** A request has the whole chat, with its files as base64. */
const MAX_CHAT_BODY_BYTES = 32 * 1024 * 1024;

/** A request that is refused. `useChat` shows the response's text as its error. */
export class HttpRefusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const Id = z.string().min(1).max(MAX_CHAT_ID_LENGTH);

const UiCall = z.looseObject({
  toolCallId: z.string(),
  state: z.string(),
  errorText: z.string().optional(),
  approval: z
    .looseObject({
      id: z.string(),
      approved: z.boolean().optional(),
      reason: z.string().optional(),
    })
    .optional(),
});
const Text = z.looseObject({ text: z.string() });
const File = z.looseObject({
  url: z.string(),
  mediaType: z.string(),
  filename: z.string().optional(),
});

const UiPart = z.looseObject({ type: z.string() }).superRefine((part, context) => {
  const isText = part.type === "text" || "text" in part;
  const schema = "toolCallId" in part ? UiCall : part.type === "file" ? File : isText && Text;
  const issues = schema ? schema.safeParse(part).error?.issues : undefined;
  for (const { path, message } of issues ?? []) context.addIssue({ code: "custom", path, message });
});

const UiMessage = z.object({ id: Id, role: z.enum(["user", "assistant"]), parts: z.array(UiPart) });

const Body = z.looseObject({
  id: Id,
  messages: z.array(z.unknown()).min(1),
  trigger: z.enum(["submit-message", "regenerate-message"]).optional(),
  messageId: z.string().nullish(),
});

/** Whatever else the app has put in the body becomes the prompt's context. */
export async function readChatPost(request: Request): Promise<[chatId: string, ChatRequest]> {
  // A form on another site can post any other type with no leave from us.
  if (!/^application\/json\b/i.test(request.headers.get("content-type") ?? ""))
    throw new HttpRefusal(415, "The body must be application/json.");
  // The SDK's guide to persistence has an app send only its last message, under this name.
  const { message: only, ...json } = Object(await jsonOf(request));
  const sent = { messages: only && [only], ...json };
  const { id, messages, trigger, messageId, ...rest } = parsed(Body, sent, []);
  const named = messages.findLastIndex(
    (message) => !!messageId && Object(message).id === messageId,
  );
  const index = named >= 0 && trigger !== "regenerate-message" ? named : messages.length - 1;
  if (isNestedTooDeep([messages[index], rest]))
    throw new HttpRefusal(400, `The body is nested more than ${MAX_NESTING} levels deep.`);
  const message = parsed(UiMessage, messages[index], ["messages", index]);
  if (message.role === "user" && !message.parts.some(({ type }) => ["text", "file"].includes(type)))
    throw new HttpRefusal(400, "The message has no text and no file.");
  return [
    id,
    {
      messages: [message as ChatRequest["messages"][number]],
      trigger,
      messageId: messageId ?? undefined,
      context: Object.keys(rest).length > 0 ? rest : undefined,
      isRepeat,
    },
  ];
}

export function readChatId(encoded: string): string {
  try {
    return Id.parse(decodeURIComponent(encoded));
  } catch {
    throw new HttpRefusal(
      400,
      `A chat's id has 1 to ${MAX_CHAT_ID_LENGTH} URL-encoded characters.`,
    );
  }
}

function parsed<Value>(schema: z.ZodType<Value>, value: unknown, at: PropertyKey[]): Value {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const { path, message } = error.issues[0]!;
  throw new HttpRefusal(
    400,
    `The body's ${z.core.toDotPath([...at, ...path])} is wrong. ${message}.`,
  );
}

async function jsonOf({ body, headers }: Request): Promise<unknown> {
  const limit = `The body is larger than ${formatBytes(MAX_CHAT_BODY_BYTES)}. Send only the last message.`;
  if (Number(headers.get("content-length")) > MAX_CHAT_BODY_BYTES)
    throw new HttpRefusal(413, limit);
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(piece, controller) {
      if ((bytes += piece.length) > MAX_CHAT_BODY_BYTES) throw new HttpRefusal(413, limit);
      controller.enqueue(piece);
    },
  });
  return new Response(body?.pipeThrough(counter)).json().catch(() => {
    throw bytes > MAX_CHAT_BODY_BYTES
      ? new HttpRefusal(413, limit)
      : new HttpRefusal(400, "The body is not JSON.");
  });
}
