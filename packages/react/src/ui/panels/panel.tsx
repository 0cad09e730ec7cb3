import type { ReactElement, ReactNode } from "react";
import { Icon } from "../shared/icon.js";

interface PanelProps {
  title: string;
  count: string | number;
  /** What is going on, in a line that shows while the panel is folded. */
  now?: string;
  children: ReactNode;
}

export function Panel({ title, count, now, children }: PanelProps): ReactElement {
  return (
    <details ref={foldIfCramped} className="acp acp-panel" open>
      <summary className="acp-summary">
        {title} <span className="acp-count">{count}</span>
        <span className="acp-clip acp-panel-now" data-text={now} />
        <Icon name="chevron" />
      </summary>
      {children}
    </details>
  );
}

/** The stylesheet knows how much room the chat has. From then on, only the user opens and folds. */
function foldIfCramped(panel: HTMLDetailsElement | null): void {
  if (panel && getComputedStyle(panel).getPropertyValue("--acp-panels") === "folded")
    panel.open = false;
}
