import { memo, type ReactElement, type ReactNode } from "react";
import { runStarts } from "./ranges.js";

/** Items nest in groups of these sizes. */
const SPANS = [144, 12, 1];

interface RunsProps<Item> {
  items: readonly Item[];
  render: (item: Item, index: number) => ReactNode;
  /** The part of `items` to render. By default, all. */
  start?: number;
  end?: number;
  /** An element around each group, which lets layout skip it too. */
  box?: "div" | "span";
}

/** Renders items that settle in order, so that React skips those that have. */
export function Runs<Item>(props: RunsProps<Item>): ReactElement {
  const { start = 0, end = props.items.length } = props;
  return <Group {...(props as RunsProps<unknown>)} start={start} end={end} depth={0} />;
}

interface GroupProps extends RunsProps<unknown> {
  start: number;
  end: number;
  depth: number;
}

const Group = memo(function Run(props: GroupProps): ReactElement {
  const { items, render, box: Box, start, end, depth } = props;
  const span = SPANS[depth];
  if (span === undefined) return <>{render(items[start], start)}</>;
  const groups = runStarts(start, end, span).map((from) => (
    <Group key={from} {...props} start={from} end={Math.min(from + span, end)} depth={depth + 1} />
  ));
  return Box ? <Box className="acp-blocks">{groups}</Box> : <>{groups}</>;
}, endsWithSameItem);

/** A group whose last item is unchanged is unchanged. */
function endsWithSameItem(before: GroupProps, after: GroupProps): boolean {
  return before.items[before.end - 1] === after.items[after.end - 1];
}
