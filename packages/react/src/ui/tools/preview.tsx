import { useState, type ReactElement } from "react";
import { useLabels } from "../options.js";

const PREVIEW_LINES = 5;
const PREVIEW_LINE_LENGTH = 200;

/** The first lines of a text, or the last while it is `growing`, and a button for the rest. */
export function Preview({ text, growing }: { text: string; growing: boolean }): ReactElement {
  const [whole, setWhole] = useState(false);
  const lines = text.split("\n");
  const kept = growing ? lines.slice(-PREVIEW_LINES) : lines.slice(0, PREVIEW_LINES);
  const preview = kept.map(clip).join("\n");
  return (
    <div className="acp-preview">
      <pre>{whole ? text : preview}</pre>
      {preview !== text && (
        <MoreButton hidden={lines.length - kept.length} whole={whole} onChange={setWhole} />
      )}
    </div>
  );
}

function clip(line: string): string {
  if (line.length <= PREVIEW_LINE_LENGTH) return line;
  // The cut may fall inside a surrogate pair.
  return `${line.slice(0, PREVIEW_LINE_LENGTH - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

interface MoreButtonProps {
  hidden: number;
  whole: boolean;
  onChange: (whole: boolean) => void;
}

export function MoreButton({ hidden, whole, onChange }: MoreButtonProps): ReactElement {
  const labels = useLabels();
  const more = hidden > 0 ? labels.moreLines(hidden) : labels.showAll;
  return (
    <button
      type="button"
      className="acp-text-button acp-more"
      aria-expanded={whole}
      onClick={() => onChange(!whole)}
    >
      {whole ? labels.showLess : more}
    </button>
  );
}
