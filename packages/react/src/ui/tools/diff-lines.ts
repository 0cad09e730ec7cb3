import type { StructuredPatch, StructuredPatchHunk } from "diff";
// The library's index would bring all of its ways to compare texts into the bundle.
import { parsePatch } from "diff/lib/patch/parse.js";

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
  /** The permissions before and after, if they change. */
  modes?: string;
}

export function parseDiff(patch: string): FileDiff[] {
  try {
    const files = parsePatch(patch);
    if (files.some((file) => file.hunks.length > 0)) {
      return files.map((file) => ({
        path: pathOf(file),
        lines: withoutNoise(file.hunks.flatMap(hunkLines)),
        modes:
          file.oldMode && file.newMode && file.oldMode !== file.newMode
            ? `${file.oldMode} → ${file.newMode}`
            : undefined,
      }));
    }
  } catch {
    // A patch whose line counts are off is still worth reading, so it is shown as it came.
  }
  const texts = patch.replace(/\r?\n$/, "").split("\n");
  return [
    { path: undefined, lines: withoutNoise(texts.map((text) => ({ kind: kindOf(text), text }))) },
  ];
}

/** Drops what is true of both sides: that every line ends in CR, or that the last has no line end. */
function withoutNoise(lines: DiffLine[]): DiffLine[] {
  const isRemark = (line: DiffLine | undefined): boolean => line?.text.startsWith("\\") === true;
  const unended = lines.filter((_, index) => isRemark(lines[index + 1]));
  const code = lines.filter(({ kind }) => kind !== "note");
  const newsOfLineEnd =
    unended.length === 1 &&
    unended[0]!.kind !== "context" &&
    code.some(({ kind }) => kind !== unended[0]!.kind);
  const allCrLf = code.every((line) => line.text.endsWith("\r") || unended.includes(line));
  return lines
    .filter((line) => newsOfLineEnd || !isRemark(line))
    .map((line) => (allCrLf ? { ...line, text: line.text.replace(/\r$/, "") } : line));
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
