import type { ReactNode } from "react";
import { onFirstUse } from "../shared/on-first-use.js";
import type { Span } from "./highlighter.js";

export const useHighlighter = onFirstUse(() => import("./highlighter.js"));

export function renderSpan({ text, syntax }: Span, key: number): ReactNode {
  return syntax ? (
    <span key={key} data-syntax={syntax}>
      {text}
    </span>
  ) : (
    text
  );
}
