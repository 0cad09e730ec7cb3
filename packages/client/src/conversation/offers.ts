import { joinText, listOf } from "#protocol";
import type { AvailableCommand, Command, PromptSuggestion, SessionOptions } from "#protocol";
import type { Peer } from "../connection/peer.js";
import type { ConversationHost } from "./conversation.js";

/** What an agent offers its user to send. */
export interface Offers {
  commands: readonly Command[];
  suggestions: readonly string[];
}

/** ACP has other kinds, such as skills, that must not be shown as slash commands. */
export function commandsIn(listed: AvailableCommand[] | undefined): Command[] {
  return listOf(listed)
    .filter(({ type, name }) => type === "command" && typeof name === "string")
    .map(({ name, description, input }) => ({
      name,
      description,
      ...(input?.hint && { hint: input.hint }),
    }));
}

export function suggestionsIn(listed: PromptSuggestion[] | undefined): string[] {
  const texts = listOf(listed).map(({ prompt }) => joinText(prompt, "\n"));
  return [...new Set(texts.filter(Boolean))];
}

/** The offers of a session that has not begun. They are asked for once on each connection. */
export class InitialOffers {
  readonly #host: Pick<ConversationHost, "engine" | "changed">;
  readonly #cwd: string;
  #asked: Peer | undefined;
  #offers: Offers | undefined;

  constructor(host: Pick<ConversationHost, "engine" | "changed">, cwd = "/") {
    this.#host = host;
    this.#cwd = cwd;
  }

  /** Nothing until the server has told of any. */
  get current(): Offers | undefined {
    return this.#offers;
  }

  update(): void {
    const { openPeer: peer, dialect } = this.#host.engine;
    if (!peer || peer === this.#asked || !dialect.has("suggestions")) return;
    this.#asked = peer;
    // A chat works without them, and the next connection asks again.
    this.#ask(peer).catch(() => {});
  }

  async #ask(peer: Peer): Promise<void> {
    const options = await peer.call<SessionOptions>("session/options", { cwd: this.#cwd });
    const commands = commandsIn(options.availableCommands);
    const suggestions = suggestionsIn(options._meta?.["tantra-acp"]?.suggestions);
    if (!this.#offers && commands.length + suggestions.length === 0) return;
    this.#offers = { commands, suggestions };
    this.#host.changed();
  }
}
