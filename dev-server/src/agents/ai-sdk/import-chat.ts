/** Turns the saved messages of `useChat` into a session: a transcript for the page, and a history for the model. */
import { convertToModelMessages, getToolName, isToolUIPart, safeValidateUIMessages } from "ai";
import type { DynamicToolUIPart, FileUIPart, ToolSet, ToolUIPart, UIMessage } from "ai";
import { z } from "zod";
import { IMPORTED_TURNS, promptIdOf, type ContentBlock, type ToolOutcome } from "#protocol";
import { contentOf, SessionExistsError, storable } from "../../runtime/index.js";
import type { JournalEvent, LoggedEvent, OutgoingFile, Runtime } from "../../runtime/index.js";
import { chatSessionId, deriveId, fingerprint } from "../../support/ids.js";
import { messageOf } from "../../support/logger.js";
import { filesOf, madeFile, storeFiles } from "./files.js";
import { FROM_THE_APP } from "./history.js";
import { textPart, versioned, type Part, type StoredMessage } from "./stored.js";

export interface ImportChatOptions {
  /** Each message keeps the time in its `createdAt` or `metadata.createdAt`. */
  messages: readonly UIMessage[];
  /** What the server's `scope` would stamp on it. Under `serveAcp` that has `owner`, the user's id. */
  metadata?: Record<string, string>;
  /** The chat's id in `useChat`, which then finds this session. */
  id?: string;
  /** Whose chat it is. By default `metadata.owner`. */
  user?: string;
  title?: string;
  /** For the `toModelOutput` of each tool, as with `convertToModelMessages`. */
  tools?: ToolSet;
  /** The agent's name in the Runtime. By default `assistant`. */
  agent?: string;
}

type UiCall = ToolUIPart | DynamicToolUIPart;

/** In a root's metadata: the fingerprint of the messages that it was made from. */
const IMPORTED_FROM = "acp_imported_from";

const UNFINISHED = "This call had not ended when the chat was imported.";

/**
 * Stores a chat that `useChat` has saved, and resolves to its session's id. It runs nothing, and a
 * repeat finds the same session. If any message is bad, it throws and makes no session.
 *
 * @example
 * await importChat(acp.runtime, { id: chat.id, messages: chat.messages, metadata: { owner: chat.userId } });
 */
export async function importChat(runtime: Runtime, options: ImportChatOptions): Promise<string> {
  const { messages, metadata = {}, user = metadata.owner, agent = "assistant", title } = options;
  if (!Array.isArray(messages))
    throw new TypeError("importChat needs messages, an array of UIMessage");
  for (const [name, value] of Object.entries({
    ...metadata,
    id: options.id ?? "",
    user: user ?? "",
  }))
    if (typeof value !== "string") throw new TypeError(`importChat needs a string for ${name}`);
  const source = fingerprint(messages);
  const id = chatSessionId(agent, user, options.id ?? fingerprint([source, metadata]));

  if (!(await runtime.header(id))) {
    const past = new ImportedJournal(id, agent, user, options.tools, (file) =>
      runtime.files.write(id, file),
    );
    for (const [index, message] of messages.entries()) {
      await past.add(message).catch((cause: unknown) => {
        throw new TypeError(`Cannot import messages[${index}]: ${messageOf(cause)}`, { cause });
      });
    }
    past.endTurn();
    const marks = { [IMPORTED_FROM]: source, [IMPORTED_TURNS]: String(past.turnIds.size) };
    const root = { id, agent, title, metadata: { acp_cwd: "/", ...metadata, ...marks } };
    await runtime.createWithPast(root, past.events).catch((error: unknown) => {
      if (!(error instanceof SessionExistsError)) throw error;
    });
  }
  const root = await runtime.header(id);
  if (root?.metadata[IMPORTED_FROM] === source) return id;
  const why = root ? "is here already, with other messages" : "has been deleted here";
  throw new Error(`Cannot import the chat ${options.id ?? id}: it ${why}`);
}

/** The events of the messages so far. */
class ImportedJournal {
  readonly events: Pick<LoggedEvent, "at" | "event">[] = [];
  readonly turnIds = new Set<string>();
  /** By their URLs, so that the page and the model share one copy. */
  readonly #files = new Map<string, ContentBlock>();
  #turnId: string | undefined;
  #at: string | undefined;

