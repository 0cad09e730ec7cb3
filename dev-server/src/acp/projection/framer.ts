import { isTextBlock, type Cursor, type SessionUpdate } from "#protocol";
import { notificationFrame } from "#rpc";

/** What a client asked for in `initialize`. Each includes the one before. */
export type Dialect = "plain" | "profile" | "extended";

type Chunk = SessionUpdate<"agent_message_chunk" | "agent_thought_chunk">;

export function updateFrame(sessionId: string, update: SessionUpdate): string {
  return notificationFrame("session/update", { sessionId, update });
}

/** Serialises one session's journaled updates, with the cursor and author that a dialect shows. */
export class Framer {
  readonly #sessionId: string;
  readonly #dialect: Dialect;
  #lastChunk: Chunk | undefined;
  #chunkHead = "";

  constructor(sessionId: string, dialect: Dialect) {
    this.#sessionId = sessionId;
    this.#dialect = dialect;
  }

  frame(update: SessionUpdate, { seq, index }: Cursor, author: string | undefined): string {
    const cursor = this.#dialect === "plain" ? undefined : `${seq}.${index}`;
    const signed = this.#dialect === "extended" && author !== undefined;
    // Most of a journal is chunks, and serialising each one whole would be a replay's largest cost.
    if (isChunk(update) && isTextBlock(update.content) && !signed) {
      const meta = cursor ? `,"_meta":{"tantra":{"cursor":"${cursor}"}}` : "";
      return `${this.#headOf(update)}${JSON.stringify(update.content.text)}}${meta}}}}`;
    }
    if (!cursor) return updateFrame(this.#sessionId, update);
    const tantra = { ...update._meta?.tantra, cursor };
    const _meta = signed ? { tantra, "tantra-acp": { author } } : { tantra };
    return updateFrame(this.#sessionId, Object.assign({}, update, { _meta }));
  }

  /** A chunk's frame up to its text, which is the same for a whole message. */
  #headOf(chunk: Chunk): string {
    const { sessionUpdate, messageId } = chunk;
    const last = this.#lastChunk;
    if (last?.messageId !== messageId || last.sessionUpdate !== sessionUpdate) {
      const content = { type: "text", text: "" } as const;
      const empty = updateFrame(this.#sessionId, { sessionUpdate, messageId, content });
      this.#chunkHead = empty.slice(0, empty.lastIndexOf('""'));
      this.#lastChunk = chunk;
    }
    return this.#chunkHead;
  }
}

function isChunk(update: SessionUpdate): update is Chunk {
  const kind = update.sessionUpdate;
  return kind === "agent_message_chunk" || kind === "agent_thought_chunk";
}
