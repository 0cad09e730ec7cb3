import { useId, useRef, type ReactElement } from "react";
import { useInbox, type InboxAsk } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { ConnectionBanner, NoticeList } from "../panels/banners.js";
import { Icon } from "../shared/icon.js";
import { useFocusRescue } from "../use-focus-rescue.js";
import { AskBody, isYesOrNo } from "./ask-body.js";
import { TimeLeft } from "./time-left.js";
import { Place } from "./use-deliberate.js";

export interface InboxProps {
  /** With it, an ask whose chat this user may open has a button that calls it. */
  onOpenChat?: (sessionId: string) => void;
  /** How many asks to show at first, and to add at each "Load more". Default: 20. */
  pageSize?: number;
  /** By default it follows the system. */
  theme?: "light" | "dark";
  className?: string;
}

/**
 * Every ask that this user may answer, in any chat, with the controls that answer it. On a server
 * without the extensions it shows nothing.
 *
 * @example
 * <Inbox onOpenChat={(id) => navigate(`/chats/${id}`)} />
 */
export function Inbox({ onOpenChat, pageSize, theme, className = "" }: InboxProps): ReactElement {
  const labels = useLabels();
  const inbox = useInbox({ pageSize });
  const { asks, count, loading } = inbox;
  const root = useRef<HTMLElement>(null);
  useFocusRescue(root, focus);
  const summary = count > 0 ? labels.inboxCount(count, inbox.capped) : labels.emptyInbox;
  return (
    <section
      ref={root}
      className={`acp acp-inbox ${className}`}
      data-acp-theme={theme}
      aria-label={labels.inbox}
      tabIndex={-1}
      hidden={!inbox.available}
    >
      <ConnectionBanner />
      <NoticeList {...inbox} />
      <p className="acp-inbox-count" aria-live="polite">
        {loading && count === 0 ? labels.loading : summary}
      </p>
      {asks.map((ask, index) => (
        // Another approver's answer moves the next ask under the pointer.
        <Place.Provider key={ask.askId} value={`${index} ${inbox.notices.length}`}>
          <Item ask={ask} onOpenChat={onOpenChat} />
        </Place.Provider>
      ))}
      {inbox.hasMore && (
        <button type="button" className="acp-button" onClick={inbox.loadMore}>
          {labels.loadMore}
        </button>
      )}
    </section>
  );
}

function focus(element: HTMLElement): void {
  element.focus({ preventScroll: true });
}

function Item({
  ask,
  onOpenChat,
}: { ask: InboxAsk } & Pick<InboxProps, "onOpenChat">): ReactElement {
  const labels = useLabels();
  const id = useId();
  const { requestedBy, raisedAt, chat } = ask;
  const approval = isYesOrNo(ask);
  return (
    <article
      className="acp-ask"
      data-kind={approval ? "approval" : ask.kind}
      aria-labelledby={`${id}-title`}
    >
      <div className="acp-ask-head">
        <Icon name={approval ? "shield" : "question"} />
        {approval ? labels.approvalNeeded : labels.question}
        <div className="acp-ask-facts">
          {requestedBy && <bdi>{labels.requestedBy(requestedBy)}</bdi>}
          <time dateTime={raisedAt}>{labels.entryTime(new Date(raisedAt))}</time>
          <TimeLeft ask={ask} quiet />
        </div>
        {chat && onOpenChat && (
          <button
            type="button"
            className="acp-text-button"
            onClick={() => onOpenChat(chat.sessionId)}
          >
            <span className="acp-clip">{labels.openChat(chat.title)}</span>
          </button>
        )}
      </div>
      <div className="acp-ask-body">
        <AskBody ask={ask} id={id} enabled />
      </div>
    </article>
  );
}
