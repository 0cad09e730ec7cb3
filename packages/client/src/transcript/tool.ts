import { listOf, textOf, type SessionUpdate, type ToolOutcome } from "#protocol";
import { arrayField, Table } from "./table.js";
import type { ToolEntry } from "./types.js";
import { patched, same } from "./values.js";

// A command's output can be a great many pieces.
const progressField = arrayField<"progress", string>("progress", (_, slot) => `${slot}`);

const FIELDS = [
  "name",
  "title",
  "toolKind",
  "status",
  "outcome",
  "client",
  "cancellable",
  "background",
  "unconfirmed",
  "terminal",
  "content",
  "locations",
  "rawInput",
  "rawOutput",
] as const;

type Changes = Partial<Record<(typeof FIELDS)[number], unknown>>;

export function mergeTool(
  id: string,
  tool: ToolEntry | undefined,
  update: SessionUpdate<"tool_call_update">,
): ToolEntry {
  const extras = update._meta?.["tantra-acp"] ?? {};
  // An outcome belongs to the status that it came with, so the next status clears it.
  const { outcome = update.status === undefined ? undefined : null, client, plain } = extras;
  const marks = plain && {
    cancellable: plain.cancellable || null,
    background: plain.background || null,
    unconfirmed: plain.unconfirmed || null,
    terminal: plain.terminal,
  };
  const kept = progressOf(plain?.replacesProgress ? undefined : tool);
  const changes = { toolKind: update.kind, ...update, outcome, client, ...marks };
  return revise(id, tool, changes, listOf(extras.progress).reduce(withPiece, kept));
}

/**
 * How a call ended, or nothing while it is open. Against a server that reports no outcomes,
 * a call that was denied or cut short reads as `failed`.
 *
 * @example
 * if (outcomeOf(call) === "unknown") warn("Check whether the refund went through.");
 */
export function outcomeOf({ status, outcome }: ToolEntry): ToolOutcome | undefined {
  if (status === "completed") return "succeeded";
  if (status === "failed") return outcome ?? "failed";
  return status === "cancelled" ? "stopped" : undefined;
}

export function appendToTool(
  id: string,
  tool: ToolEntry | undefined,
  { content }: SessionUpdate<"tool_call_content_chunk">,
): ToolEntry | undefined {
  // The chunk that follows the end only repeats `rawOutput`.
  if (!content || tool?.status === "completed" || tool?.status === "failed") return tool;
  const progress = progressOf(tool);
  if (content.type !== "content" || content.content?.type !== "text") {
    return revise(id, tool, { content: [...listOf(tool?.content), content] }, progress);
  }
  const text = textOf(content.content);
  return text ? revise(id, tool, {}, withPiece(progress, text)) : tool;
}

function withPiece(progress: Table<string>, text: string): Table<string> {
  return progress.set(`${progress.size}`, text);
}

function progressOf(tool: ToolEntry | undefined): Table<string> {
  return tool ? progressField.of(tool) : Table.of([], []);
}

function revise(
  id: string,
  tool: ToolEntry | undefined,
  changes: Changes,
  progress: Table<string>,
): ToolEntry {
  const next: Pick<ToolEntry, "kind" | "id"> & Changes = { kind: "tool", id };
  let changed = !tool || progress !== progressField.of(tool);
  for (const field of FIELDS) {
    const value = patched(changes[field], tool?.[field]);
    if (value !== null) next[field] = value;
    changed ||= !same(value, tool?.[field] ?? null);
  }
  return changed ? (progressField.attach(next, progress) as ToolEntry) : tool!;
}
