import { isTextBlock, type SessionUpdate } from "#protocol";
import { notificationFrame } from "#rpc";
import { mergeMessages, messageKeyOf } from "../history/merge.js";
import { Framer, isChunk } from "../projection/framer.js";
import type { Segment } from "../projection/segments.js";
import { Terminals } from "../projection/terminals.js";

const UPSERTS = {
  agent_message_chunk: "agent_message",
  agent_thought_chunk: "agent_thought",
} as const;

/** The part of a plain client's stream that depends on what it was sent before, and so is not shared. */
export class PlainStream {
  readonly #sessionId: string;
  readonly #framer: Framer;
  readonly #terminals = new Terminals();

  constructor(sessionId: string) {
    this.#sessionId = sessionId;
    this.#framer = new Framer(sessionId, { dialect: "plain" });
  }

  mayChange({ items }: Segment): boolean {
    return items.some((item) => "update" in item && "toolCallId" in item.update);
  }

  /** `frame` is the update as it has already been serialised for all plain clients. */
  framesOf(update: SessionUpdate, frame?: string): string[] {
    return this.#terminals.push(update).map((each) => {
      if ("terminalId" in each)
        return notificationFrame("session/update", { sessionId: this.#sessionId, update: each });
      // A plain client is shown no cursor, so any will do.
      return (each === update && frame) || this.#framer.frame({ seq: 0, index: 0, update: each });
    });
  }
}

/** A replay as ACP wants it: messages as upserts, no notices, and only the last usage. */
export class PlainReplay {
  readonly #stream: PlainStream;
  readonly #messagesSent = new Set<string>();
  #usage: SessionUpdate | undefined;

  constructor(stream: PlainStream) {
    this.#stream = stream;
  }

  framesOf(batch: SessionUpdate[]): string[] {
    this.#usage = batch.findLast((it) => it.sessionUpdate === "usage_update") ?? this.#usage;
    return mergeMessages(batch.filter(isReplayed)).flatMap((update) =>
      this.#stream.framesOf(this.#asUpsert(update)),
    );
  }

  lastFrames(): string[] {
    return this.#usage ? this.#stream.framesOf(this.#usage) : [];
  }

  /** A client may hold an unfinished message from before its resume, and only an upsert replaces that. */
  #asUpsert(update: SessionUpdate): SessionUpdate {
    const key = messageKeyOf(update);
    if (key === undefined || this.#messagesSent.has(key)) return update;
    this.#messagesSent.add(key);
    if (!isChunk(update)) return update;
    const { sessionUpdate, messageId, content } = update;
    return { sessionUpdate: UPSERTS[sessionUpdate], messageId, content: [content] };
  }
}

function isReplayed(update: SessionUpdate): boolean {
  if (isChunk(update)) return isTextBlock(update.content) && update.content.text !== "";
  return update.sessionUpdate !== "notice" && update.sessionUpdate !== "usage_update";
}
