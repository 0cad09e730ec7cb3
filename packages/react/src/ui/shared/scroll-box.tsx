import type { ReactElement, ReactNode } from "react";

interface ScrollBoxProps {
  className: string;
  label: string;
  children: ReactNode;
}

/** A box whose content may overflow. It takes focus, so that the keyboard can scroll it. */
export function ScrollBox({ className, label, children }: ScrollBoxProps): ReactElement {
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex, jsx-a11y/prefer-tag-over-role
    <div className={`acp-scroll ${className}`} role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}
