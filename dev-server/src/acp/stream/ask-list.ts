import { idOfAsk, type AskMessage, type ListChange, type SessionUpdate } from "#protocol";

/** A tree's pending asks, as one connection was last told. */
export class AskList {
  readonly #sendsChanges: boolean;
  #told: Set<AskMessage> | undefined;

  constructor(sendsChanges: boolean) {
    this.#sendsChanges = sendsChanges;
  }

  /** The update that brings the client to `asks`, unless it is there. The first is a whole list. */
  updateTo(asks: AskMessage[]): SessionUpdate | ListChange | undefined {
    const [before, now] = [this.#told, new Set(asks)];
    this.#told = now;
    const whole = { sessionUpdate: "_tantra_acp_asks", asks } as const;
    if (!before) return whole;
    const added = asks.filter((ask) => !before.has(ask));
    const removed = [...before].filter((ask) => !now.has(ask)).map(idOfAsk);
    if (added.length + removed.length === 0) return undefined;
    return this.#sendsChanges
      ? { sessionUpdate: "_tantra_acp_asks_change", added, removed }
      : whole;
  }
}
