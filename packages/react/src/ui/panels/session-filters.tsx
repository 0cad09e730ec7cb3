import type { ReactElement } from "react";
import type { ListFilter } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { IconButton } from "../shared/icon.js";
import { isEscape } from "../shared/keys.js";

const MAX_QUERY_LENGTH = 200;

interface SessionFiltersProps {
  filter: ListFilter;
  waitingCount: number;
  /** Whether any of those is not the open one. */
  othersWait: boolean;
  onChange: (filter: ListFilter) => void;
}

/** The search field, a switch for unread sessions, and while another session needs an answer, a button that shows only those. */
export function SessionFilters({
  filter,
  waitingCount,
  othersWait,
  onChange,
}: SessionFiltersProps): ReactElement {
  const labels = useLabels();
  const { query = "", status, unread } = filter;
  return (
    <div className="acp-session-filters">
      <input
        type="search"
        className="acp-field"
        aria-label={labels.searchSessions}
        placeholder={labels.searchSessions}
        dir="auto"
        maxLength={MAX_QUERY_LENGTH}
        value={query}
        onChange={(event) => onChange({ ...filter, query: event.target.value })}
        onKeyDown={(event) => {
          if (!isEscape(event) || query === "") return;
          event.preventDefault();
          onChange({ ...filter, query: "" });
        }}
      />
      <IconButton
        icon="mail"
        label={labels.unreadFilter}
        aria-pressed={unread === true}
        onClick={() => onChange({ ...filter, unread: !unread })}
      />
      {(othersWait || status) && (
        <button
          type="button"
          className="acp-button"
          aria-pressed={status !== undefined}
          onClick={() => onChange({ ...filter, status: status ? undefined : "requires_action" })}
        >
          {labels.waitingFilter(waitingCount)}
        </button>
      )}
    </div>
  );
}
