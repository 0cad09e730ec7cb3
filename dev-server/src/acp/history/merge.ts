import { isTextBlock, textBlock, type SessionUpdate, type UpdateMeta } from "#protocol";

type Call = SessionUpdate<"tool_call_update">;
type Chunk = SessionUpdate<"agent_message_chunk" | "agent_thought_chunk">;
type Message = SessionUpdate<"agent_message" | "agent_thought">;

/**
 * Joins the updates of each message and each call into one, in the place of the first. The result
 * reduces to the same transcript. Any other kind of update is passed on as it is.
 */
export function mergeUpdates(updates: Iterable<SessionUpdate>): SessionUpdate[] {
  const merged: SessionUpdate[] = [];
  /** Where each entry's latest update is in `merged`. */
  const places = new Map<string, number>();
  for (const update of updates) {
    const key = entryKeyOf(update);
    const place = key === undefined ? undefined : places.get(key);
    const joined = place === undefined ? undefined : join(merged[place]!, update);
    if (joined) merged[place!] = joined;
    else if (key === undefined) merged.push(update);
    else places.set(key, merged.push(update) - 1);
  }
  return merged;
}

function entryKeyOf(update: SessionUpdate): string | undefined {
  switch (update.sessionUpdate) {
    case "agent_message":
    case "agent_message_chunk":
      return `message ${update.messageId}`;
    case "agent_thought":
    case "agent_thought_chunk":
      return `thought ${update.messageId}`;
    case "tool_call_update":
    case "tool_call_content_chunk":
      return `call ${update.toolCallId}`;
    default:
      return undefined;
  }
}

/** Nothing if the two cannot be said as one. */
function join(earlier: SessionUpdate, later: SessionUpdate): SessionUpdate | undefined {
  if ("messageId" in later) return joinText(earlier as Chunk | Message, later as Chunk | Message);
  // What a piece of output means depends on the call's status, which only its beginning tells.
  if (earlier.sessionUpdate !== "tool_call_update" || earlier.name === undefined) return undefined;
  if (later.sessionUpdate === "tool_call_content_chunk") return addOutput(earlier, later);
  const changes = Object.entries(later).filter(([, value]) => value !== undefined);
  const _meta = joinMeta(earlier, later);
  // An outcome belongs to the status that it came with.
  if ("status" in later && later.status !== undefined && _meta["tantra-acp"])
    _meta["tantra-acp"].outcome = later._meta?.["tantra-acp"]?.outcome;
  return { ...earlier, ...Object.fromEntries(changes), _meta };
}

function joinText(earlier: Chunk | Message, later: Chunk | Message): SessionUpdate | undefined {
  if (!isChunk(later)) return { ...later, _meta: joinMeta(earlier, later) };
  if (!isChunk(earlier) || !isTextBlock(earlier.content) || !isTextBlock(later.content))
    return undefined;
  const content = textBlock(earlier.content.text + later.content.text);
  return { ...earlier, content, _meta: joinMeta(earlier, later) };
}

function isChunk(update: Chunk | Message): update is Chunk {
  return !Array.isArray(update.content);
}

function addOutput(call: Call, { content }: SessionUpdate<"tool_call_content_chunk">): Call {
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
  return { tantra: { ...later?.tantra, ...earlier?.tantra }, "tantra-acp": extras };
}