  constructor(
    readonly sessionId: string,
    readonly agent: string,
    readonly user: string | undefined,
    readonly tools: ToolSet | undefined,
    readonly saveFile: (file: OutgoingFile) => ReturnType<Runtime["files"]["write"]>,
  ) {}

  async add(given: UIMessage): Promise<void> {
    // A reply that failed or was stopped at once is saved with no parts.
    if (given?.role === "assistant" && given.parts?.length === 0) return;
    const message = await validated(given);
    if (message.role === "user") this.endTurn();
    this.#at = timeOf(given);
    if (message.role === "user") await this.#addPrompt(message);
    if (message.role === "assistant") for (const part of message.parts) await this.#addPart(part);
    const parts = message.parts.map((part) => (isToolUIPart(part) ? ended(part) : part));
    await this.#addForModel({ ...message, parts });
  }

  endTurn(): void {
    const turnId = this.#turnId;
    if (turnId)
      this.#push({ type: "turn_completed", turnId, stopReason: "completed", withdrawnAsks: [] });
    this.#turnId = undefined;
  }

  async #addPrompt({ id, parts }: UIMessage): Promise<void> {
    const isTaken = this.turnIds.has(promptIdOf(id));
    const turnId = (this.#turnId = isTaken ? this.#newId() : promptIdOf(id));
    this.turnIds.add(turnId);
    const text = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
    const files: ContentBlock[] = [];
    for (const part of parts) if (part.type === "file") files.push(await this.#blockOf(part));
    const content = files.length > 0 ? contentOf(text, files) : undefined;
    const input = { origin: "user", text, content, submittedBy: this.user } as const;
    this.#push({ type: "input_queued", commandId: turnId, input });
    this.#push({ type: "turn_started", turnId, agent: this.agent, input });
  }

  /** Each part is an entry of its own, which keeps their order. */
  async #addPart(part: UIMessage["parts"][number]): Promise<void> {
    const sampleId = this.#newId();
    const entry = { type: "text_part", sampleId, text: "" } as const;
    if (part.type === "text") this.#push({ ...entry, text: part.text });
    else if (part.type === "reasoning")
      this.#push({ ...entry, type: "reasoning_part", text: part.text });
    else if (part.type === "file")
      this.#push({ ...entry, attachments: [await this.#blockOf(part)] });
    else if (part.type === "source-url" || part.type === "source-document") {
      const source = {
        url: "url" in part ? part.url : (part.filename ?? part.sourceId),
        title: part.title,
      };
      const last = this.events.at(-1)?.event;
      if (last?.type === "text_part" && !last.part && !last.attachments)
        (last.sources ??= []).push(source);
      else this.#push({ ...entry, sources: [source] });
    } else if (isToolUIPart(part)) {
      const call = { sampleId, callId: part.toolCallId };
      const { title, input: args } = part;
      this.#push({ type: "tool_call_requested", ...call, name: getToolName(part), title, args });
      this.#push({ type: "tool_call_completed", ...call, ...endingOf(part) });
    } else if (part.type.startsWith("data-") && "data" in part) {
      this.#push({ ...entry, part: { name: part.type.slice("data-".length), data: part.data } });
    }
  }

  async #addForModel(message: UIMessage): Promise<void> {
    const messages: StoredMessage[] = [];
    for (const { role, content } of await convertToModelMessages([message], {
      tools: this.tools,
    })) {
      // Version 7 refuses a system message among the others, and so do some providers.
      if (role === "system") {
        messages.push({ role: "user", content: [textPart(FROM_THE_APP + content)] });
        continue;
      }
      const parts = (content as Part[]).map((part) => this.#linked(part));
      const stored = { role, content: await storeFiles(this, parts) };
      messages.push(role === "user" ? { ...stored, startsTurn: true } : stored);
    }
    const files = messages.flatMap(({ content }) => filesOf(content));
    this.#push({ type: "memo_stored", memo: versioned({ type: "imported", messages }), files });
  }

