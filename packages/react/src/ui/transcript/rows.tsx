import { memo, useEffect, useRef, useState } from "react";
import type { ReactElement, RefObject } from "react";
import { runStarts } from "../shared/ranges.js";
import { Row } from "./row.js";

/** Rows nest in groups of these sizes. A group far from the viewport is one empty box. */
const SPANS = [240, 12];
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
}

/** The rows of a transcript, at a cost that does not grow with their number. */
export function Rows({ virtualize, ...list }: RowsProps): ReactElement {
  const [heights] = useState(() => new Map<string, number>());
  const { length } = list.keys;
  // Without layout, as in jsdom, nothing is far away.
  const windowed = virtualize && length > WINDOW_FROM && "IntersectionObserver" in globalThis;
  return (
    <Children {...list} heights={heights} windowed={windowed} start={0} end={length} depth={0} />
  );
}

interface RangeProps extends Omit<RowsProps, "virtualize"> {
  /** The height that each group had when it was last emptied. */
  heights: Map<string, number>;
  windowed: boolean;
  start: number;
  end: number;
  depth: number;
}

function Children(props: RangeProps): ReactElement {
  const { sessionId, keys, start, end, depth } = props;
  const span = SPANS[depth];
  if (span === undefined) {
    const own = keys.slice(start, end);
    return (
      <>
        {own.map((key) => (
          <Row key={key} sessionId={sessionId} entryKey={key} />
        ))}
      </>
    );
  }
  return (
    <>
      {runStarts(start, end, span).map((from) => (
        <Group
          key={from}
          {...props}
          start={from}
          end={Math.min(from + span, end)}
          depth={depth + 1}
        />
      ))}
    </>
  );
}

const Group = memo(function RowGroup(props: RangeProps): ReactElement {
  const { scroller, heights, windowed, start, end, depth } = props;
  const box = useRef<HTMLDivElement>(null);
  const id = `${depth}:${start}`;
  const recent = isRecent(props);
  const [near, setNear] = useState(recent || !windowed);

  useEffect(() => {
    const element = box.current;
    if (!element || !windowed || recent) return undefined;
    const observer = new IntersectionObserver(
      (changes) => {
        const { isIntersecting, boundingClientRect } = changes[changes.length - 1] ?? {};
        // A hidden transcript has no heights to measure.
        if (!boundingClientRect?.height) return;
        heights.set(id, boundingClientRect.height);
        setNear(isIntersecting === true || element.contains(document.activeElement));
      },
      { root: scroller.current, rootMargin: NEAR_VIEWPORT },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [scroller, heights, id, windowed, recent]);

  const filled = near || recent || !windowed;
  return (
    <div
      ref={box}
      // Old rows that scroll back into the page are no news to a screen reader.
      aria-live={recent ? undefined : "off"}
      style={filled ? undefined : { height: heights.get(id) ?? (end - start) * ESTIMATED_ROW_PX }}
    >
      {filled && <Children {...props} />}
    </div>
  );
}, sameRows);

/** The newest rows always stay, for following and for screen readers. */
function isRecent({ keys, end }: RangeProps): boolean {
  return end > keys.length - RECENT_ROWS;
}

function sameRows(before: RangeProps, after: RangeProps): boolean {
  if (before.windowed !== after.windowed || before.end !== after.end) return false;
  if (isRecent(before) !== isRecent(after)) return false;
  for (let index = after.start; index < after.end; index += 1) {
    if (before.keys[index] !== after.keys[index]) return false;
  }
  return true;
}
