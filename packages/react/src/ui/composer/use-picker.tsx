/* oxlint-disable jsx-a11y/prefer-tag-over-role -- no native list can complete a word in a textarea */
import { useEffect, useId, useRef, useState } from "react";
import type { AriaAttributes, KeyboardEvent, ReactElement, RefObject } from "react";
import { isComposing } from "../shared/keys.js";
import type { Completion, Offer } from "./completions.js";

interface Picker {
  list: ReactElement | null;
  fieldProps: AriaAttributes;
  /** Whether the picker used the key. */
  handleKey: (event: KeyboardEvent) => boolean;
}

/** A list above a field, from which the arrows and Enter, or a click, finish the current word. */
export function usePicker(
  field: RefObject<HTMLTextAreaElement | null>,
  beforeCaret: string,
  offer: Offer | undefined,
): Picker {
  const id = useId();
  // Both are forgotten as soon as the text before the caret changes.
  const [moved, setMoved] = useState({ beforeCaret, index: 0, closed: false });
  if (moved.beforeCaret !== beforeCaret) setMoved({ beforeCaret, index: 0, closed: false });
  const completions = moved.closed ? [] : (offer?.completions ?? []);
  const active = completions[moved.index];

  const activeRow = useRef<HTMLDivElement>(null);
  useEffect(() => {
    activeRow.current?.scrollIntoView?.({ block: "nearest" });
  }, [moved]);

  function pick({ word }: Completion): void {
    if (field.current && offer) complete(field.current, offer, word);
  }

  function handleKey(event: KeyboardEvent): boolean {
    if (!active || isComposing(event)) return false;
    if (event.shiftKey) {
      // Shift+Tab would otherwise land on the list, just as it goes.
      if (event.key === "Tab") setMoved({ ...moved, closed: true });
      return false;
    }
    const step = (by: number): void =>
      setMoved({ ...moved, index: (moved.index + by + completions.length) % completions.length });
    if (event.key === "Enter" && active.isWhole) return false;
    if (event.key === "ArrowDown") step(1);
    else if (event.key === "ArrowUp") step(-1);
    else if (event.key === "Enter" || event.key === "Tab") pick(active);
    else if (event.key === "Escape") setMoved({ ...moved, closed: true });
    else return false;
    return true;
  }

  if (!active) return { list: null, fieldProps: {}, handleKey };
  const list = (
    <div
      id={id}
      className="acp-mentions"
      role="listbox"
      aria-label={offer?.label}
      tabIndex={0}
      // The field keeps the focus, also when the scrollbar is dragged.
      onMouseDown={(event) => event.preventDefault()}
    >
      {completions.map((completion, index) => (
        <div
          key={completion.word}
          ref={completion === active ? activeRow : undefined}
          id={`${id}-${index}`}
          role="option"
          aria-selected={completion === active}
          tabIndex={-1}
          onMouseDown={() => pick(completion)}
        >
          {completion.row}
        </div>
      ))}
    </div>
  );
  const fieldProps: AriaAttributes = {
    "aria-autocomplete": "list",
    "aria-controls": id,
    "aria-activedescendant": `${id}-${moved.index}`,
  };
  return { list, fieldProps, handleKey };
}

/** Replaces the text from `start` to the caret with `word`, set apart by spaces. */
function complete(field: HTMLTextAreaElement, { start, isWord }: Offer, word: string): void {
  const { value, selectionStart: caret } = field;
  // What follows the caret is the user's, unless it is the rest of a word that could be picked.
  const [whole = ""] = /^\S*/.exec(value.slice(start)) ?? [];
  const end = isWord(whole.slice(1)) ? Math.max(caret, start + whole.length) : caret;
  const gap = /\S/.test(value[start - 1] ?? "") ? " " : "";
  field.setSelectionRange(start, value[end] === " " ? end + 1 : end);
  insertText(field, `${gap}${word} `);
}

/** Types over the selection. Only this old command leaves a step that the user can undo. */
function insertText(field: HTMLTextAreaElement, text: string): void {
  // oxlint-disable-next-line typescript/no-deprecated
  if (document.execCommand?.("insertText", false, text)) return;
  field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}
