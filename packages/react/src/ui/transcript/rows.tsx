import { useEffect, useRef, useState } from "react";
import type { ReactElement, RefObject } from "react";
import { MemoList, useOrigin, type Range } from "../../memo-list.js";
import { Row } from "./row.js";

/** Rows nest in groups of these sizes. A group far from the viewport is one empty box. */
const SIZES = [240, 12];
/** Up to this many rows all stay in the page, where the browser's search finds them. */
const WINDOW_FROM = 200;
const RECENT_ROWS = 12;
const ESTIMATED_ROW_PX = 72;
const NEAR_VIEWPORT = "100% 0px";

interface RowsProps {
  sessionId: string;
  keys: readonly string[];
  scroller: RefObject<HTMLElement | null>;
  virtualize: boolean;
  /** A row that has to be in the page, because the log is about to scroll to it. */
  wanted: string | undefined;
}

/** The rows of a transcript, at a cost that does not grow with their number. */
export function Rows({ sessionId, keys, scroller, virtualize, wanted }: RowsProps): ReactElement {
  const [heights] = useState(() => new Map<string, number>());
  const origin = useOrigin(keys);
  // Without layout, as in jsdom, nothing is far away.
  const windowed = virtualize && keys.length > WINDOW_FROM && "IntersectionObserver" in globalThis;
  const wantedIndex = wanted === undefined ? -1 : keys.indexOf(wanted);
  // The newest rows always stay, for following and for screen readers.
  const isRecent = ({ end }: Range): boolean => origin + end > keys.length - RECENT_ROWS;
  const isNeeded = (range: Range): boolean =>
    !windowed ||
    isRecent(range) ||
    (wantedIndex >= origin + range.start && wantedIndex < origin + range.end);
  const keysIn = ({ start, end }: Range): string[] => keys.slice(origin + start, origin + end);
  const row = (key: string): ReactElement => <Row key={key} sessionId={sessionId} entryKey={key} />;
  return (
    <MemoList
      sizes={SIZES}
      start={-origin}
      end={keys.length - origin}
      item={(at) => row(keys[origin + at]!)}
      inputs={(range) => [
        windowed,
        wantedIndex < 0 ? null : wanted,
        isRecent(range),
        ...keysIn(range),
      ]}
      wrap={(children, range) => (
        <RowGroup
          {...{ scroller, heights, range }}
          recent={isRecent(range)}
          needed={isNeeded(range)}
        >
          {children}
        </RowGroup>
      )}
    />
  );
}

interface RowGroupProps extends Pick<RowsProps, "scroller"> {
  /** The height that each group had when it was last emptied. */
  heights: Map<string, number>;
  range: Range;
  recent: boolean;
  /** The rows stay in the page even when they are far from the viewport. */
  needed: boolean;
  children: ReactElement;
}

function RowGroup(props: RowGroupProps): ReactElement {
  const { scroller, heights, range, recent, needed, children } = props;
  const { start, end, depth } = range;
  const box = useRef<HTMLDivElement>(null);
  const id = `${depth}:${start}`;
  const [near, setNear] = useState(needed);
  // A group that is no longer needed keeps its rows until the observer finds it far away.
  if (needed && !near) setNear(true);

  useEffect(() => {
    const element = box.current;
    if (!element || needed) return undefined;
    const observer = new IntersectionObserver(
      (changes) => {
        const { isIntersecting, boundingClientRect } = changes[changes.length - 1] ?? {};
        // A hidden transcript has no heights to measure.
        if (!boundingClientRect?.height) return;
        heights.set(id, boundingClientRect.height);
        setNear(isIntersecting === true || isInUse(element));
      },
      { root: scroller.current, rootMargin: NEAR_VIEWPORT },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [scroller, heights, id, needed]);

  return (
    <div
      ref={box}
      // Old rows that scroll back into the page are no news to a screen reader.
      aria-live={recent ? undefined : "off"}
      style={near ? undefined : { height: heights.get(id) ?? (end - start) * ESTIMATED_ROW_PX }}
    >
      {near && children}
    </div>
  );
}

/** Emptying such a group would take the reader's focus or selection away. */
function isInUse(group: Element): boolean {
  const { anchorNode = null, focusNode = null, isCollapsed } = getSelection() ?? {};
  const selected = !isCollapsed && (group.contains(anchorNode) || group.contains(focusNode));
  return selected || group.contains(document.activeElement);
}
