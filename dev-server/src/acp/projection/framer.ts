import {
  isTextBlock,
  type Cursor,
  type ListChange,
  type SessionUpdate,
  type UpdateMeta,
} from "#protocol";
import { notificationFrame } from "#rpc";

/** What a client asked for in `initialize`. Each includes the one before. */
export type Dialect = "plain" | "profile" | "extended";

/** All that makes one client's frames differ from another's. */
export interface Audience {
  readonly dialect: Dialect;
  /** It may lack a session's earlier entries, so it is told where each entry began. */
  readonly paged?: boolean;
}

/** A journaled update, with what its event says of it. */
export interface Journaled extends Cursor {
  update: SessionUpdate;
  author?: string;
  /** When its event was committed. */
  at?: string;
}

type Extras = NonNullable<UpdateMeta["tantra-acp"]>;

export type Chunk = SessionUpdate<"agent_message_chunk" | "agent_thought_chunk">;

export function updateFrame(sessionId: string, update: SessionUpdate | ListChange): string {
  return notificationFrame("session/update", { sessionId, update });
}

/** Serialises one session's journaled updates, with the `_meta` that an audience asked for. */
export class Framer {
  readonly #sessionId: string;
  readonly #dialect: Dialect;
  #lastChunk: Chunk | undefined;
  #chunkHead = "";
  #marked: { at: string | undefined; mark: string } | undefined;
  #timedChunk: Chunk | undefined;

  constructor(sessionId: string, { dialect }: Audience) {
    this.#sessionId = sessionId;
    this.#dialect = dialect;
  }

  frame(journaled: Journaled): string {
    const { update, author } = journaled;
    const signed = this.#dialect === "extended" && author !== undefined;
    const mark = this.#markOf(journaled);
    // Most of a journal is chunks, and serialising each one whole would be a replay's largest cost.
    if (
      isChunk(update) &&
      isTextBlock(update.content) &&
      !signed &&
      !update._meta &&
      !this.#needsTime(update)
    ) {
      const cursor = this.#cursorOf(journaled);
      const extras = mark ? `,"tantra-acp":{"mark":"${mark}"}` : "";
      const meta = cursor ? `,"_meta":{"tantra":{"cursor":"${cursor}"}${extras}}` : "";
      return `${this.#headOf(update)}${JSON.stringify(update.content.text)}}${meta}}}}`;
    }
    const stamped = this.stamp(journaled);
    if (mark && stamped._meta)
      stamped._meta["tantra-acp"] = { ...stamped._meta["tantra-acp"], mark };
    return updateFrame(this.#sessionId, stamped);
  }

  /** The update as a frame or a batch holds it. */
  stamp(journaled: Journaled): SessionUpdate {
    const { update, author, at } = journaled;
    const cursor = this.#cursorOf(journaled);
    const tantra = cursor ? { ...update._meta?.tantra, cursor } : update._meta?.tantra;
    let extras = this.#extrasOf(update, author);
    if (at !== undefined && this.#needsTime(update)) extras = { ...extras, at };
    if (isChunk(update)) this.#timedChunk = update;
    const _meta = (tantra ?? extras) && { tantra, "tantra-acp": extras };
    return Object.assign({}, update, { _meta });
  }

  /** Of a message's many chunks, only the first here says when it was stored. */
  #needsTime(update: SessionUpdate): boolean {
    const repeats = isChunk(update) && continues(this.#timedChunk, update);
    return !repeats && this.#dialect === "extended";
  }

  /** The events of one commit share a mark, so it is worked out once for them. */
  #markOf({ at }: Journaled): string | undefined {
    if (this.#dialect !== "extended") return undefined;
    if (!this.#marked || this.#marked.at !== at) this.#marked = { at, mark: markOf(at) };
    return this.#marked.mark;
  }

  #cursorOf({ seq, index }: Cursor): string | undefined {
    return this.#dialect === "plain" ? undefined : `${seq}.${index}`;
  }

  #extrasOf({ _meta }: SessionUpdate, author: string | undefined): Extras | undefined {
    if (this.#dialect !== "extended") return undefined;
    // `plain` holds what only a plain client's stream needs.
    const { plain: _plain, ...extras } = _meta?.["tantra-acp"] ?? {};
    if (author !== undefined) extras.author = author;
    return Object.keys(extras).length > 0 ? extras : undefined;
  }

  /** A chunk's frame up to its text, which is the same for a whole message. */
  #headOf(chunk: Chunk): string {
    const { sessionUpdate, messageId } = chunk;
    if (!continues(this.#lastChunk, chunk)) {
      const content = { type: "text", text: "" } as const;
      const empty = updateFrame(this.#sessionId, { sessionUpdate, messageId, content });
      this.#chunkHead = empty.slice(0, empty.lastIndexOf('""'));
      this.#lastChunk = chunk;
    }
    return this.#chunkHead;
  }
}

export function isChunk(update: SessionUpdate): update is Chunk {
  const kind = update.sessionUpdate;
  return kind === "agent_message_chunk" || kind === "agent_thought_chunk";
}

function continues(earlier: Chunk | undefined, chunk: Chunk): boolean {
  return earlier?.messageId === chunk.messageId && earlier.sessionUpdate === chunk.sessionUpdate;
}

/**
 * Tells an event from one that took its place after a backup was restored: the two have the same
 * seq, and were committed at different times.
 */
export function markOf(at: string | undefined): string {
  return at === undefined ? "0" : Date.parse(at).toString(36);
}
