import { isTextBlock, textBlock, type SessionUpdate, type UpdateMeta } from "#protocol";
import { isChunk, type Chunk } from "../projection/framer.js";

type CallUpdate = SessionUpdate<"tool_call_update">;
type WholeText = SessionUpdate<"agent_message" | "agent_thought">;

/**
 * Joins the updates of each message and each call into one, in the place of the first. The result
 * reduces to the same transcript. Any other kind of update is passed on as it is.
 */
export function mergeUpdates(updates: Iterable<SessionUpdate>): SessionUpdate[] {
  return mergeBy(updates, (update) => messageKeyOf(update) ?? callKeyOf(update));
}

/** As `mergeUpdates`, for messages alone: only the extensions can hold a call's progress in one update. */
export function mergeMessages(updates: Iterable<SessionUpdate>): SessionUpdate[] {
  return mergeBy(updates, messageKeyOf);
}

function mergeBy(
  updates: Iterable<SessionUpdate>,
  keyOf: (update: SessionUpdate) => string | undefined,
): SessionUpdate[] {
  const merged: SessionUpdate[] = [];
  /** Where each entry's latest update is in `merged`. */
  const places = new Map<string, number>();
  for (const update of updates) {
    const key = keyOf(update);
    const place = key === undefined ? undefined : places.get(key);
    const joined = place === undefined ? undefined : join(merged[place]!, update);
    if (joined) merged[place!] = joined;
    else if (key === undefined) merged.push(update);
    else places.set(key, merged.push(update) - 1);
  }
  return merged;
}

export function messageKeyOf(update: SessionUpdate): string | undefined {
  switch (update.sessionUpdate) {
    case "agent_message":
    case "agent_message_chunk":
      return `message ${update.messageId}`;
    case "agent_thought":
    case "agent_thought_chunk":
      return `thought ${update.messageId}`;
    default:
      return undefined;
  }
}

function callKeyOf(update: SessionUpdate): string | undefined {
  const isAboutCall =
    update.sessionUpdate === "tool_call_update" ||
    update.sessionUpdate === "tool_call_content_chunk";
  return isAboutCall ? `call ${update.toolCallId}` : undefined;
}

/** Undefined if no single update can stand for the two. */
function join(earlier: SessionUpdate, later: SessionUpdate): SessionUpdate | undefined {
  if ("messageId" in later)
    return joinText(earlier as Chunk | WholeText, later as Chunk | WholeText);
  // Without the call's first update, its status is unknown, and so is what a piece of output means.
  if (earlier.sessionUpdate !== "tool_call_update" || earlier.name === undefined) return undefined;
  if (later.sessionUpdate === "tool_call_content_chunk") return addOutput(earlier, later);
  const changes = Object.entries(later).filter(([, value]) => value !== undefined);
  const _meta = joinMeta(earlier, later);
  // An outcome belongs to the status that it came with.
  if ("status" in later && later.status !== undefined && _meta["tantra-acp"])
    _meta["tantra-acp"].outcome = later._meta?.["tantra-acp"]?.outcome;
  return { ...earlier, ...Object.fromEntries(changes), _meta };
}

function joinText(earlier: Chunk | WholeText, later: Chunk | WholeText): SessionUpdate | undefined {
  if (!isChunk(later)) return { ...later, _meta: joinMeta(earlier, later) };
  if (!isChunk(earlier) || !isTextBlock(earlier.content) || !isTextBlock(later.content))
    return undefined;
  const content = textBlock(earlier.content.text + later.content.text);
  return { ...earlier, content, _meta: joinMeta(earlier, later) };
}

function addOutput(
  call: CallUpdate,
  { content }: SessionUpdate<"tool_call_content_chunk">,
): CallUpdate {
  // The chunk that follows the end only repeats `rawOutput`.
  if (call.status === "completed" || call.status === "failed") return call;
  if (content.type !== "content" || !isTextBlock(content.content))
    return { ...call, content: [...(call.content ?? []), content] };
  if (content.content.text === "") return call;
  const extras = call._meta?.["tantra-acp"];
  if (!extras?.progress) {
    const progress = [content.content.text];
    return { ...call, _meta: { ...call._meta, "tantra-acp": { ...extras, progress } } };
  }
  // This array was made above, and copying it for each piece would be quadratic.
  extras.progress.push(content.content.text);
  return call;
}

/**
 * An entry has the place and the origin of its first update, and all else from its last. Its time
 * is when it began, or for a reply when it was finished.
 */
function joinMeta({ _meta: earlier }: SessionUpdate, update: SessionUpdate): UpdateMeta {
  const later = update._meta;
  const [first, last] = [earlier?.["tantra-acp"], later?.["tantra-acp"]];
  const extras = (first ?? last) && {
    ...first,
    ...last,
    author: first?.author,
    at: update.sessionUpdate === "agent_message" ? last?.at : first?.at,
    entrySeq: first?.entrySeq,
  };
  const tantra = (earlier?.tantra ?? later?.tantra) && { ...later?.tantra, ...earlier?.tantra };
  return { tantra, "tantra-acp": extras };
}
