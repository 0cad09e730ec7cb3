import { z } from "zod";
import { parseCursor, PROFILE_VERSION } from "#protocol";
import type { Cursor, WriterMode } from "#protocol";
import { isRecord } from "#rpc";
import { isCanonicalUuid } from "../support/ids.js";
import { InvalidParamsError, Refusal } from "./errors.js";
import type { RequestMeta } from "./hooks.js";

const ABSOLUTE_PATH = /^(\/|\\\\|[A-Za-z]:[\\/])/;
const MAX_PATH_CHARACTERS = 4096;

const meta = z
  .record(z.string(), z.unknown())
  .nullish()
  .transform((value) => value ?? {});
const cwd = z.string().max(MAX_PATH_CHARACTERS).regex(ABSOLUTE_PATH);
const request = z.object({ _meta: meta });
const placement = { cwd, mcpServers: z.array(z.unknown()).nullish() };
const block = z
  .looseObject({ type: z.string() })
  .refine(({ type, text }) => type !== "text" || typeof text === "string");
const session = request.extend({ sessionId: z.string() });
const initialOption = z.object({ configId: z.string(), type: z.string(), value: z.json() });

/** A capability that is malformed counts as not offered. */
const offered = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> =>
  schema.optional().catch(undefined);

export const Params = {
  request,
  initialize: request.extend({
    protocolVersion: z.int(),
    info: z.object({}).nullish(),
    capabilities: z
      .object({
        elicitation: offered(z.object({ form: offered(z.object({})), url: offered(z.object({})) })),
        _meta: offered(
          z.object({
            tantra: offered(z.object({ version: z.literal(PROFILE_VERSION) })),
            "tantra-acp": offered(
              z.object({
                version: z.int(),
                clientId: offered(z.string().min(1).max(128)),
              }),
            ),
          }),
        ),
      })
      .nullish(),
  }),
  session,
  new: request.extend(placement),
  initialOptions: z.object({
    configOptions: z
      .array(initialOption)
      .refine(
        (all) => new Set(all.map(({ configId }) => configId)).size === all.length,
        "an option is given twice",
      )
      .nullish(),
  }),
  /** Plain ACP refuses a system prompt, and a relative `cwd` in a list. The profile refuses neither. */
  plainSetup: z.object({ systemPrompt: z.null("is not supported").optional() }),
  plainList: z.object({ cwd: cwd.nullish() }),
  list: request.extend({ cwd: z.string().nullish(), cursor: z.string().nullish() }),
  resume: session.extend({ ...placement, replayFrom: z.looseObject({}).nullish() }),
  prompt: session.extend({
    prompt: z.array(block),
    // With the u flag, the limit counts characters as the schema does, not UTF-16 units.
    idempotencyKey: z
      .string()
      .regex(/^.{1,255}$/su)
      .nullish(),
  }),
  setConfigOption: z.intersection(
    session.extend({ configId: z.string() }),
    z.union([
      z.object({ type: z.literal("id").optional(), value: z.string() }),
      z.object({ type: z.literal("boolean"), value: z.boolean() }),
    ]),
  ),
  fork: session.extend({ ...placement, cursorId: z.string().nullish() }),
  forkExtras: z.object({ prompt: z.union([z.literal("same"), z.array(block)]).optional() }),
  queued: session.extend({ commandId: z.string() }),
  rename: session.extend({
    title: z
      .string()
      .trim()
      .regex(/^.{1,200}$/su),
  }),
};

export function parse<T>(schema: z.ZodType<T>, params: unknown): T {
  const parsed = schema.safeParse(params ?? {});
  if (parsed.success) return parsed.data;
  const { path, message } = parsed.error.issues[0]!;
  throw new InvalidParamsError(`${path.join(".") || "params"}: ${message}`);
}

function profileField({ tantra }: RequestMeta, field: string): unknown {
  return isRecord(tantra) ? tantra[field] : undefined;
}

export function commandIdOf(requestMeta: RequestMeta): string | undefined {
  const commandId = profileField(requestMeta, "commandId") ?? undefined;
  if (commandId === undefined || isCanonicalUuid(commandId)) return commandId;
  throw Refusal.invalidCommandId;
}

export function modeOf(requestMeta: RequestMeta, fallback: WriterMode): WriterMode {
  const mode = profileField(requestMeta, "mode");
  if (mode === undefined) return fallback;
  if (mode === "read" || mode === "write") return mode;
  throw Refusal.invalidMode;
}

/** The cursor to replay after. Without one, nothing is replayed. */
export function replayCursorOf(
  replayFrom: Record<string, unknown> | null | undefined,
  lastSeq: number,
  profile: boolean,
): Cursor | undefined {
  if (!replayFrom) return undefined;
  if (replayFrom.type === "start") return { seq: 0, index: 0 };
  const { type, cursor: text } = replayFrom;
  const cursor =
    profile && type === "_tantra_after" && typeof text === "string" && parseCursor(text);
  if (!cursor) throw Refusal.unsupportedReplay;
  if (cursor.seq > lastSeq) throw Refusal.cursorBeyondEnd;
  return cursor;
}
