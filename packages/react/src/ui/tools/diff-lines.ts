import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";

export interface DiffLine {
  kind: "added" | "removed" | "context" | "note";
  /** With its sign, as in the patch. */
  text: string;
  /** In the new file, or in the old one for a removed line. */
  number?: number;
}

export interface FileDiff {
  /** Absent when the patch does not say. */
  path: string | undefined;
  lines: DiffLine[];
}

export function parseDiff(patch: string): FileDiff[] {
  try {
    const files = parsePatch(patch);
    if (files.some((file) => file.hunks.length > 0)) {
      return files.map((file) => ({ path: pathOf(file), lines: file.hunks.flatMap(hunkLines) }));
    }
  } catch {
    // A patch whose line counts are off is still worth reading, so it is shown as it came.
  }
  const lines = patch.trimEnd().split("\n");
  return [{ path: undefined, lines: lines.map((text) => ({ kind: kindOf(text), text })) }];
}

function pathOf({ newFileName, oldFileName }: StructuredPatch): string | undefined {
  return (newFileName === "/dev/null" ? oldFileName : newFileName)?.replace(/^[ab]\//, "");
}

function hunkLines(hunk: StructuredPatchHunk, index: number): DiffLine[] {
  let before = hunk.oldStart;
  let after = hunk.newStart;
  const lines = hunk.lines.map((text): DiffLine => {
    const kind = kindOf(text);
    if (kind === "note") return { kind, text };
    const number = kind === "removed" ? before : after;
    if (kind !== "added") before += 1;
    if (kind !== "removed") after += 1;
    return { kind, text, number };
  });
  return index === 0 ? lines : [{ kind: "note", text: "⋯" }, ...lines];
}

function kindOf(line: string): DiffLine["kind"] {
  if (line.startsWith("+")) return "added";
  if (line.startsWith("-")) return "removed";
  return line.startsWith("\\") ? "note" : "context";
}
