import { z } from "zod";
import { isTextBlock, textBlock, type ContentBlock } from "#protocol";
import type { AskResponse, LoggedEvent, PendingAsk, SessionHeader } from "../runtime/index.js";

const MAX_SHARED_FILTERS = 1000;

type Awaitable<T> = T | Promise<T>;

/** A request's `_meta`, or an empty object. */
export type RequestMeta = Record<string, unknown>;

/** Who is on a connection. */
export interface AcpAuth<Principal = unknown> {
  /** Null on a server without users. Any other must name its user: by itself, its `id`, or `submittedBy`. */
  principal: Principal;
  /** Stored with this connection's prompts, answers and cancels: 1 to 256 characters. */
  submittedBy?: string;
  /** When a WebSocket is closed, so that the client comes back with fresh credentials. */
  expiresAt?: Date;
}

export type AcpOperation =
  | "new"
  | "resume"
  | "prompt"
  | "cancel"
  | "claim_writer"
  | "answer"
  | "set_model"
  | "delete"
  | "rename"
  | "upload";

/** Pairs that a root's metadata must all have. An empty one matches every root. */
export type Filter = Record<string, string>;

export { matchesAny } from "../runtime/index.js";

const Filters = z.array(z.record(z.string(), z.string())).max(MAX_SHARED_FILTERS);

/** A filter that is missing a value must fail, or it would match other people's sessions. */
export function sharedFilters(returned: unknown): Filter[] {
  const filters = Filters.safeParse(returned).data;
  if (filters) return filters;
  throw new TypeError(
    `shared must return an array of up to ${MAX_SHARED_FILTERS} objects whose values are strings`,
  );
}

/** What `policy` decides on. The headers are copies that the server loaded, not a client's word. */
export interface AcpAccess<Principal = unknown> {
  operation: AcpOperation;
  auth: AcpAuth<Principal>;
  /** For `new` and `upload`, which have no session yet, the header that a new one would have. */
  root: SessionHeader;
  /** The session acted on: the root, or a child that is resumed or that asks. */
  actor: SessionHeader;
  meta: RequestMeta;
  /** For `answer`. If the response edits the call, `call.input` is the edited input. */
  ask?: PendingAsk;
  /** For `answer`: absent before the ask is sent, present once the client has replied. */
  response?: AskResponse;
  /** Nobody has acted: the verdict only decides whether the page shows the control. */
  preview?: true;
  /** For `upload`. The size is enforced; the name and the type are the sender's word. */
  file?: { name: string; mimeType: string; size: number };
}

export interface AcpServerOptions<Principal = unknown> {
  /** Which of the Runtime's agents this server offers. Sessions of the others do not exist for it. */
  agent: string;
  /** Reported by `initialize`. */
  name: string;
  /** Stamped on new sessions as `metadata`, and the filter of the list and the inbox. Throw `AccessDeniedError` to deny. */
  scope: (auth: AcpAuth<Principal>, meta: RequestMeta) => Awaitable<Record<string, string>>;
  /** More filters for the session list and the inbox, beside `scope`. `policy` still decides. */
  shared?: (auth: AcpAuth<Principal>) => Awaitable<readonly Filter[]>;
  /** Only exactly `true` allows. A denial looks like an unknown session. */
  policy: (access: AcpAccess<Principal>) => Awaitable<boolean>;
  /**
   * The auth of a user who is not connected, by their `submittedBy`. With it, `policy` can be asked
   * about their "Always allow" while they are away. Without it, such a call waits until they are back.
   */
  authOf?: (userId: string) => Awaitable<AcpAuth<Principal> | undefined>;
  /**
   * Turns a prompt's blocks into the agent's input: its text, or blocks of text and files. The agent
   * gets only what this returns. A prompt with files that the agent `accepts` needs blocks, so that
   * no file is dropped by oversight. Throw `InvalidPromptError` to refuse the prompt.
   */
  encodePrompt?: (
    auth: AcpAuth<Principal>,
    blocks: ContentBlock[],
    meta: RequestMeta,
  ) => Awaitable<string | ContentBlock[]>;
  /** The inverse of `encodePrompt`, for the transcript and the queue. */
  decodeInput?: (input: string) => Awaitable<ContentBlock[]>;
  /**
   * Redacts a copy of each event before any client sees it, or hides it by returning nothing.
   * It must give the same answer each time, or cursors would lie. Throwing closes the connection.
   */
  view?: (event: LoggedEvent) => Awaitable<LoggedEvent | null | undefined>;
  /** Offers a model picker, with the first as the default. Without it, the agent's own `models` count. */
  models?: readonly string[];
  /** In how many of one user's chats the agent may work at once. A further prompt is refused. By default 16. */
  maxBusyChatsPerUser?: number;
  /** The entries in each page of a session that a client opens at its recent part. By default 50. */
  pageEntries?: number;
  /** How often `bind`, and `policy` for each open session, are asked again. By default 30 s. */
  recheckMs?: number;
  /** Whether to offer the extensions, which the Python server lacks. By default true. */
  extensions?: boolean;
}

/** Thrown by `scope` or `bind` to turn a client away. */
export class AccessDeniedError extends Error {
  override readonly name = "AccessDeniedError";
}

/** Thrown by `encodePrompt` to refuse a prompt's content. */
export class InvalidPromptError extends Error {
  override readonly name = "InvalidPromptError";
}

export function encodeText(blocks: ContentBlock[]): string {
  if (!blocks.every(isTextBlock)) throw new InvalidPromptError("Only text blocks are accepted");
  return blocks.map(({ text }) => text).join("\n");
}

export function decodeText(input: string): ContentBlock[] {
  return [textBlock(input)];
}

export function isAuth(value: unknown): value is AcpAuth {
  if (typeof value !== "object" || value === null || !("principal" in value)) return false;
  const { submittedBy: by, expiresAt } = value as Record<string, unknown>;
  return (
    (by === undefined || (typeof by === "string" && by.length >= 1 && by.length <= 256)) &&
    (expiresAt === undefined || (expiresAt instanceof Date && !Number.isNaN(expiresAt.getTime())))
  );
}
