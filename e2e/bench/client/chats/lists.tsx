import { memo, type ComponentType, type ReactNode } from "react";

export interface ListProps<Item> {
  items: readonly Item[];
  /** Memoised, so that an item which kept its identity is not rendered again. */
  Row: ComponentType<{ item: Item }>;
}

/** The shape of a list. Both sides of a comparison get the same one. */
export type List = <Item>(props: ListProps<Item>) => ReactNode;

/** Every row is a child of one parent, as in most chat tutorials. */
export const FlatList: List = ({ items, Row }) =>
  items.map((item, index) => <Row key={index} item={item} />);

/** Rows nest in memoised groups of the sizes that `Entries` uses. */
const GROUP_SIZES = [4096, 512, 64, 8];

interface GroupProps extends ListProps<unknown> {
  start: number;
  end: number;
  depth: number;
}

function groupsIn(props: GroupProps): ReactNode {
  const { items, Row, start, end, depth } = props;
  const size = GROUP_SIZES[depth];
  if (size === undefined) return <FlatList items={items.slice(start, end)} Row={Row} />;
  return Array.from({ length: Math.ceil((end - start) / size) }, (_, index) => {
    const from = start + index * size;
    const range = { start: from, end: Math.min(from + size, end), depth: depth + 1 };
    return <Group key={from} {...props} {...range} />;
  });
}

const Group = memo(groupsIn, (before, after) => {
  if (before.end !== after.end) return false;
  for (let index = after.start; index < after.end; index++) {
    if (before.items[index] !== after.items[index]) return false;
  }
  return true;
});

export const NestedList: List = (props) =>
  groupsIn({ ...(props as ListProps<unknown>), start: 0, end: props.items.length, depth: 0 });
