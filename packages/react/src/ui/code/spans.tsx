import type { ReactNode } from "react";
import { onFirstUse } from "../shared/on-first-use.js";

export const useHighlighter = onFirstUse(() => import("./highlighter.js"));

/** A stretch of code in one colour. */
export interface Span {
  text: string;
  /** Absent for plain text. */
  syntax?: string;
}

export function renderSpan({ text, syntax }: Span, key: number): ReactNode {
  return syntax ? (
    <span key={key} data-syntax={syntax}>
      {text}
    </span>
  ) : (
    text
  );
}
