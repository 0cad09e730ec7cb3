import { Component, type ReactNode, type RefObject } from "react";

interface Point {
  node: Node;
  offset: number;
  /** How much text comes before it in the box. Absent for a point outside. */
  position?: number;
}

type Ends = [anchor: Point, focus: Point];

interface KeepSelectionProps {
  within: RefObject<HTMLElement | null>;
  children: ReactNode;
}

/**
 * React replaces the whole of a text node to add a word, and a browser then drops any selection in
 * it. This puts the selection back, also where elements have changed around the same text.
 * It is a class because no hook runs just before the page changes.
 */
export class KeepSelection extends Component<KeepSelectionProps> {
  override getSnapshotBeforeUpdate(): Ends | null {
    const box = this.props.within.current;
    const selection = box?.ownerDocument.getSelection();
    if (!box || !selection?.rangeCount) return null;
    const { startContainer, endContainer } = selection.getRangeAt(0);
    if (!box.contains(startContainer) && !box.contains(endContainer)) return null;
    return [
      pointAt(box, selection.anchorNode!, selection.anchorOffset),
      pointAt(box, selection.focusNode!, selection.focusOffset),
    ];
  }

  override componentDidUpdate(_props: unknown, _state: unknown, ends: Ends | null): void {
    const box = this.props.within.current;
    const selection = box?.ownerDocument.getSelection();
    if (!box || !selection || !ends) return;
    const anchor = restored(box, ends[0], selection.anchorNode, selection.anchorOffset);
    const focus = restored(box, ends[1], selection.focusNode, selection.focusOffset);
    if (anchor === ends[0] && focus === ends[1]) return;
    selection.setBaseAndExtent(anchor.node, anchor.offset, focus.node, focus.offset);
  }

  override render(): ReactNode {
    return this.props.children;
  }
}

function pointAt(box: HTMLElement, node: Node, offset: number): Point {
  if (!box.contains(node)) return { node, offset };
  const before = box.ownerDocument.createRange();
  before.setStart(box, 0);
  before.setEnd(node, offset);
  return { node, offset, position: before.toString().length };
}

/** The same point if the browser has kept it, or else the one after as much text. */
function restored(box: HTMLElement, point: Point, node: Node | null, offset: number): Point {
  if (point.node === node && point.offset === offset) return point;
  if (point.position === undefined) return { node: node ?? box, offset };
  // A point at the start of a text stays there, and does not move to the end of the block before.
  let left = point.position;
  const texts = box.ownerDocument.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { length } = texts.currentNode as Text;
    if (left < length || (left === length && point.offset > 0)) {
      return { node: texts.currentNode, offset: left };
    }
    left -= length;
  }
  return { node: box, offset: box.childNodes.length };
}
