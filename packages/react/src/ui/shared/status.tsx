import type { ReactElement } from "react";
import { useLabels } from "../options.js";
import { Icon, type IconName } from "./icon.js";

const ICONS = {
  pending: "ring",
  running: "spinner",
  waiting: "alert",
  idle: "ring",
  completed: "done",
  finished: "done",
  failed: "alert",
  stopped: "slash",
  denied: "slash",
  expired: "clock",
  waitingForPage: "ring",
  notRun: "ring",
  unknown: "question",
  unreported: "question",
} satisfies Record<string, IconName>;

export type StatusName = keyof typeof ICONS;

/** How a tool, a task or an agent is doing. `iconOnly` leaves the word to screen readers. */
export function Status(props: { name: StatusName; iconOnly?: boolean }): ReactElement {
  const labels = useLabels();
  return (
    <span className="acp-status" data-status={props.name}>
      <Icon name={ICONS[props.name]} />
      <span className={props.iconOnly ? "acp-sr" : undefined}>{labels[props.name]}</span>
    </span>
  );
}