  /** Version 7 wraps a file's address in an object that JSON would not give back. */
  #linked(part: Part): Part {
    if (part.type !== "file") return part;
    const { data, ...rest } = part;
    const file = this.#files.get(keyOf(typeof data === "string" ? data : Object(data).url));
    return file ? { type: "stored-file", file, part: rest as object } : part;
  }

  async #blockOf(part: FileUIPart): Promise<ContentBlock> {
    const link = await this.#linkTo(part);
    this.#files.set(keyOf(part.url), link);
    return link;
  }

  async #linkTo({ url, filename, mediaType: mimeType }: FileUIPart): Promise<ContentBlock> {
    if (!url.startsWith("data:")) {
      // An address in our own scheme would make this session hold another's file.
      if (!/^(https?|s3|gs):/i.test(url))
        throw new Error(`its file has an address that no model can read: ${url.slice(0, 40)}`);
      return { type: "resource_link", uri: url, name: filename ?? "file", mimeType };
    }
    const response = await fetch(url).catch(() =>
      Promise.reject(new Error("its file's data: URL is malformed")),
    );
    const made = madeFile(new Uint8Array(await response.arrayBuffer()), mimeType);
    return this.saveFile({ ...made, name: filename ?? made.name });
  }

  #newId(): string {
    return deriveId(this.sessionId, "imported", this.events.length);
  }

  #push(event: JournalEvent): void {
    this.events.push({ at: this.#at, event: storable(event, "a part of it") });
  }
}

/** Version 7 parses a file's address, which can change how it is spelled. */
function keyOf(url: string | URL): string {
  return URL.parse(url)?.href ?? "";
}

/** JSON drops the output of a tool that returned nothing, and some databases fill each gap with null. */
function asBeforeSaving(part: unknown): object {
  const fields = Object.entries(Object(part)).filter(
    ([name, value]) => value !== null || name === "input" || name === "data",
  );
  const restored = Object.fromEntries(fields);
  return restored.state === "output-available" ? { output: null, ...restored } : restored;
}

async function validated(message: UIMessage): Promise<UIMessage> {
  const restored = Array.isArray(message?.parts)
    ? { ...message, parts: message.parts.map(asBeforeSaving) }
    : message;
  const result = await safeValidateUIMessages({ messages: [restored] });
  if (result.success) return result.data[0]!;
  const [issue] = (result.error.cause as z.ZodError | undefined)?.issues ?? [];
  if (!issue) throw result.error;
  const path = issue.path.slice(1);
  const { type, state } = Object(path[0] === "parts" && message.parts?.[path[1] as number]);
  const cause = type
    ? `It is no valid ${type} part${state ? ` in the state ${state}` : ""}`
    : issue.message;
  throw new Error(`${z.core.toDotPath(path) || "it"} is wrong. ${cause}.`);
}

function timeOf(message: UIMessage): string | undefined {
  const given = Object(message).createdAt ?? Object(message.metadata).createdAt;
  if (given == null) return undefined;
  // As milliseconds, a smaller number would be before 1974.
  const time = new Date(typeof given === "number" && given < 1e11 ? given * 1000 : given);
  if (Number.isNaN(time.getTime())) throw new Error(`its createdAt is no time: ${String(given)}`);
  return time.toISOString();
}

function endingOf(call: UiCall): { outcome: ToolOutcome; result: unknown } {
  if (call.state === "output-available" && !call.preliminary)
    return { outcome: "succeeded", result: call.output };
  if (call.state === "output-error") return { outcome: "failed", result: call.errorText };
  if (call.approval?.approved === false) return { outcome: "denied", result: call.approval.reason };
  const neverRan = call.state === "input-streaming" || call.state === "approval-requested";
  return { outcome: neverRan ? "not_run" : "unknown", result: UNFINISHED };
}

/** A provider refuses a call with no result, and the SDK would run one that was approved. */
function ended(call: UiCall): UiCall {
  const { outcome } = endingOf(call);
  if (outcome === "denied") return { ...call, state: "output-denied" } as UiCall;
  if (outcome === "succeeded" || outcome === "failed") return call;
  const { input = {} } = call;
  return {
    ...call,
    input,
    state: "output-error",
    errorText: UNFINISHED,
    approval: undefined,
  } as UiCall;
}
