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
  /** A row that has to be in the page, because the log is about to scroll to it. */
  wanted: string | undefined;
}

/** The rows of a transcript, at a cost that does not grow with their number. */
export function Rows({ virtualize, wanted, ...list }: RowsProps): ReactElement {
  const { keys } = list;
  const [heights] = useState(() => new Map<string, number>());
  const origin = useOrigin(keys);
  // Without layout, as in jsdom, nothing is far away.
  const windowed = virtualize && keys.length > WINDOW_FROM && "IntersectionObserver" in globalThis;
  const wantedIndex = wanted === undefined ? -1 : keys.indexOf(wanted);
  return (
    <Children
      {...list}
      heights={heights}
      windowed={windowed}
      origin={origin}
      wantedAt={wantedIndex < 0 ? undefined : wantedIndex - origin}
      start={-origin}
      end={keys.length - origin}
      depth={0}
    />
  );
}

/**
 * The index of the row that was shown first. Rows are numbered from it, so an earlier page moves
 * none of them into another group, where it would lose its state.
 */
function useOrigin(keys: readonly string[]): number {
  const [first, setFirst] = useState(keys[0]);
  const index = first === undefined ? -1 : keys.indexOf(first);
  if (index < 0 && first !== keys[0]) setFirst(keys[0]);
  return Math.max(0, index);
}

/** `start`, `end` and `wantedAt` count from the origin. */
interface RangeProps extends Omit<RowsProps, "virtualize" | "wanted"> {
  /** The height that each group had when it was last emptied. */
  heights: Map<string, number>;
  windowed: boolean;
  origin: number;
  wantedAt: number | undefined;
  start: number;
  end: number;
  depth: number;
}

function Children(props: RangeProps): ReactElement {
  const { sessionId, keys, origin, start, end, depth } = props;
  const span = SPANS[depth];
  if (span === undefined) {
    const own = keys.slice(origin + start, origin + end);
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
      {runStarts(Math.floor(start / span) * span, end, span).map((from) => (
        <Group
          key={from}
          {...props}
          start={Math.max(from, start)}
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
  const needed = recent || !windowed || isWanted(props);
  const [near, setNear] = useState(needed);
  // It stays filled when the need passes, until it has been seen to be far away.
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
      {near && <Children {...props} />}
    </div>
  );
}, sameRows);

/** The newest rows always stay, for following and for screen readers. */
function isRecent({ keys, origin, end }: RangeProps): boolean {
  return origin + end > keys.length - RECENT_ROWS;
}

function isWanted({ wantedAt, start, end }: RangeProps): boolean {
  return wantedAt !== undefined && wantedAt >= start && wantedAt < end;
}

/** Emptying such a group would take the reader's focus or selection away. */
function isInUse(group: Element): boolean {
  const { anchorNode = null, focusNode = null, isCollapsed } = getSelection() ?? {};
  const selected = !isCollapsed && (group.contains(anchorNode) || group.contains(focusNode));
  return selected || group.contains(document.activeElement);
}

function sameRows(before: RangeProps, after: RangeProps): boolean {
  if (before.start !== after.start || before.end !== after.end) return false;
  if (before.windowed !== after.windowed || before.wantedAt !== after.wantedAt) return false;
  if (isRecent(before) !== isRecent(after)) return false;
  for (let at = after.start; at < after.end; at += 1) {
    if (before.keys[before.origin + at] !== after.keys[after.origin + at]) return false;
  }
  return true;
}
