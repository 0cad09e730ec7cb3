import { Fragment, type ReactElement, type ReactNode } from "react";
import { MemoList } from "../../memo-list.js";

const SIZES = [144, 12, 1];

interface RunsProps<Item> {
  items: readonly Item[];
  render: (item: Item, index: number) => ReactNode;
  /** The part of `items` to render. By default, all. */
  start?: number;
  end?: number;
  /** An element around each group, which lets layout skip it too. */
  box?: "div" | "span";
}

/** Renders items that settle in order: a group whose last item is unchanged is unchanged. */
export function Runs<Item>(props: RunsProps<Item>): ReactElement {
  const { items, render, box: Box, start = 0, end = items.length } = props;
  const boxed = (children: ReactElement): ReactElement =>
    Box ? <Box className="acp-blocks">{children}</Box> : children;
  return boxed(
    <MemoList
      sizes={SIZES}
      start={0}
      end={end - start}
      item={(at) => <Fragment key={at}>{render(items[start + at]!, start + at)}</Fragment>}
      inputs={(range) => [items[start + range.end - 1]]}
      wrap={(children, { depth }) => (SIZES[depth] === 1 ? children : boxed(children))}
    />,
  );
}
