import type { ConfigOption, RoomMember } from "#protocol";
import type { Agent, AgentSession, HeaderPatch, SessionHeader } from "../runtime/index.js";

/**
 * One member of a room. Members share the room's header, so each one's memory, options and
 * subagents are filed under `<id>/`, and it is shown a header with only its own.
 */
export class Seat {
  readonly member: RoomMember;

  constructor(
    readonly id: string,
    readonly agent: Agent,
  ) {
    const { name = id, role, description } = agent.identity ?? {};
    this.member = {
      id,
      name,
      description: [role, description].filter(Boolean).join(": ") || undefined,
    };
  }

  /** The room's boolean option that holds this member. */
  get listenOnlyId(): string {
    return `listen_only:${this.id}`;
  }

  isHeld({ config }: SessionHeader): boolean {
    return config[this.listenOnlyId] === true;
  }

  qualify(key: string): string {
    return `${this.id}/${key}`;
  }

  /** The inverse of `qualify`, for a key that is this member's. */
  own(key: string): string | undefined {
    return key.startsWith(this.qualify("")) ? key.slice(this.qualify("").length) : undefined;
  }

  qualifyKeys<T>(record: Readonly<Record<string, T>> = {}): Record<string, T> {
    return Object.fromEntries(
      Object.entries(record).map(([key, value]) => [this.qualify(key), value]),
    );
  }

  qualifyOptions(options: readonly ConfigOption[]): ConfigOption[] {
    return options.map((option) => ({
      ...option,
      configId: this.qualify(option.configId),
      name: this.#optionPrefix + option.name,
    }));
  }

  view(room: SessionHeader): SessionHeader {
    const configOptions = this.#ownOptions(room.configOptions);
    return {
      ...room,
      configOptions,
      config: this.#ownKeys(room.config),
      memory: this.#ownKeys(room.memory),
    };
  }

  session(room: AgentSession): AgentSession {
    const patch = (changes: HeaderPatch): Promise<void> => room.patch(this.#roomPatch(changes));
    const { logger, deleted } = room;
    return { seat: this.id, session: this.view(room.session), logger, deleted, patch };
  }

  get #optionPrefix(): string {
    return `${this.member.name}: `;
  }

  #roomPatch({ config, memory, configOptions: next, ...shared }: HeaderPatch): HeaderPatch {
    const replaceOwn = (all: ConfigOption[]): ConfigOption[] => {
      if (!next) return all;
      const own = this.qualifyOptions(
        typeof next === "function" ? next(this.#ownOptions(all)) : next,
      );
      const others = all.filter(({ configId }) => this.own(configId) === undefined);
      // They keep their place, so that pickers do not move about in the page.
      const place = all.findIndex(({ configId }) => this.own(configId) !== undefined);
      return others.toSpliced(place === -1 ? others.length : place, 0, ...own);
    };
    return {
      ...shared,
      config: this.qualifyKeys(config),
      memory: this.qualifyKeys(memory),
      configOptions: replaceOwn,
    };
  }

  #ownKeys<T>(record: Record<string, T>): Record<string, T> {
    const pairs = Object.entries(record).map(([key, value]) => [this.own(key), value]);
    return Object.fromEntries(pairs.filter(([key]) => key !== undefined));
  }

  #ownOptions(options: ConfigOption[]): ConfigOption[] {
    return options.flatMap((option) => {
      const configId = this.own(option.configId);
      return configId === undefined
        ? []
        : { ...option, configId, name: option.name.slice(this.#optionPrefix.length) };
    });
  }
}
