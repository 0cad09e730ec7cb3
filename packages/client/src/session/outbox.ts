import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";

export type CommandKind =
  "prompt" | "stop" | "stop_tool" | "withdraw" | "option" | "rename" | "delete" | "fork";

/** The earlier commands that each kind waits for. It overtakes the rest. */
const WAITS_FOR: Record<CommandKind, readonly CommandKind[]> = {
  // So it runs with the options that were picked before it, and an earlier Stop cannot hit it.
  prompt: ["prompt", "stop", "withdraw", "option"],
  stop: ["prompt", "stop", "withdraw"],
  stop_tool: [],
  withdraw: ["stop", "withdraw"],
  option: ["option"],
  rename: ["rename"],
  delete: [],
  // It copies the options that were picked before it.
  fork: ["option"],
};

/**
 * - `waiting`: not on the wire, or cut off there. Every attempt has the same id.
 * - `sending`: on the wire.
 * - `accepted`: the server said yes, and the session does not show it yet.
 * - `failed`: refused, and kept for its user to retry.
 * - `gone`: out of the outbox.
 */
export type Stage = "waiting" | "sending" | "accepted" | "failed" | "gone";

/** Something that a session wants of the server, and that outlives a socket. */
export interface Command {
  readonly id: string;
  readonly kind: CommandKind;
  /** Resolves to the stage that follows the server's yes. */
  send(peer: Peer): Promise<Stage>;
  /** Gives the stage that follows the server's no. */
  refused(error: TantraAcpError, isRetry: boolean): Stage;
  /** Hears of each stage that it enters. */
  entered?(stage: Stage): void;
}

export interface Pending<Kind extends Command = Command> {
  readonly command: Kind;
  readonly stage: Stage;
  /** It has been on the wire, so the server may have it, whatever we heard. */
  readonly sent: boolean;
}

export function isUnanswered({ stage }: Pending): boolean {
  return stage === "waiting" || stage === "sending";
}

/** One session's commands, in order, from the user's act until the session shows the effect. */
export class Outbox<Kind extends Command> {
  readonly #items = new Map<string, Pending<Kind>>();

  get items(): Pending<Kind>[] {
    return [...this.#items.values()];
  }

  get(id: string): Pending<Kind> | undefined {
    return this.#items.get(id);
  }

  /** A command that is here already goes to the back. */
  add(command: Kind, stage: Stage = "waiting"): void {
    const sent = this.#items.get(command.id)?.sent ?? false;
    this.#items.delete(command.id);
    this.#items.set(command.id, { command, stage, sent });
    command.entered?.(stage);
  }

  move(id: string, stage: Stage): void {
    const item = this.#items.get(id);
    if (!item || item.stage === stage) return;
    if (stage === "gone") this.#items.delete(id);
    else this.#items.set(id, { ...item, stage, sent: item.sent || stage === "sending" });
    item.command.entered?.(stage);
  }

  /**
   * The waiting commands that no earlier one holds back. With `holdsPrompts`, the server may answer
   * a prompt only once the running turn has ended, so a Stop does not wait for that.
   */
  due(holdsPrompts = false): Pending<Kind>[] {
    const ahead = new Set<CommandKind>();
    return this.items.filter(isUnanswered).filter(({ command, stage }) => {
      const overtakes = holdsPrompts && command.kind === "stop";
      const heldBack = !overtakes && WAITS_FOR[command.kind].some((kind) => ahead.has(kind));
      ahead.add(command.kind);
      return stage === "waiting" && !heldBack;
    });
  }
}
