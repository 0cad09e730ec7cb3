import type { AskMessage, QueuedPrompt, SessionUpdate } from "./updates.js";

/** With the extensions, these follow a snapshot in place of the whole queue or all the asks. */
export type ListChange =
  | { sessionUpdate: "_tantra_acp_queue_change"; added: QueuedPrompt[]; removed: string[] }
  | { sessionUpdate: "_tantra_acp_asks_change"; added: AskMessage[]; removed: string[] };

/** Turns each change of a list back into the whole list, which is what the rest of a client reads. */
export class WholeLists {
  readonly #queues = new Map<string, QueuedPrompt[]>();
  readonly #asks = new Map<string, AskMessage[]>();

  /** Give it each update of one connection, in order. */
  expand(sessionId: string, update: SessionUpdate | ListChange): SessionUpdate {
    switch (update.sessionUpdate) {
      case "_tantra_queue_update":
        keep(this.#queues, sessionId, update.entries);
        return update;
      case "_tantra_acp_asks":
        keep(this.#asks, sessionId, update.asks);
        return update;
      case "_tantra_acp_queue_change": {
        const entries = changed(this.#queues.get(sessionId), update, (entry) => entry.commandId);
        return this.expand(sessionId, { sessionUpdate: "_tantra_queue_update", entries });
      }
      case "_tantra_acp_asks_change": {
        const asks = changed(this.#asks.get(sessionId), update, idOfAsk);
        return this.expand(sessionId, { sessionUpdate: "_tantra_acp_asks", asks });
      }
      default:
        return update;
    }
  }
}

export function idOfAsk({ params }: AskMessage): string {
  return params._meta?.tantra?.askId ?? "";
}

/** An empty list takes no room, so a session that is at rest leaves nothing behind. */
function keep<Item>(lists: Map<string, Item[]>, sessionId: string, list: Item[]): void {
  if (list?.length > 0) lists.set(sessionId, list);
  else lists.delete(sessionId);
}

function changed<Item>(
  list: Item[] | undefined,
  { added, removed }: { added: Item[]; removed: string[] },
  idOf: (item: Item) => string,
): Item[] {
  const gone = new Set(removed);
  return [...(list ?? []).filter((item) => !gone.has(idOf(item))), ...added];
}
