import { useRef } from "react";
import type { ComponentProps, ComponentType, ReactElement } from "react";
import { useSession } from "tantra-acp/react";
import { AskDialog } from "./ask/ask-dialog.js";
import { Composer, type ComposerProps } from "./composer/composer.js";
import { ConfigPicker } from "./composer/config-picker.js";
import { ContextMeter } from "./composer/context-meter.js";
import { PromptQueue } from "./composer/prompt-queue.js";
import { mirrorDock } from "./mirror-dock.js";
import { UiProvider, useLabels, type UiOptions } from "./options.js";
import { Allowances } from "./panels/allowances.js";
import { ConnectionBanner, Notices, TakeControl } from "./panels/banners.js";
import { Plan } from "./panels/plan.js";
import { Roster } from "./panels/roster.js";
import { SessionList } from "./panels/session-list.js";
import { focusComposer } from "./shared/focus.js";
import { IconButton } from "./shared/icon.js";
import { override } from "./shared/override.js";
import { Part } from "./shared/part.js";
import { Transcript, type TranscriptProps } from "./transcript/transcript.js";
import { useDoubleClickGuard } from "./use-double-click-guard.js";
import { useFocusRescue } from "./use-focus-rescue.js";
import { useOpenSession } from "./use-open-session.js";
import { useSubagent } from "./use-subagent.js";
import { useVersion } from "./use-version.js";

const PARTS = {
  Allowances,
  AskDialog,
  Composer,
  ConfigPicker,
  ConnectionBanner,
  ContextMeter,
  Notices,
  Plan,
  PromptQueue,
  Roster,
  SessionList,
  TakeControl,
  Transcript,
};

/** The parts of `AgentChat`. A replacement gets the props of the original, and null removes it. */
export type ChatParts = {
  [Name in keyof typeof PARTS]: ComponentType<ComponentProps<(typeof PARTS)[Name]>> | null;
};

export interface AgentChatProps
  extends
    UiOptions,
    Pick<ComposerProps, "context" | "metadata">,
    Pick<TranscriptProps, "empty" | "virtualize">,
    Pick<ComposerProps, "suggestions"> {
  /** The open session, or null for none. Leave it out, and the chat keeps it, through reloads too. */
  sessionId?: string | null;
  /** Called when the user opens, creates, leaves or deletes a session, or a version of one. */
  onSessionChange?: (sessionId: string | null) => void;
  /** The subagent that is shown, or null for the session itself. Leave it out, and the chat keeps it. */
  subagentId?: string | null;
  /** Called when the user opens or leaves a subagent. */
  onSubagentChange?: (subagentId: string | null) => void;
  /** Components of your own, in place of any of its parts. */
  components?: Partial<ChatParts>;
  /** Default: the system's. */
  theme?: "light" | "dark";
  className?: string;
}

/**
 * A whole agent app: sessions, transcript, approvals, subagents and composer.
 * It fills the height of its parent, and at most that of the window.
 *
 * @example
 * import "tantra-acp/ui.css";
 *
 * <AcpProvider url="ws://localhost:4780/acp"><AgentChat /></AcpProvider>
 */
export function AgentChat(props: AgentChatProps): ReactElement {
  return (
    <UiProvider {...props}>
      <Chat {...props} />
    </UiProvider>
  );
}

function Chat(props: AgentChatProps): ReactElement {
  const [ownId, setOwnId] = useOpenSession(props.sessionId === undefined);
  const isFixed = props.sessionId !== undefined && !props.onSessionChange;
  const openId = props.sessionId === undefined ? ownId : props.sessionId;
  const [sessionId, showVersion] = useVersion(openId, isFixed);
  const [child, showChild] = useSubagent(sessionId, props.subagentId, props.onSubagentChange);
  const shownId = child?.sessionId ?? sessionId;
  const labels = useLabels();
  const title = useSession(sessionId ?? undefined, ({ phase, title: own }) => {
    if (phase === "not_found") return labels.notFoundTitle;
    // A session that has not loaded may well have a title.
    return own || (phase === "live" || phase === "stale" ? labels.untitled : undefined);
  });
  const part: ChatParts = override<ChatParts>(PARTS, props.components);
  const root = useRef<HTMLDivElement>(null);
  useFocusRescue(root);
  useDoubleClickGuard(root);

  const showRoot = (): void => showChild(null);
  function leaveChild(): void {
    root.current?.querySelector<HTMLElement>(".acp-roster [aria-current]")?.focus();
    showRoot();
  }

  function open(next: string | null): void {
    showRoot();
    setOwnId(next);
    props.onSessionChange?.(next);
  }

  return (
    <div
      ref={root}
      className={`acp acp-chat ${props.className ?? ""}`}
      data-acp-theme={props.theme}
    >
      <div className="acp-layout">
        <button
          type="button"
          className="acp-button acp-skip"
          onClick={() => focusComposer(root.current)}
        >
          {labels.skipToComposer}
        </button>
        <Part
          as={part.SessionList}
          metadata={props.metadata}
          sessionId={sessionId}
          onSessionChange={open}
        />
        <div className="acp-head">
          {child && (
            <IconButton icon="arrowLeft" label={labels.backToSession} onClick={leaveChild} />
          )}
          {sessionId && (child || title) && (
            <h2 className="acp-clip" dir="auto">
              {child ? (child.title ?? labels.agent) : title}
            </h2>
          )}
        </div>
        <div className="acp-aside">
          <Part as={part.Plan} sessionId={shownId} />
          <Part
            as={part.Roster}
            sessionId={sessionId}
            selectedId={child?.sessionId}
            onSelect={showChild}
          />
          <Part as={part.Allowances} sessionId={sessionId} />
        </div>
        <div className="acp-main">
          <Part
            as={part.Transcript}
            sessionId={shownId}
            empty={child ? null : props.empty}
            virtualize={props.virtualize}
            onSessionChange={isFixed ? showVersion : open}
          />
          <div ref={mirrorDock} className="acp-dock acp-slot">
            <div className="acp-notes acp-slot">
              <Part as={part.ConnectionBanner} />
              <Part as={part.TakeControl} sessionId={sessionId} />
              <Part as={part.Notices} sessionId={sessionId} />
              <Part as={part.PromptQueue} sessionId={sessionId} />
            </div>
            <Part as={part.AskDialog} sessionId={sessionId} />
            <Part
              as={part.Composer}
              context={props.context}
              metadata={props.metadata}
              sessionId={sessionId}
              onSessionChange={open}
              onSend={showRoot}
              suggestions={props.suggestions}
              note={child && labels.toMainAgent}
            >
              <Part as={part.ConfigPicker} sessionId={sessionId} />
              <Part as={part.ContextMeter} sessionId={shownId} />
            </Part>
          </div>
        </div>
      </div>
    </div>
  );
}
