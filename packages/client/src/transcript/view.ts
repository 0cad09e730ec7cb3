import { isCutShort, isTextBlock, joinText, listOf, textOf } from "#protocol";
import { fileOf, filesIn, mergeSources, partIn, sourcesIn } from "#protocol";
import type { ContentBlock, SessionUpdate } from "#protocol";
import { entriesField, entryKey } from "./entries.js";
import { Table } from "./table.js";
import { appendToTool, mergeTool } from "./tool.js";
import type { Entry, MessageEntry, SessionView, TextEntry, ToolEntry, UserEntry } from "./types.js";
import { patched, same } from "./values.js";

type Fields = Omit<SessionView, "entries">;
/** A session has no view until an update says something about it. */
type View = SessionView | undefined;

const THOUGHT_BREAK = "\n\n";

/** Folds one update into a session's view, and returns that same view if nothing changes. */
export function applyToView(view: View, update: SessionUpdate): View {
  switch (update.sessionUpdate) {
    case "agent_message_chunk":
      return appendText(view, "agent", update);
    case "agent_thought_chunk":
      return appendText(view, "thought", update);
    case "agent_message":
      return replaceText(view, "agent", update);
    case "agent_thought":
      return replaceText(view, "thought", update);
    case "user_message":
      return upsert(view, "user", update.messageId, (id, old) =>
        old && update.content === undefined
          ? old
          : keepIfSame(old, { kind: "user", id, content: listOf(update.content) }),
      );
    case "user_message_chunk":
      return upsert<UserEntry>(view, "user", update.messageId, (id, old) => ({
        kind: "user",
        id,
        content: withBlock(old?.content ?? [], update.content),
      }));
    case "session_message_chunk":
      return upsert<MessageEntry>(view, "message", update.messageId, (id, old) => {
        const message = old ?? mergeMessage(id, old, {});
        return { ...message, text: message.text + lineOf(update.content) };
      });
    case "session_message":
      return upsert<MessageEntry>(view, "message", update.messageId, (id, old) =>
        keepIfSame(old, mergeMessage(id, old, update)),
      );
    case "tool_call_update":
      return upsert<ToolEntry>(view, "tool", update.toolCallId, (id, old) =>
        mergeTool(id, old, update),
      );
    case "tool_call_content_chunk":
      return upsert<ToolEntry>(view, "tool", update.toolCallId, (id, old) =>
        appendToTool(id, old, update),
      );
    case "state_update":
      return applyState(view, update);
    case "session_info_update":
      view = setField(view, "title", patched(update.title, view?.title));
      return setField(view, "updatedAt", patched(update.updatedAt, view?.updatedAt));
    case "config_option_update":
      return setField(view, "configOptions", listOf(update.configOptions));
    case "_tantra_queue_update":
      return setField(view, "queue", listOf(update.entries));
    case "_tantra_writer":
      return setField(view, "writerReason", update.reason ?? null);
    default:
      return view;
  }
}

function appendText(
  view: View,
  kind: TextEntry["kind"],
  update: SessionUpdate<"agent_message_chunk" | "agent_thought_chunk">,
): View {
  const piece = textOf(update.content);
  if (!piece) return appendBlock(view, kind, update);
  return upsert<TextEntry>(view, kind, update.messageId, (id, old) => {
    const gap = kind === "thought" && old?.final && old.text ? THOUGHT_BREAK : "";
    const entry = { kind, id, text: old ? old.text + gap + piece : piece, final: false };
    return old?.sources || old?.files ? { ...old, ...entry } : entry;
  });
}

/** A chunk that is no text is a source or a file. */
function appendBlock(
  view: View,
  kind: TextEntry["kind"],
  { messageId, content }: SessionUpdate<"agent_message_chunk" | "agent_thought_chunk">,
): View {
  const [sources, files] = [sourcesIn([content]), filesIn([content])];
  if (sources.length + files.length === 0) return view;
  return upsert<TextEntry>(view, kind, messageId, (id, old) => {
    const entry: TextEntry = { kind, id, text: "", ...old, final: false };
    if (sources.length > 0) entry.sources = mergeSources(old?.sources, sources);
    else entry.files = [...(old?.files ?? []), ...files];
    return entry;
  });
}

