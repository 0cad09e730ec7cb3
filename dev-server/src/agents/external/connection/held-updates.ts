import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { MAX_OUTPUT_CHARACTERS, OversizeError, storable } from "../../../runtime/limits.js";

/** What an agent sends while there is no turn to show it in. What does not fit is dropped. */
export class HeldUpdates<Item extends SessionUpdate | { update: SessionUpdate }> {
  readonly #items: Item[] = [];
  #room: number = MAX_OUTPUT_CHARACTERS;

  add(item: Item): void {
    try {
      this.#room -= JSON.stringify(storable(item, "An update", this.#room)).length;
      this.#items.push(item);
    } catch (error) {
      if (!(error instanceof OversizeError)) throw error;
    }
  }

  take(): Item[] {
    this.#room = MAX_OUTPUT_CHARACTERS;
    return this.#items.splice(0);
  }
}
