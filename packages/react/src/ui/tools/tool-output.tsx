import { useMemo, useState, type ReactElement } from "react";
import type { ToolEntry } from "tantra-acp/client";
import { useLabels } from "../options.js";
import { Diffs } from "./diff.js";
import { printsToTerminal, toolResults } from "./output.js";
import { Preview } from "./preview.js";
import { combined, Terminal } from "./terminal.js";

/** A call's progress, diffs and result. */
export function ToolOutput({ tool, running }: { tool: ToolEntry; running: boolean }): ReactElement {
  const labels = useLabels();
  const isCommand = printsToTerminal(tool);
  const [read] = useState(createProgressReader);
  const progress = read(tool.id, tool.progress, isCommand ? "" : "\n");
  const streamed = isCommand && progress.height > 0;

  const { content, rawOutput, status } = tool;
  const results = useMemo(
    () =>
      toolResults({ content, rawOutput, status }, streamed, labels).map((text) =>
        new Terminal().write(text),
      ),
    [content, rawOutput, status, streamed, labels],
  );
  const output = combined(streamed ? [progress, ...results] : results);
  return (
    <>
      {!isCommand && progress.height > 0 && (
        <div className="acp-tool-progress">
          <Preview lines={progress.lines} height={progress.height} growing />
        </div>
      )}
      <Diffs content={content} />
      {output && <Preview lines={output.lines} height={output.height} growing={running} />}
    </>
  );
}

/** Returns a function from a call's progress to a terminal, which is given only the new pieces. */
function createProgressReader(): (
  id: string,
  pieces: readonly string[],
  lineEnd: string,
) => Terminal {
  let terminal = new Terminal();
  let read = { id: "", lineEnd: "", count: 0, last: undefined as string | undefined };
  return (id, pieces, lineEnd) => {
    const goesOn =
      id === read.id && lineEnd === read.lineEnd && pieces[read.count - 1] === read.last;
    if (!goesOn) terminal = new Terminal();
    terminal.write(
      pieces
        .slice(goesOn ? read.count : 0)
        .map((piece) => piece + lineEnd)
        .join(""),
    );
    read = { id, lineEnd, count: pieces.length, last: pieces.at(-1) };
    return terminal;
  };
}
