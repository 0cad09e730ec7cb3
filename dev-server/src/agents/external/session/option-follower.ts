import type { SessionHeader, Turn } from "../../../runtime/index.js";
import { unlessAborted } from "../../../support/timing.js";
import type { RoomSession } from "./room-session.js";
import type { ExternalSession } from "./session.js";
import type { Values } from "./settings.js";
import { valuesShownIn } from "./wanted-options.js";

/**
 * Watches the options while a prompt runs. Some picks reach the turn only through its header: those
 * for a task or a standalone turn, and those that another worker took.
 */
export class OptionFollower {
  readonly #turn: Turn;
  readonly #room: RoomSession;
  readonly #session: ExternalSession;
  readonly #onFailure: (error: unknown) => void;
  #header: SessionHeader;
  /** The mode that a person has let the agent move to, until the next pick. */
  #agreed: Values = {};
  #lastChange: Promise<void> = Promise.resolve();
  #stopped = false;

  constructor(
    turn: Turn,
    room: RoomSession,
    session: ExternalSession,
    onFailure: (error: unknown) => void,
  ) {
    this.#turn = turn;
    this.#room = room;
    this.#session = session;
    this.#onFailure = onFailure;
    this.#header = turn.session;
  }

  /** Resolves once the session has what was picked since the turn began. */
  async start(): Promise<void> {
    this.#turn.watch((header) => this.#observe(header));
    this.#observe(await this.#turn.flush());
    await unlessAborted(this.#lastChange, this.#turn.signal);
  }

  agentMoved(agreed: boolean): void {
    const { mode } = this.#session.settings;
    if (agreed && mode) this.#agreed = { [mode.configId]: mode.value };
    this.#realign([]);
  }

  /** Lets a change that is under way finish, unless the turn is cancelled. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await unlessAborted(this.#lastChange, this.#turn.signal).catch(() => {});
  }

  #observe(header: SessionHeader): void {
    const before = this.#header;
    this.#header = header;
    const [shown, shownBefore] = [valuesShownIn(header), valuesShownIn(before)];
    // A pick sets both the picker and `config`. A move of the agent's own sets only the picker.
    const picked = Object.keys(header.config).filter((id) => {
      const value = header.config[id];
      return value === shown[id] && (value !== shownBefore[id] || value !== before.config[id]);
    });
    if (picked.length === 0) return;
    if (picked.some((id) => Object.hasOwn(this.#agreed, id))) this.#agreed = {};
    this.#realign(picked);
  }

  #realign(picked: string[]): void {
    if (this.#stopped) return;
    this.#lastChange = this.#room
      .realign(this.#turn, this.#session, picked, this.#agreed)
      .catch((error: unknown) => {
        if (!this.#turn.signal.aborted) this.#onFailure(error);
      });
  }
}
