import { useCallback, useEffect, useState } from "react";
import { MAX_INBOX_ASKS } from "#protocol";
import { useCoreStore } from "../../hooks/provider.js";
import { useDerived, useRetain } from "../../hooks/select.js";
import { internalsOf } from "../../store/store.js";
import type { InboxState } from "./api.js";
import { inbox as inboxFeature, UNLOADED_INBOX } from "./inbox.js";

export interface InboxOptions {
  /** How many asks to show at first, and to add at each `loadMore`. With 0, only `count`. Default: 20. */
  pageSize?: number;
}

/** The inbox's state and actions. */
export interface AskInbox extends InboxState {
  hasMore: boolean;
  loadMore: () => void;
  dismissNotice: (id: string) => void;
}

/**
 * Every ask that this user may answer, in any chat, oldest first. It follows every change.
 *
 * @example
 * const { count } = useInbox({ pageSize: 0 });
 * return <a href="/inbox">Inbox ({count})</a>;
 */
export function useInbox({ pageSize = 20 }: InboxOptions = {}): AskInbox {
  if (!Number.isInteger(pageSize) || pageSize < 0)
    throw new RangeError(`pageSize must be a whole number, 0 or more, not ${pageSize}`);
  const store = useCoreStore();
  const inbox = internalsOf(store).install(inboxFeature);
  const [pages, setPages] = useState(1);
  const limit = Math.min(pages * pageSize, MAX_INBOX_ASKS);
  useRetain(store);
  useEffect(() => inbox.retain(limit), [inbox, limit]);
  const join = useCallback(
    (state: InboxState): AskInbox => ({
      ...state,
      asks: state.asks.slice(0, limit),
      hasMore: state.count > limit,
      loadMore: () => setPages(pages + 1),
      dismissNotice: inbox.dismissNotice,
    }),
    [inbox, limit, pages],
  );
  return useDerived(store, (state) => state.inbox ?? UNLOADED_INBOX, join);
}
