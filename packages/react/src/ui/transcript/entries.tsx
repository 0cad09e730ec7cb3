import type { ReactElement } from "react";
import { fileOf } from "tantra-acp/client";
import type { MessageEntry, Source, StatusEntry, TextEntry, UserEntry } from "tantra-acp/client";
import { useEntryInfo, useRoster, useSession } from "tantra-acp/react";
import { Attachments } from "../files/attachments.js";
import { wordsOf } from "../files/blocks.js";
import type { Labels } from "../labels.js";
import { Link } from "../markdown/links.js";
import { Markdown } from "../markdown/markdown.js";
import { useLabels, useOptions, type EntryProps, type EntryRenderers } from "../options.js";
import { Icon } from "../shared/icon.js";
import { parseJson } from "../shared/text.js";
import { ToolCard } from "../tools/tool-card.js";
import { Disclosure } from "./disclosure.js";

function Prompt({ sessionId, entry }: EntryProps<UserEntry>): ReactElement {
  const labels = useLabels();
  const words = wordsOf(entry.content, labels);
  const { sentByOther } = useEntryInfo(sessionId, `user:${entry.id}`);
  const hasOnlyFiles = words === "" && entry.content.some(fileOf);
  return (
    <>
      <Attachments sessionId={sessionId} blocks={entry.content} />
      <div className={hasOnlyFiles ? undefined : "acp-prompt"}>
        {!sentByOther && <span className="acp-sr">{labels.you}: </span>}
        <p className="acp-plain" dir="auto">
          {words}
        </p>
      </div>
    </>
  );
}

function Reply({ sessionId, entry, turnEnded }: EntryProps<TextEntry>): ReactElement {
  return (
    <>
      <Markdown text={entry.text} streaming={!entry.final && !turnEnded} />
      <Attachments sessionId={sessionId} blocks={entry.files} />
      {entry.sources && <Sources sources={entry.sources} />}
    </>
  );
}

/** Hands a reply that is a JSON part to the app's renderer for its name. */
export function DataPart(props: EntryProps<TextEntry>): ReactElement | null {
  const { parts } = useOptions();
  const { name = "", data } = props.entry.part ?? {};
  const Renderer = Object.hasOwn(parts, name) ? parts[name] : undefined;
  return Renderer ? <Renderer {...props} data={data} /> : null;
}

function Thought({ sessionId, entry, turnEnded }: EntryProps<TextEntry>): ReactElement {
  const labels = useLabels();
  // A thought is final only when its whole sample is, which is after the reply.
  const label =
    entry.final || turnEnded ? labels.thought : <Thinking sessionId={sessionId} id={entry.id} />;
  return (
    <div className="acp-thought">
      <Disclosure
        id={`thought:${entry.id}`}
        summaryClass="acp-thought-head"
        summary={<span>{label}</span>}
        startsOpen
      >
        <Markdown text={entry.text} streaming={!entry.final && !turnEnded} />
        <Attachments sessionId={sessionId} blocks={entry.files} />
      </Disclosure>
    </div>
  );
}

function Thinking({ sessionId, id }: { sessionId: string; id: string }): ReactElement {
  const labels = useLabels();
  const isLast = useSession(sessionId, ({ entryKeys }) => entryKeys.at(-1) === `thought:${id}`);
  return <span>{isLast ? labels.thinking : labels.thought}</span>;
}

function AgentMessage({ sessionId, entry }: EntryProps<MessageEntry>): ReactElement {
  const labels = useLabels();
  const outgoing = entry.sender === sessionId;
  const name = useAgentName(sessionId, outgoing ? entry.recipient : entry.sender);
  const route = outgoing ? labels.messageTo(name) : labels.messageFrom(entry.source ?? name);
  return (
    <div className="acp-relay">
      <div className="acp-relay-head">
        <Icon name={outgoing ? "arrowRight" : "arrowLeft"} />
        {entry.sender === null && entry.source === null ? labels.event : route}
        {entry.finished && <span className="acp-tag">{labels.finalResult}</span>}
      </div>
      {entry.finished ? <Result json={entry.text} /> : <Markdown text={entry.text} />}
    </div>
  );
}

/** A subagent's result is JSON, and most often a string of prose. */
function Result({ json }: { json: string }): ReactElement {
  const value = parseJson(json);
  if (typeof value === "string") return <Markdown text={value} />;
  return <pre>{json}</pre>;
}

function useAgentName(sessionId: string, otherId: string | null): string {
  const labels = useLabels();
  const parentId = useSession(sessionId, (session) => session.parentId);
  const title = useRoster(sessionId).find((agent) => agent.sessionId === otherId)?.title;
  return title ?? (otherId === parentId ? labels.parentAgent : labels.agent);
}

function TurnEnd({ sessionId, entry }: EntryProps<StatusEntry>): ReactElement {
  const failed = entry.stopReason === "error";
  return (
    <div className="acp-turn-end" data-failed={failed || undefined}>
      <div className="acp-turn-end-head">
        <Icon name={failed ? "alert" : "slash"} />
        {turnEndLabel(entry.stopReason, useLabels())}
      </div>
      {entry.error && <pre>{entry.error.message}</pre>}
      {entry.stopReason === "cancelled" && <StoppedAgents sessionId={sessionId} id={entry.id} />}
    </div>
  );
}

/** Stop ends the whole tree, and a task or a subagent that it ends sends no word of its own. */
function StoppedAgents({ sessionId, id }: { sessionId: string; id: string }): ReactElement | null {
  const labels = useLabels();
  const isLast = useSession(sessionId, ({ entryKeys }) => entryKeys.at(-1) === `status:${id}`);
  const titles = useRoster(sessionId)
    .filter(({ depth, state }) => depth === 1 && state?.stopReason === "cancelled")
    .map(({ title }) => title ?? labels.agent);
  return isLast && titles.length > 0 ? <div dir="auto">{labels.stoppedAgents(titles)}</div> : null;
}

export function turnEndLabel(stopReason: string, labels: Labels): string {
  if (stopReason === "error") return labels.turnFailed;
  if (stopReason === "cancelled") return labels.turnCancelled;
  if (stopReason === "_tantra_interrupted") return labels.turnInterrupted;
  return labels.turnEnded(stopReason.replaceAll("_", " ").trim());
}

/**
 * The built-in renderer of each kind of entry, for a renderer of your own to wrap.
 *
 * @example
 * const Reply = (props: EntryProps<TextEntry>) => (
 *   <><defaultRenderers.agent {...props} /><Feedback id={props.entry.id} /></>
 * );
 */
export const defaultRenderers: EntryRenderers = {
  user: Prompt,
  agent: Reply,
  thought: Thought,
  tool: ToolCard,
  message: AgentMessage,
  status: TurnEnd,
};

/** What a reply draws on. Each link names its host, because its title is the agent's word. */
function Sources({ sources }: { sources: readonly Source[] }): ReactElement {
  return (
    <ol className="acp-sources" aria-label={useLabels().sources}>
      {sources.map(({ url, title }) => {
        const place = (URL.canParse(url) && new URL(url).host) || url;
        return (
          <li key={url}>
            <Link address={url} text={url}>
              <bdi className="acp-clip">{title ?? url}</bdi>{" "}
              {title && <bdi className="acp-clip acp-source-place">{place}</bdi>}
            </Link>
          </li>
        );
      })}
    </ol>
  );
}
