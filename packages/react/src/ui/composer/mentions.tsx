/* oxlint-disable jsx-a11y/prefer-tag-over-role -- no native list can complete a word in a textarea */
import { useId, useState } from "react";
import type { AriaAttributes, KeyboardEvent, ReactElement } from "react";
import type { RoomMember } from "tantra-acp/client";
import { useLabels } from "../options.js";
import { Avatar } from "../shared/avatar.js";
import { isComposing } from "../shared/keys.js";

interface Mentions {
  list: ReactElement | null;
  fieldProps: AriaAttributes;
  /** Whether the picker used the key. */
  handleKey: (event: KeyboardEvent) => boolean;
}

interface MentionOptions {
  members: readonly RoomMember[];
  text: string;
  /** Null while the field does not have the focus. */
  caret: number | null;
  onPick: (text: string, caret: number) => void;
}

/** The `@` picker: the members that match the word before the caret. */
export function useMentions({ members, text, caret, onPick }: MentionOptions): Mentions {
  const labels = useLabels();
  const id = useId();
  const before = text.slice(0, caret ?? 0);
  // Both are forgotten as soon as the text before the caret changes.
  const [moved, setMoved] = useState({ before, index: 0, closed: false });
  if (moved.before !== before) setMoved({ before, index: 0, closed: false });

  const query = members.length > 0 ? /(?:^|\s)@([^\s@]*)$/.exec(before)?.[1] : undefined;
  const matches = query === undefined || moved.closed ? [] : matching(members, query);
  const active = matches[moved.index];

  function pick(member: RoomMember): void {
    const head = `${before.slice(0, before.lastIndexOf("@"))}@${member.id} `;
    onPick(head + text.slice(before.length).replace(/^\S* ?/, ""), head.length);
  }

  function handleKey(event: KeyboardEvent): boolean {
    if (!active || event.shiftKey || isComposing(event)) return false;
    const step = (by: number): void =>
      setMoved({ ...moved, index: (moved.index + by + matches.length) % matches.length });
    if (event.key === "ArrowDown") step(1);
    else if (event.key === "ArrowUp") step(-1);
    else if (event.key === "Enter" || event.key === "Tab") pick(active);
    else if (event.key === "Escape") setMoved({ ...moved, closed: true });
    else return false;
    return true;
  }

  if (!active) return { list: null, fieldProps: {}, handleKey };
  const list = (
    <div id={id} className="acp-mentions" role="listbox" aria-label={labels.members}>
      {matches.map((member, index) => (
        <div
          key={member.id}
          id={`${id}-${index}`}
          role="option"
          aria-selected={member === active}
          tabIndex={-1}
          onMouseDown={(event) => {
            // The field keeps the focus.
            event.preventDefault();
            pick(member);
          }}
        >
          <Avatar member={member} />
          <strong>{member.name}</strong> <span>@{member.id}</span> <span>{member.description}</span>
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

function matching(members: readonly RoomMember[], query: string): RoomMember[] {
  const start = query.toLowerCase();
  return members.filter(({ id, name }) =>
    [id, name].some((word) => word.toLowerCase().startsWith(start)),
  );
}
