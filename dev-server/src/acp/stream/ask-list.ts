import { idOfAsk, type AskMessage, type ListChange, type SessionUpdate } from "#protocol";

/** A tree's pending asks, as one connection was last told. */
export class AskList {
  #told: Set<AskMessage> | undefined;

  /** The update that brings the client to `asks`, unless it is there. The first is a whole list. */
  updateTo(asks: AskMessage[]): SessionUpdate | ListChange | undefined {
    const [before, now] = [this.#told, new Set(asks)];
    this.#told = now;
    if (!before) return { sessionUpdate: "_tantra_acp_asks", asks };
    const added = asks.filter((ask) => !before.has(ask));
    const removed = [...before].filter((ask) => !now.has(ask)).map(idOfAsk);
    if (added.length + removed.length === 0) return undefined;
    return { sessionUpdate: "_tantra_acp_asks_change", added, removed };
  }
}
