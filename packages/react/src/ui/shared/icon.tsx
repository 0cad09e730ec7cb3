import type { MouseEvent, ReactElement } from "react";
import { handFocusOn } from "./focus.js";
import { onSingleClick } from "./keys.js";

const RING = "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0Z";

const PATHS = {
  again: "M13.2 9.5A5.4 5.4 0 1 1 12 4.3L13.5 6M13.5 2.5V6H10",
  alert: `${RING}M8 5v3.5M8 11h.01`,
  arrowDown: "M8 3v10M3.5 8.5 8 13l4.5-4.5",
  arrowLeft: "M13 8H3M7.5 3.5 3 8l4.5 4.5",
  arrowRight: "M3 8h10M8.5 3.5 13 8l-4.5 4.5",
  arrowUp: "M8 13V3M3.5 7.5 8 3l4.5 4.5",
  check: "m3 8.5 3.2 3.2L13 4.8",
  chevron: "m6 4 4 4-4 4",
  close: "m4 4 8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6ZM3.5 10h-1V2.5H10v1",
  done: `${RING}m-8.5.2 1.8 1.8 3.2-3.7`,
  file: "M9 2H3.5v12h9V5.5ZM9 2v3.5h3.5",
  globe: `${RING}M2 8h12M8 2c-3 3.5-3 8.5 0 12 3-3.5 3-8.5 0-12Z`,
  list: "M2.5 4h11M2.5 8h11M2.5 12h7",
  mail: "M2 3.5h12v9H2ZM2 4l6 4.8L14 4",
  paperclip:
    "m13.3 7.5-5.2 5.2a3.2 3.2 0 0 1-4.6-4.6l5.3-5.2a2.2 2.2 0 0 1 3 3l-5.1 5.2a1.1 1.1 0 0 1-1.6-1.6l4.8-4.7",
  pencil: "m2.5 13.5.7-3.2L11 2.5 13.5 5l-7.8 7.8ZM9.5 4 12 6.5",
  plus: "M8 3v10M3 8h10",
  question: `${RING}M6.3 6.4A1.7 1.7 0 1 1 8 8.2v.6M8 11h.01`,
  ring: RING,
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0Zm-1.2 3.3 3.2 3.2",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2ZM8 4.8V8l2.2 1.4",
  shield: "M8 1.8 3 3.6v4c0 3 2 5.4 5 6.6 3-1.2 5-3.6 5-6.6v-4ZM8 5.2v3M8 10.5h.01",
  slash: `${RING}M3.8 12.2l8.4-8.4`,
  spinner: "M14 8a6 6 0 1 1-6-6",
  square: "M4.5 4.5h7v7h-7Z",
  terminal: "m3 4.5 3.5 3.5L3 11.5M8.5 12H13",
  tool: "M9 1.8 3.2 9H8l-1 5.2L12.8 7H8Z",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
};

export type IconName = keyof typeof PATHS;

/** Always decoration: the words beside it, or its button's label, carry the meaning. */
export function Icon({ name }: { name: IconName }): ReactElement {
  return (
    <svg className="acp-icon" data-icon={name} viewBox="0 0 16 16" width="16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  onClick: (event: MouseEvent) => void;
  tabIndex?: number;
  "aria-pressed"?: boolean;
}

export function IconButton({ icon, label, ...button }: IconButtonProps): ReactElement {
  return (
    <button type="button" className="acp-icon-button" aria-label={label} title={label} {...button}>
      <Icon name={icon} />
    </button>
  );
}

/** The × of a row that goes away with it. */
export function RemoveButton(props: { label: string; onRemove: () => void }): ReactElement {
  function remove(event: MouseEvent): void {
    handFocusOn(event.currentTarget);
    onSingleClick(props.onRemove)(event);
  }
  return <IconButton icon="close" label={props.label} onClick={remove} />;
}
