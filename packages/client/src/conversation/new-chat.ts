import { listOf, newCommandId, type OptionValue, type SessionOptions } from "#protocol";
import type { ConfigOption } from "#protocol";
import type { Creation } from "../connection/dialect.js";
import type { Peer } from "../connection/peer.js";
import { TantraAcpError } from "../errors.js";
import { same } from "../transcript/values.js";
import { optionCommand, type Caller } from "./commands.js";
import { Conversation, type ConversationHost, type UserCommand } from "./conversation.js";
import { commandsIn, suggestionsIn } from "./feed.js";
import { PromptCommand, promptsIn } from "./prompts.js";
import { BLANK_SUMMARY, keepEach } from "./snapshot.js";
import type { CoreSessionState } from "./types.js";

type Offers = Pick<CoreSessionState, "configOptions" | "members" | "commands" | "suggestions">;

/** Makes a session. The waiting prompts that have its metadata then move to that session. */
interface CreateCommand extends UserCommand {
  readonly metadata: Creation["metadata"];
  /** False for a session that an app makes for itself, which takes none of the chat's prompts. */
  readonly forChat: boolean;
  readonly callers: Caller<string>[];
}

/**
 * The chat that has no session yet. It shows what the agent offers, keeps the options that its user
 * picks, and holds its first prompts in its outbox, behind the command that creates their session.
 */
export class NewChat extends Conversation {
  #offers: Offers = BLANK_SUMMARY;
  /** The options as the server gave them, without the picks. */
  #defaults: ConfigOption[] = [];
  readonly #picks = new Map<string, OptionValue["value"]>();
  /** The last connection that was open. */
  #peer: Peer | undefined;
  #created: CoreSessionState["created"] = null;
  /** The session that was just made, until the page has had the chance to show it. */
  #successor: [Conversation, Creation["metadata"]] | undefined;
  readonly #open: (peer: Peer, creation: Creation) => Promise<Conversation>;

  constructor(
    host: ConversationHost,
    open: (peer: Peer, creation: Creation) => Promise<Conversation>,
  ) {
    super("", host);
    this.#open = open;
  }

  get offers(): Offers {
    return this.#offers;
  }

  override get state(): Partial<CoreSessionState> {
    const unprompted = promptsIn(this).length === 0;
    const { configOptions, members, commands, suggestions } = this.#offers;
    const created = this.#created;
    return { configOptions, members, commands, created, ...(unprompted && { suggestions }) };
  }

