import type { Token, Tokens } from "marked";
import type { ReactElement, ReactNode } from "react";
import { Runs } from "../shared/runs.js";
import { directionOf } from "./direction.js";
import { Element } from "./elements.js";

/** Later items are grouped in boxes, so that the browser lays out only the last box again. */
const UNGROUPED_ITEMS = 144;
/** An item of fewer words, such as a name, keeps the direction of its list. */
const OWN_DIRECTION_WORDS = 4;

interface ListProps {
  list: Tokens.List;
  render: (token: Token, key: number) => ReactNode;
}

export function List({ list, render }: ListProps): ReactElement {
  const { items, ordered } = list;
  const start = ordered ? Number(list.start) : undefined;
  const grouped = items.length > UNGROUPED_ITEMS;

  function renderItem(item: Tokens.ListItem, index: number): ReactElement {
    // Inside a box, an item has to say that it is one.
    const place = index >= UNGROUPED_ITEMS && {
      role: "listitem",
      value: start === undefined ? undefined : start + index,
    };
    return (
      <Element
        as="li"
        className={item.task ? "acp-task" : undefined}
        dir={directionOf(item.tokens, OWN_DIRECTION_WORDS)}
        {...place}
      >
        {item.tokens.map(render)}
      </Element>
    );
  }

  return (
    <Element
      as={ordered ? "ol" : "ul"}
      start={start}
      dir={directionOf(items)}
      role={grouped ? "list" : undefined}
    >
      <Runs items={items} end={Math.min(items.length, UNGROUPED_ITEMS)} render={renderItem} />
      {grouped && <Runs items={items} start={UNGROUPED_ITEMS} render={renderItem} box="div" />}
    </Element>
  );
}
