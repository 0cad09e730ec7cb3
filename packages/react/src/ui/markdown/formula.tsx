import { useMemo, type ReactElement } from "react";
import { useLabels } from "../options.js";
import { onFirstUse } from "../shared/on-first-use.js";
import { ScrollBox } from "../shared/scroll-box.js";
import type { FormulaProps } from "./elements.js";

const useMathMl = onFirstUse(() => import("./mathml.js"));

/** TeX as MathML. Its source shows until the converter has loaded, and if it is not valid. */
export function Formula({ tex, display }: FormulaProps): ReactElement {
  const labels = useLabels();
  const converter = useMathMl();
  const math = useMemo(() => converter?.toMathMl(tex, display), [converter, tex, display]);
  const content = math ?? <code>{tex}</code>;
  if (!display) return <span className="acp-math">{content}</span>;
  return (
    <ScrollBox as="span" className="acp-math acp-math-block" label={labels.formula}>
      {content}
    </ScrollBox>
  );
}
