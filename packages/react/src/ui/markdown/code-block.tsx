import { useEffect, useState, type ReactElement } from "react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { ScrollBox } from "../shared/scroll-box.js";

const FEEDBACK_MS = 2000;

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
          <code>{props.code}</code>
        </pre>
      </ScrollBox>
    </div>
  );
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