/** A text that follows a text goes on with it. */
function withBlock(blocks: ContentBlock[], block: ContentBlock | undefined): ContentBlock[] {
  const last = blocks.at(-1);
  if (!block) return blocks;
  if (!last || !isTextBlock(last) || !isTextBlock(block)) return [...blocks, block];
  return blocks.with(-1, { ...last, text: last.text + block.text });
}

/** A message between agents is only text, so a file in it is named. */
function lineOf(block: ContentBlock | undefined): string {
  const file = block && fileOf(block);
  return file ? `[${file.name}]` : textOf(block);
}

function replaceText(
  view: View,
  kind: TextEntry["kind"],
  { messageId, content }: SessionUpdate<"agent_message" | "agent_thought">,
): View {
  return upsert<TextEntry>(view, kind, messageId, (id, old) => {
    const gap = kind === "thought" ? THOUGHT_BREAK : "";
    if (old && content === undefined) return keepIfSame(old, { ...old, final: true });
    const entry: TextEntry = { kind, id, text: joinText(content, gap), final: true };
    const sources = sourcesIn(content);
    const part = partIn(content);
    if (sources.length > 0) entry.sources = mergeSources([], sources);
    if (part) entry.part = part;
    const files = filesIn(content);
    if (files.length > 0) entry.files = files;
    return keepIfSame(old, entry);
  });
}

function mergeMessage(
  id: string,
  old: MessageEntry | undefined,
  update: Partial<SessionUpdate<"session_message">>,
): MessageEntry {
  const meta = update._meta?.tantra;
  return {
    kind: "message",
    id,
    sender: patched(update.senderSessionId, old?.sender),
    recipient: patched(update.recipientSessionId, old?.recipient),
    text:
      old && update.content === undefined ? old.text : listOf(update.content).map(lineOf).join(""),
    finished: patched(meta?.finished, old?.finished) === true,
    reply: patched(meta?.reply, old?.reply) === true,
    source: patched(meta?.source, old?.source),
  };
}

function applyState(view: View, update: SessionUpdate<"state_update">): View {
  const { state, stopReason, error } = update;
  if (typeof state !== "string") return view;
  const { ask, cursor } = update._meta?.tantra ?? {};
  const failure = error && { error };
  // The snapshot after a resume repeats the last state without a cursor, and so adds no entry.
  if (stopReason && isCutShort(update)) {
    view = upsert(view, "status", cursor, (id, old) =>
      keepIfSame(old, { kind: "status", id, stopReason, ...failure }),
    );
  }
  return setField(view, "state", {
    state,
    ...(stopReason && { stopReason }),
    ...failure,
    ...(ask && { ask }),
  });
}

function keepIfSame<Kind extends Entry>(old: Kind | undefined, next: Kind): Kind {
  return old && same(old, next) ? old : next;
}

function upsert<Kind extends Entry>(
  view: View,
  kind: Kind["kind"],
  id: unknown,
  revise: (id: string, old: Kind | undefined) => Kind | undefined,
): View {
  if (typeof id !== "string") return view;
  const entries = entriesOf(view);
  const { latest } = entries;
  // Most updates continue the entry before them, whose key is built and hashed already.
  const key =
    latest?.id === id && latest.kind === kind ? entries.latestKey : entryKey({ kind, id });
  const old = entries.get(key) as Kind | undefined;
  const entry = revise(id, old);
  if (!entry || entry === old) return view;
  return entriesField.attach(fieldsOf(view), entries.set(key, entry));
}

function setField<Name extends keyof Fields>(view: View, name: Name, value: Fields[Name]): View {
  if (view && same(view[name], value)) return view;
  const fields = fieldsOf(view);
  fields[name] = value;
  return entriesField.attach(fields, entriesOf(view));
}

export function entriesOf(view: View): Table<Entry> {
  return view ? entriesField.of(view) : Table.of([], []);
}

/** A spread would read `entries`, and so build it. */
export function fieldsOf(view: View): { -readonly [Name in keyof Fields]: Fields[Name] } {
  return {
    state: view?.state ?? null,
    title: view?.title ?? null,
    updatedAt: view?.updatedAt ?? null,
    configOptions: view?.configOptions ?? [],
    queue: view?.queue ?? [],
    writerReason: view?.writerReason ?? null,
  };
}