  /** Sets what the next session starts with. A pick counts only while a picker shows it. */
  pick(configId: string, value: OptionValue["value"]): void {
    if (this.#offers.configOptions.some((option) => option.configId === configId))
      this.#picks.set(configId, value);
    this.#show(this.#offers);
    // The picks are saved with the commands that are to send them.
    for (const item of this.outbox.items) this.moved(item);
  }

  /** Where a prompt goes: to the session that was just made, or here, behind a `create`. */
  targetOf(metadata: Creation["metadata"]): Conversation {
    const [session, itsMetadata] = this.#successor ?? [];
    if (session && same(itsMetadata, metadata)) return session;
    this.#creationFor(metadata);
    return this;
  }

  /** Resolves to the id of the chat's session, or with `forChat` false, of a session of its own. */
  create(metadata: Creation["metadata"], forChat: boolean): Promise<string> {
    return new Promise((resolve, reject) => {
      const command = forChat ? this.#creationFor(metadata) : this.#creation({ metadata }, false);
      command.callers.push({ resolve, reject });
      if (!forChat) this.submit(command);
    });
  }

  /** Makes again the `create` that an earlier page has saved. */
  revive(saved: Creation): UserCommand {
    for (const { configId, value } of listOf(saved.options)) this.#picks.set(configId, value);
    const command = this.#creation(saved, true);
    const message = "The page closed before the session was made";
    return {
      ...command,
      // Any other server would make a session for each copy of this tab, and run the prompt in each.
      send: (peer) =>
        this.dialect.extensions
          ? command.send(peer)
          : Promise.reject(new TantraAcpError("uncertain", message)),
    };
  }

  /** Called when the connection may have changed, since the engine does not know of this chat. */
  follow(): void {
    const { openPeer: peer } = this.host.engine;
    if (!peer || peer === this.#peer) return;
    this.#peer = peer;
    this.changed();
    // A chat works without the offers, and the next connection asks again.
    if (this.dialect.extensions) this.#askForOffers(peer).catch(() => {});
  }

  #creationFor(metadata: Creation["metadata"]): CreateCommand {
    const creations = this.unanswered as CreateCommand[];
    const known = creations.find((each) => each.forChat && same(each.metadata, metadata));
    if (known) return known;
    const command = this.#creation({ metadata }, true);
    this.submit(command);
    return command;
  }

  #creation({ commandId = newCommandId(), metadata }: Creation, forChat: boolean): CreateCommand {
    const callers: Caller<string>[] = [];
    const options = (): OptionValue[] =>
      [...this.#picks].map(([configId, value]) => ({ configId, value }));
    const abandoned = (error: TantraAcpError): void =>
      callers.splice(0).forEach(({ reject }) => reject(error));
    const prompts = (): PromptCommand[] =>
      promptsIn(this).flatMap(({ command, stage }) =>
        forChat && stage === "waiting" && same(command.written.metadata, metadata) ? command : [],
      );
    return {
      id: commandId,
      kind: "create",
      waitsFor: ["create"],
      metadata,
      forChat,
      callers,
      abandoned,
      get saved() {
        return forChat ? { metadata, options: options() } : undefined;
      },
      // Nobody would ever open the session.
      review: (stage) =>
        stage === "waiting" && callers.length + prompts().length === 0 ? "gone" : undefined,
      send: async (peer) => {
        const session = await this.#open(peer, { commandId, metadata, options: options() });
        const tell = (): void => callers.splice(0).forEach(({ resolve }) => resolve(session.id));
        this.#handOverPicks(session);
        this.outbox.move(commandId, "gone");
        if (forChat) this.#handOverPrompts(session, prompts(), metadata);
        if (forChat) this.host.afterPublishing(tell);
        else tell();
        return "gone";
      },
      refused: (error) => {
        const waiting = prompts();
        for (const prompt of waiting) this.outbox.move(prompt.id, prompt.refused(error));
        if (forChat && waiting.length === 0) this.showFailure(error);
        abandoned(error);
        return "gone";
      },
    };
  }

  /** The session is sent any pick that its request did not carry, ahead of its first prompt. */
  #handOverPicks(session: Conversation): void {
    const options = session.feed.view?.configOptions ?? [];
    for (const [configId, value] of this.#picks) {
      if (!options.some((option) => option.configId === configId && option.currentValue === value))
        session.submit(optionCommand(session, { kind: "option", configId, value }));
    }
    this.#picks.clear();
    this.#show(this.#offers);
  }

  #handOverPrompts(
    session: Conversation,
    prompts: PromptCommand[],
    metadata: Creation["metadata"],
  ): void {
    for (const prompt of prompts) {
      this.outbox.remove(prompt.id);
      new PromptCommand(session, prompt.written).submit();
    }
    this.#created = { sessionId: session.id, prompted: prompts.length > 0 };
    this.#successor = [session, metadata];
    this.host.afterPublishing(() => (this.#successor = undefined));
  }

  async #askForOffers(peer: Peer): Promise<void> {
    const { cwd } = this.host.engine.lifecycle;
    const options = await peer.call<SessionOptions>("session/options", { cwd });
    const extras = options._meta?.["tantra-acp"];
    this.#defaults = listOf(options.configOptions);
    this.#show({
      members: listOf(extras?.members),
      commands: commandsIn(options.availableCommands),
      suggestions: suggestionsIn(extras?.suggestions),
    });
  }

  #show(offers: Omit<Offers, "configOptions">): void {
    const configOptions = this.#defaults.map((option) => {
      const currentValue = this.#picks.get(option.configId);
      return currentValue === undefined ? option : ({ ...option, currentValue } as ConfigOption);
    });
    this.#offers = {
      ...offers,
      configOptions: keepEach(this.#offers.configOptions, configOptions),
    };
    this.host.changed();
  }
}
