import { isTextBlock, textBlock, type SessionUpdate } from "#protocol";

type Message = SessionUpdate<"agent_message" | "agent_thought">;

interface OpenMessage {
  kind: Message["sessionUpdate"];
  messageId: string;
  text: string;
  /** Whether an upsert has already given it its place in the transcript. */
  placed: boolean;
}

const WHOLE = {
  agent_message_chunk: "agent_message",
  agent_thought_chunk: "agent_thought",
} as const;

/** Shortens a plain client's replay, to updates that reduce to the same transcript. */
export class Coalescer {
  readonly #open = new Map<string, OpenMessage>();
  #usage: SessionUpdate | undefined;

  /** What to send in place of `update`. */
  push(update: SessionUpdate): SessionUpdate[] {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
      case "agent_thought_chunk": {
        const { messageId, content } = update;
        if (!isTextBlock(content) || content.text === "") return [];
        const kind = WHOLE[update.sessionUpdate];
        const open = this.#open.get(kind + messageId) ?? {
          kind,
          messageId,
          text: "",
          placed: false,
        };
        this.#open.set(kind + messageId, open);
        open.text += content.text;
        return [];
      }
      case "agent_message":
      case "agent_thought": {
        const key = update.sessionUpdate + update.messageId;
        const earlier = this.#place(key);
        this.#open.delete(key);
        return [...earlier, update];
      }
      // In ACP a notice is a live event, and no part of the history.
      case "notice":
        return [];
      case "usage_update":
        this.#usage = update;
        return [];
      default:
        return [...this.#place(), update];
    }
  }

  /** What is still held back when the replay ends. */
  end(): SessionUpdate[] {
    return [...[...this.#open.values()].map(upsertOf), ...(this.#usage ? [this.#usage] : [])];
  }

  /** Entries are ordered by first mention, so messages that began earlier must be mentioned now. */
  #place(beforeKey?: string): SessionUpdate[] {
    const upserts: SessionUpdate[] = [];
    for (const [key, open] of this.#open) {
      if (key === beforeKey) break;
      if (!open.placed) upserts.push(upsertOf(open));
      open.placed = true;
    }
    return upserts;
  }
}

function upsertOf({ kind, messageId, text }: OpenMessage): Message {
  return { sessionUpdate: kind, messageId, content: [textBlock(text)] };
}
