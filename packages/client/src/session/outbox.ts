import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";

/**
 * - `waiting`: not on the wire, or cut off there. Every attempt has the same id.
 * - `sending`: on the wire.
 * - `accepted`: the server said yes, and the session does not show it yet.
 * - `failed`: refused, and kept for its user to retry.
 * - `parked`: kept in case it is wanted later. Nothing waits for it.
 * - `gone`: out of the outbox.
 */
export type Stage = "waiting" | "sending" | "accepted" | "failed" | "parked" | "gone";

/** Something that a session wants of the server, and that outlives a socket. */
export interface Command {
  readonly id: string;
  readonly kind: string;
  /** The kinds of earlier command that it waits for. It overtakes the rest. */
  readonly waitsFor: readonly string[];
  /** The kind that later commands take it for, so that they can wait for a kind that they do not know. */
  readonly countsAs?: string;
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

interface Owner<Kind extends Command> {
  /** A command has entered a stage. */
  moved?(item: Pending<Kind>): void;
}

/** One session's commands, in order, from the user's act until the session shows the effect. */
export class Outbox<Kind extends Command> {
  readonly #items = new Map<string, Pending<Kind>>();
  readonly #owner: Owner<Kind>;

  constructor(owner: Owner<Kind>) {
    this.#owner = owner;
  }

  get items(): Pending<Kind>[] {
    return [...this.#items.values()];
  }

  get(id: string): Pending<Kind> | undefined {
    return this.#items.get(id);
  }

  /** A command that is here already goes to the back. */
  add(command: Kind, stage: Stage = "waiting", sent = this.get(command.id)?.sent ?? false): void {
    this.#items.delete(command.id);
    this.#set({ command, stage, sent });
  }

  move(id: string, stage: Stage): void {
    const item = this.#items.get(id);
    if (item && item.stage !== stage)
      this.#set({ ...item, stage, sent: item.sent || stage === "sending" });
  }

  /** Takes out a command that goes on in another outbox, and so is not told that it is gone. */
  remove(id: string): void {
    const item = this.#items.get(id)!;
    this.#items.delete(id);
    this.#owner.moved?.({ ...item, stage: "gone" });
  }

  /** The waiting commands that no earlier one holds back. */
  due(): Pending<Kind>[] {
    const ahead = new Set<string>();
    return this.items.filter(isUnanswered).filter(({ command, stage }) => {
      const heldBack = command.waitsFor.some((kind) => ahead.has(kind));
      ahead.add(command.countsAs ?? command.kind);
      return stage === "waiting" && !heldBack;
    });
  }

  #set(item: Pending<Kind>): void {
    const { command, stage } = item;
    if (stage === "gone") this.#items.delete(command.id);
    else this.#items.set(command.id, item);
    this.#owner.moved?.(item);
    command.entered?.(stage);
  }
}
