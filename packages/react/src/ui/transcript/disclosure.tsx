import { createContext, useContext, useState, type ReactElement, type ReactNode } from "react";
import { Icon } from "../shared/icon.js";

/** What the reader has opened or closed. It outlives the rows, which unmount far from the viewport. */
export const OpenedContext = createContext<Map<string, boolean> | undefined>(undefined);

interface DisclosureProps {
  id: string;
  summary: ReactNode;
  summaryClass: string;
  startsOpen?: boolean;
  children: ReactNode;
}

/** Renders its children only while it is open. */
export function Disclosure(props: DisclosureProps): ReactElement {
  const { id, summary, summaryClass, startsOpen = false, children } = props;
  const opened = useContext(OpenedContext);
  const [open, setOpen] = useState(opened?.get(id) ?? startsOpen);

  function toggle(next: boolean): void {
    opened?.set(id, next);
    setOpen(next);
  }

  return (
    <details open={open} onToggle={(event) => toggle(event.currentTarget.open)}>
      <summary className={`acp-summary ${summaryClass}`}>
        {summary}
        <Icon name="chevron" />
      </summary>
      {open && children}
    </details>
  );
}
