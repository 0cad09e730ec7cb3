import { formatPatch, structuredPatch, type StructuredPatchHunk } from "diff";
import type { ToolContent } from "#protocol";

/** Past this many changed lines, finding the shortest diff costs more than it is worth. */
const MAX_EDIT_LENGTH = 2000;

export interface FileEdit {
  /** Absolute. */
  path: string;
  /** Absent or null for a new file. */
  oldText?: string | null;
  /** Null for a deleted file. */
  newText: string | null;
}

/** An edit as ACP v2 shows it: the change, and a git patch with absolute paths and no `a/` or `b/`. */
export function diffContent({ path, oldText = null, newText }: FileEdit): ToolContent {
  const operation = oldText === null ? "add" : newText === null ? "delete" : "modify";
  const text = formatPatch({
    isGit: true,
    isCreate: operation === "add",
    isDelete: operation === "delete",
    oldFileName: operation === "add" ? "/dev/null" : path,
    newFileName: operation === "delete" ? "/dev/null" : path,
    oldHeader: undefined,
    newHeader: undefined,
    hunks: hunksOf(oldText ?? "", newText ?? ""),
  });
  return { type: "diff", changes: [{ operation, path }], patch: { format: "git_patch", text } };
}

function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH };
  const patch = structuredPatch("", "", before, after, undefined, undefined, options);
  if (patch) return patch.hunks;
  const [removed, added] = [marked("-", before), marked("+", after)];
  const lines = [...removed.lines, ...added.lines];
  return [{ oldStart: 1, oldLines: removed.count, newStart: 1, newLines: added.count, lines }];
}

function marked(sign: string, text: string): { lines: string[]; count: number } {
  const lines = text.split("\n").map((line) => sign + line);
  if (lines.at(-1) === sign) return { lines: lines.slice(0, -1), count: lines.length - 1 };
  return { lines: [...lines, "\\ No newline at end of file"], count: lines.length };
}
