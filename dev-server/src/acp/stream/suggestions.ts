import { textBlock, type PromptSuggestion } from "#protocol";
import type { SessionHeader } from "../../runtime/index.js";
import type { Peer } from "../peer.js";
import { updateFrame } from "../projection/framer.js";

export function promptSuggestions(prompts: readonly string[] = []): PromptSuggestion[] {
  return prompts.map((text) => ({ prompt: [textBlock(text)] }));
}

/** The prompts that a root's last turn suggested. They are no history: the next turn ends them. */
export class Suggestions {
  readonly #peer: Peer;
  /** The end of the turn whose suggestions the client has. */
  #toldSeq: number | null = null;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  /** What brings the client up to date with this state of the root. */
  async frames({ id, turn, lastTurn, stateSeq }: SessionHeader): Promise<string[]> {
    const suggested = !turn && lastTurn?.type === "turn_completed" && lastTurn.suggestions;
    const seq = suggested && this.#peer.extended ? stateSeq : null;
    if (seq === this.#toldSeq) return [];
    // From the journal and not the header, so that `view` applies.
    const seen = seq === null ? undefined : await this.#peer.host.redactor.seeAt(id, seq);
    const prompts = seen?.event.type === "turn_completed" ? seen.event.suggestions : [];
    this.#toldSeq = seq;
    const suggestions = promptSuggestions(prompts);
    return [updateFrame(id, { sessionUpdate: "prompt_suggestions_update", suggestions })];
  }
}
