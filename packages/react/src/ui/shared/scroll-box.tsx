import type { ReactElement, ReactNode } from "react";

interface ScrollBoxProps {
  /** A `span` may be inside a paragraph. */
  as?: "div" | "span";
  className: string;
  label: string;
  children: ReactNode;
}

/** A box whose content may overflow. It takes focus, so that the keyboard can scroll it. */
export function ScrollBox({
  as: Box = "div",
  className,
  label,
  children,
}: ScrollBoxProps): ReactElement {
  return (
    // oxlint-disable-next-line jsx-a11y/prefer-tag-over-role
    <Box className={`acp-scroll ${className}`} role="group" aria-label={label} tabIndex={0}>
      {children}
    </Box>
  );
}
