/** A row of the transcript, and how far its top is below the top of the log. */
export interface Place {
  key: string;
  offset: number;
}

const topOf = (element: Element): number => element.getBoundingClientRect().top;

/** Remembers where some text is within the log's content, to tell how far a later layout moved it. */
export class Anchor {
  readonly #content: Element;
  /** Innermost first. A render can replace the inner ones, and the next then stands in. */
  readonly #tops: [element: Element, top: number][];

  constructor(content: Element, elements: Element[]) {
    this.#content = content;
    this.#tops = elements.map((element) => [element, topOf(element) - topOf(content)]);
  }

  /** Holds the first block that starts in view, or else the one that fills it. */
  static atTopOf(log: Element, content: Element): Anchor {
    const view = log.getBoundingClientRect();
    const rows = rowsInView(log);
    const start = rows.map((row) => firstStartingIn(row, view)).find((block) => block);
    const row = rows.find((each) => each.contains(start ?? each));
    const elements = start ? [start] : [];
    // A long jump can empty the row's group before the scroll is reported. The group's box stays.
    for (let box = row; box && box !== content; box = box.parentElement ?? undefined)
      elements.push(box);
    return new Anchor(content, elements);
  }

  get drift(): number {
    const [element, top = 0] = this.#tops.find(([each]) => each.getClientRects().length > 0) ?? [];
    return element ? topOf(element) - topOf(this.#content) - top : 0;
  }
}

export function placeIn(log: Element): Place | undefined {
  const [row] = rowsInView(log);
  return row && { key: row.dataset.key!, offset: topOf(row) - topOf(log) };
}

/** How far the row that holds an element is below the top of its log. */
export function offsetOf(element: Element): number {
  return topOf(element.closest(".acp-row")!) - topOf(element.closest(".acp-log")!);
}

/** How far the log must scroll to show a place. Nothing if its row is not in the page. */
export function distanceTo(log: Element, { key, offset }: Place): number | undefined {
  const row = [...rowsOf(log)].find(({ dataset }) => dataset.key === key);
  return row && topOf(row) - topOf(log) - offset;
}

function rowsOf(log: Element): NodeListOf<HTMLElement> {
  return log.querySelectorAll(".acp-row");
}

/** The first two: the top one may start above the view. */
function rowsInView(log: Element): HTMLElement[] {
  const view = log.getBoundingClientRect();
  const rows = rowsOf(log);
  const first = firstEndingBelow(rows, view.top);
  return [rows[first], rows[first + 1]].filter(
    (row): row is HTMLElement => row !== undefined && topOf(row) < view.bottom,
  );
}

function firstStartingIn(element: Element, view: DOMRect): Element | undefined {
  const { top, height } = element.getBoundingClientRect();
  if (top >= view.bottom) return undefined;
  if (top >= view.top && height > 0) return element;
  const { children } = element;
  for (let index = firstEndingBelow(children, view.top); index < children.length; index++) {
    const child = children[index]!;
    if (topOf(child) >= view.bottom) break;
    const found = firstStartingIn(child, view);
    if (found) return found;
  }
  return undefined;
}

/** By bisection, as there can be thousands. An element with no box counts as below. */
function firstEndingBelow(elements: ArrayLike<Element>, y: number): number {
  let [low, high] = [0, elements.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const { bottom, height } = elements[middle]!.getBoundingClientRect();
    if (bottom <= y && height > 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
