import { useEffect, useState, type ReactElement } from "react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { ScrollBox } from "../shared/scroll-box.js";

const FEEDBACK_MS = 2000;
const PIECE_LENGTH = 1000;

export function CodeBlock(props: { code: string; language: string | undefined }): ReactElement {
  const labels = useLabels();
  return (
    <div className="acp-code">
      <div className="acp-code-head">
        <span>{props.language}</span>
        <CopyButton text={props.code} />
      </div>
      <ScrollBox className="acp-code-body" label={labels.code}>
        <pre>
          <code>
            {pieces(props.code).map((piece, index) => (
              <span key={index}>{piece}</span>
            ))}
          </code>
        </pre>
      </ScrollBox>
    </div>
  );
}

/** Runs of whole lines. Each is laid out apart, so a chunk costs only the last. */
function pieces(code: string): string[] {
  const result: string[] = [];
  for (let start = 0; start < code.length;) {
    const end = code.indexOf("\n", start + PIECE_LENGTH) + 1 || code.length;
    result.push(code.slice(start, end));
    start = end;
  }
  return result;
}

function CopyButton({ text }: { text: string }): ReactElement {
  const labels = useLabels();
  const [state, setState] = useState<"copy" | "copied" | "copyFailed">("copy");

  useEffect(() => {
    if (state === "copy") return undefined;
    const timer = setTimeout(() => setState("copy"), FEEDBACK_MS);
    return () => clearTimeout(timer);
  }, [state]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setState("copied");
    } catch {
      // The browser refused, or the page is no secure context and has no clipboard.
      setState("copyFailed");
    }
  }

  return (
    <button type="button" className="acp-text-button" onClick={() => void copy()}>
      <Icon name={state === "copied" ? "check" : "copy"} />
      {labels[state]}
    </button>
  );
}
