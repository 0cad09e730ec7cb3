import type { ReactElement, ReactNode } from "react";
import { Icon } from "../shared/icon.js";

interface PanelProps {
  title: string;
  count: string | number;
  children: ReactNode;
}

export function Panel({ title, count, children }: PanelProps): ReactElement {
  return (
    <details className="acp acp-panel" open>
      <summary className="acp-summary">
        {title} <span className="acp-count">{count}</span>
        <Icon name="chevron" />
      </summary>
      {children}
    </details>
  );
}
