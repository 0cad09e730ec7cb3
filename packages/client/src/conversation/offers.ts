import { joinText, listOf } from "#protocol";
import type { AvailableCommand, Command, ConfigOption, OptionValue } from "#protocol";
import type { PromptSuggestion, RoomMember, SessionOptions } from "#protocol";
import type { Peer } from "../connection/peer.js";
import { optionCommand } from "./commands.js";
import type { Conversation, ConversationHost } from "./conversation.js";

/** What an agent offers its user before there is a session. */
export interface Offers {
  configOptions: readonly ConfigOption[];
  members: readonly RoomMember[];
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

/**
 * The offers of a session that has not begun, and the options that its user has picked from them.
 * They are asked for once on each connection.
 */
export class InitialOffers {
  readonly #host: Pick<ConversationHost, "engine" | "changed">;
  readonly #cwd: string;
  #asked: Peer | undefined;
  #told: Offers | undefined;
  readonly #picks = new Map<string, OptionValue["value"]>();
  /** What was told, with the picks in it. */
  #shown: Offers | undefined;

  constructor(host: Pick<ConversationHost, "engine" | "changed">, cwd = "/") {
    this.#host = host;
    this.#cwd = cwd;
  }

  /** Nothing until the server has told of any. */
  get current(): Offers | undefined {
    return this.#shown;
  }

  /** The values for the next session to start with. */
  get picks(): OptionValue[] {
    return [...this.#picks].map(([configId, value]) => ({ configId, value }));
  }

  pick(configId: string, value: OptionValue["value"]): void {
    this.#picks.set(configId, value);
    this.#show();
  }

  /**
   * A new session has the picks that its request carried. It is sent any other, such as one made
   * while that request was on its way, ahead of its first prompt.
   */
  handOverTo(session: Conversation): void {
    const options = session.feed.view?.configOptions ?? [];
    for (const [id, value] of this.#picks) {
      if (!options.some(({ configId, currentValue }) => configId === id && currentValue === value))
        session.submit(optionCommand(session, id, value));
    }
    this.#picks.clear();
    this.#show();
  }

  update(): void {
    const { openPeer: peer, dialect } = this.#host.engine;
    if (!peer || peer === this.#asked || !dialect.extensions) return;
    this.#asked = peer;
    // A chat works without them, and the next connection asks again.
    this.#ask(peer).catch(() => {});
  }

  async #ask(peer: Peer): Promise<void> {
    const options = await peer.call<SessionOptions>("session/options", { cwd: this.#cwd });
    const extras = options._meta?.["tantra-acp"];
    const told = {
      configOptions: listOf(options.configOptions),
      members: listOf(extras?.members),
      commands: commandsIn(options.availableCommands),
      suggestions: suggestionsIn(extras?.suggestions),
    };
    if (!this.#told && Object.values(told).every((list) => list.length === 0)) return;
    this.#told = told;
    this.#show();
  }

  /** A pick counts only while there is a picker that shows it. */
  #show(): void {
    const offered = this.#told?.configOptions ?? [];
    for (const id of this.#picks.keys())
      if (!offered.some(({ configId }) => configId === id)) this.#picks.delete(id);
    const configOptions = offered.map((option) => {
      const currentValue = this.#picks.get(option.configId);
      return currentValue === undefined ? option : ({ ...option, currentValue } as ConfigOption);
    });
    this.#shown = this.#told && { ...this.#told, configOptions };
    this.#host.changed();
  }
}
