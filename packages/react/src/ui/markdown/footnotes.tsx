import { createContext, useContext } from "react";
import type { MouseEvent, ReactElement, ReactNode } from "react";
import { useLabels } from "../options.js";
import { StreamingContext } from "./elements.js";

/** The labels of the notes in this text. */
export const FootnotesContext = createContext<readonly string[]>([]);

export function FootnoteMark({ label }: { label: string }): ReactElement {
  const labels = useLabels();
  const defined = useContext(FootnotesContext).includes(label);
  const streaming = useContext(StreamingContext);
  // Notes come last. If none ever does, this was something like the pattern `[^a-z]`.
  if (!defined) return streaming ? <sup className="acp-note-mark">{label}</sup> : <>[^{label}]</>;
  return (
    <sup className="acp-note-mark">
      <Jump from={`mark-${label}`} to={`note-${label}`} name={labels.footnote(label)}>
        {label}
      </Jump>
    </sup>
  );
}

export function Footnote(props: {
  label: string;
  dir?: string;
  children: ReactNode;
}): ReactElement {
  const { label, dir, children } = props;
  return (
    <div className="acp-note" role="note" dir={dir}>
      <Jump from={`note-${label}`} to={`mark-${label}`} name={useLabels().backToFootnote(label)}>
        {label}
      </Jump>
      <div>{children}</div>
    </div>
  );
}

/** Many messages have a note 1, and the address may belong to a router, so ids would not do. */
function Jump(props: {
  from: string;
  to: string;
  name: string;
  children: ReactNode;
}): ReactElement {
  const { from, to, name, children } = props;
  function jump(event: MouseEvent<HTMLElement>): void {
    event.preventDefault();
    const text = event.currentTarget.closest(".acp-markdown");
    text?.querySelector<HTMLElement>(`[data-place="${to}"]`)?.focus();
  }
  return (
    <a href={`#${to}`} data-place={from} aria-label={name} onClick={jump}>
      {children}
    </a>
  );
}
