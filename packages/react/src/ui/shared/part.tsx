import { createElement, type ComponentType, type ReactElement } from "react";
import { useLabels } from "../options.js";
import { Boundary } from "./boundary.js";

/** Renders `as` with the other props, or nothing for null. If it throws, the other parts go on. */
export function Part<Props extends object>({
  as,
  ...props
}: NoInfer<Props> & { as: ComponentType<Props> | null }): ReactElement | null {
  const labels = useLabels();
  if (!as) return null;
  return (
    <Boundary subject={props} fallback={<p className="acp-broken">{labels.partFailed}</p>}>
      {createElement(as, props as Props)}
    </Boundary>
  );
}
