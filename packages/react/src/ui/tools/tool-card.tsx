import type { ReactElement, ReactNode } from "react";
import { outcomeOf, type ToolEntry, type ToolOutcome } from "tantra-acp/client";
import { useAcpStore, useSession } from "tantra-acp/react";
import { Attachments } from "../files/attachments.js";
import { splitToolFiles } from "../files/blocks.js";
import type { Labels } from "../labels.js";
import { useLabels, type EntryProps } from "../options.js";
import { Icon, type IconName } from "../shared/icon.js";
import { Status, type StatusName } from "../shared/status.js";
import { Disclosure } from "../transcript/disclosure.js";
import { inputSummary, inputText } from "./input.js";
import { ToolOutput } from "./tool-output.js";

const KIND_ICONS = new Map<unknown, IconName>([
  ["read", "file"],
  ["edit", "pencil"],
  ["delete", "trash"],
  ["move", "arrowRight"],
  ["search", "search"],
  ["execute", "terminal"],
  ["fetch", "globe"],
]);

const OUTCOME_STATUSES: Record<ToolOutcome, StatusName> = {
  succeeded: "completed",
  failed: "failed",
  denied: "denied",
  expired: "expired",
  not_run: "notRun",
  stopped: "stopped",
  unknown: "unknown",
};

/**
 * A tool call: its status, input, progress, diffs and a preview of its result.
 * `children` take the place of the last three.
 *
 * @example
 * function DeployCard(props: EntryProps<ToolEntry>) {
 *   return <ToolCard {...props}>Shipping to production</ToolCard>;
 * }
 */
export function ToolCard(props: EntryProps<ToolEntry> & { children?: ReactNode }): ReactElement {
  const { entry, turnEnded, children } = props;
  const labels = useLabels();
  const status = statusOf(entry, turnEnded);
  const given = entry.rawInput ?? entry.terminal?.command ?? undefined;
  const exit = exitOf(entry, labels);
  const input = inputText(given);
  const places = entry.locations?.map(({ path, line }) => (line ? `${path}:${line}` : path)) ?? [];
  const [files, rest] = splitToolFiles(entry);
  const head = (
    <>
      <Icon name={KIND_ICONS.get(entry.toolKind) ?? "tool"} />
      <bdi className="acp-tool-title">{entry.title || entry.name || labels.tool}</bdi>
      <bdi className="acp-clip acp-tool-summary" translate="no">
        {inputSummary(given) || places[0]}
      </bdi>
      <Status name={status} />
    </>
  );

  return (
    <div className="acp acp-tool" data-status={status}>
      {input === undefined && places.length === 0 ? (
        <div className="acp-tool-head">{head}</div>
      ) : (
        <Disclosure id={`tool:${entry.id}`} summaryClass="acp-tool-head" summary={head}>
          <div className="acp-tool-input">
            <span className="acp-caption">{labels.input}</span>
            {input !== undefined && <pre translate="no">{input}</pre>}
            {places.length > 0 && <pre translate="no">{places.join("\n")}</pre>}
          </div>
        </Disclosure>
      )}
      {children === undefined ? (
        <>
          <ToolOutput tool={withoutPlaceholder(rest)} running={status === "running"} />
          <Attachments sessionId={props.sessionId} blocks={files} />
        </>
      ) : (
        <div className="acp-tool-body acp-slot">{children}</div>
      )}
      {sessionIdsIn(entry).map((id) => (
        <SessionName key={id} sessionId={props.sessionId} namedId={id} />
      ))}
      {exit && <p className="acp-tool-note">{exit}</p>}
      {entry.cancellable && !isOver(entry) && <CancelCall {...props} />}
      {status === "unknown" && <p className="acp-tool-note">{labels.unknownHint}</p>}
    </div>
  );
}

function CancelCall({ sessionId, entry }: EntryProps<ToolEntry>): ReactElement {
  const labels = useLabels();
  const { cancelTool } = useAcpStore().session(sessionId);
  return (
    <div className="acp-tool-actions">
      <button type="button" className="acp-text-button" onClick={() => cancelTool(entry.id)}>
        {labels.cancelTool}
      </button>
    </div>
  );
}

/** The sessions that a plain agent says the call works on, such as a subagent that it started. */
function sessionIdsIn({ content = [] }: ToolEntry): string[] {
  const items = content as { type: string; sessionId?: string }[];
  return [...new Set(items.flatMap((item) => (item.type === "session" && item.sessionId) || []))];
}

function SessionName(props: { sessionId: string; namedId: string }): ReactElement {
  const labels = useLabels();
  const title = useSession(
    props.sessionId,
    ({ roster }) => roster.find(({ sessionId }) => sessionId === props.namedId)?.title,
  );
  return (
    <p className="acp-tool-note" dir="auto">
      {title ?? labels.agent}
    </p>
  );
}

/** A terminal can outlive its call. */
function isOver(call: ToolEntry): boolean {
  return outcomeOf(call) !== undefined && !call.terminal;
}

function exitOf({ terminal }: ToolEntry, labels: Labels): string | undefined {
  if (terminal?.signal) return labels.endedBySignal(terminal.signal);
  return terminal?.exitCode ? labels.exitCode(terminal.exitCode) : undefined;
}

function statusOf(call: ToolEntry, turnEnded: boolean): StatusName {
  const outcome = outcomeOf(call);
  // A later server may tell of outcomes that have no word here.
  if (outcome) return OUTCOME_STATUSES[outcome] ?? "failed";
  if (turnEnded && !call.background) return "stopped";
  if (call.unconfirmed) return "unreported";
  if (call.status === "in_progress") return "running";
  return call.client ? "waitingForPage" : "pending";
}

/** A call that never ran, or never reported, has a placeholder where its result would be. */
function withoutPlaceholder(call: ToolEntry): ToolEntry {
  const outcome = outcomeOf(call);
  return outcome === "not_run" || outcome === "unknown" ? { ...call, rawOutput: undefined } : call;
}
