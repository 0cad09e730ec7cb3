import { memo, useState, type ReactElement, type ReactNode } from "react";

/** The items from `start` up to `end`. At `depth` 0 it is one of the largest groups. */
export interface Range {
  start: number;
  end: number;
  depth: number;
}

export interface MemoListProps {
  /** The items nest in groups of these sizes, largest first. Groups start at multiples of their size. */
  sizes: readonly number[];
  /** Where the items start and end. `start` may be negative, so that items can be added in front. */
  start: number;
  end: number;
  /** Renders the item at a position, with a `key`. */
  item: (position: number) => ReactNode;
  /** All that a group's look depends on. A group renders again only when one of these has changed. */
  inputs: (range: Range) => readonly unknown[];
  /** Puts something around a group. It may leave `children` out, which then cost nothing. */
  wrap?: (children: ReactElement, range: Range) => ReactNode;
}

/**
 * A long list in which React skips what has not changed. On its way to one changed item React
 * visits all of that item's siblings, so the items nest in small memoised groups.
 */
export function MemoList(props: MemoListProps & { depth?: number }): ReactElement {
  const { sizes, start, end, item, inputs, depth = 0 } = props;
  const size = sizes[depth];
  const children: ReactNode[] = [];
  if (size === undefined) {
    for (let position = start; position < end; position++) children.push(item(position));
  } else if (start < end) {
    for (let from = Math.floor(start / size) * size; from < end; from += size) {
      const range = { start: Math.max(from, start), end: Math.min(from + size, end), depth };
      children.push(<Group key={from} list={props} range={range} inputs={inputs(range)} />);
    }
  }
  return <>{children}</>;
}

interface GroupProps {
  list: MemoListProps;
  range: Range;
  inputs: readonly unknown[];
}

const Group = /* @__PURE__ */ memo(function MemoGroup({ list, range }: GroupProps): ReactNode {
  const children = <MemoList {...list} {...range} depth={range.depth + 1} />;
  return list.wrap ? list.wrap(children, range) : children;
}, isUnchanged);

function isUnchanged(before: GroupProps, after: GroupProps): boolean {
  return (
    before.range.start === after.range.start &&
    before.range.end === after.range.end &&
    before.inputs.every((input, index) => input === after.inputs[index])
  );
}

/**
 * The index of the key that was first when the list was first shown. Positions count from there, so
 * that an earlier page moves no row into another group, where it would lose its state.
 */
export function useOrigin(keys: readonly string[]): number {
  const [first, setFirst] = useState(keys[0]);
  const index = first === undefined ? -1 : keys.indexOf(first);
  if (index < 0 && first !== keys[0]) setFirst(keys[0]);
  return Math.max(0, index);
}
