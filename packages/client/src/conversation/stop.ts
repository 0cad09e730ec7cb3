import { newCommandId } from "#protocol";
import type { StopScope } from "../connection/dialect.js";
import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import type { Stage } from "../session/outbox.js";
import { entryKeys } from "../transcript/entries.js";
import type { Conversation, UserCommand } from "./conversation.js";
import { idOf, type Feed } from "./feed.js";
import { discardPrompt } from "./prompts.js";
import { branchOf } from "./snapshot.js";
import type { CoreAction } from "./types.js";

/** The work that a user could see, or had sent, on pressing Stop. */
interface SeenWork {
  /** The last entry and the last prompt. A replay from the start need not keep that entry. */
  lastKeys: (string | undefined)[];
  /** This tab's prompts that the server may have had, and that did not show yet. */
  sent: string[];
  /** The prompt that was running, and those that were queued. */
  prompts: string[];
  children: string[];
}

interface SavedStop {
  commandId?: string;
  /** There is none if the session had not loaded. The Stop is then for whatever runs in it. */
  seen?: SeenWork;
}

/** Stops a root's tree. A second press, with nothing new to stop, is the same Stop. */
export function stop(root: Conversation): void {
  for (const { command, stage } of root.outbox.items)
    if (stage === "waiting") discardPrompt(root, command.id);
  const seen = root.wasWhole ? workIn(root) : undefined;
  const last = root.unanswered.findLast(({ kind }) => kind === "stop" || kind === "prompt");
  if (last instanceof StopCommand && last.covers(seen)) return;
  root.submit(new StopCommand(root, { seen }, root.feed));
}

/** However late a Stop goes out, it hits only the work that its user could see or had sent. */
export class StopCommand implements UserCommand {
  readonly id: string;
  readonly kind = "stop";
  readonly needsWriter = true;
  readonly insists = true;
  readonly action = { kind: "stop" } as const;
  readonly saved: SavedStop;
  readonly #root: Conversation;
  /** The feed that its user looked at, and how far that had come. A reload loses both. */
  readonly #feed: Feed | undefined;
  readonly #cursor: string | undefined;
  #promptInFlight: string | undefined;
  /** The session's counts when it was last sent. */
  #sentAt = { turn: 0, refusals: 0, resumes: 0 };

  constructor(root: Conversation, { commandId = newCommandId(), seen }: SavedStop, feed?: Feed) {
    this.id = commandId;
    this.saved = { seen };
    this.#root = root;
    this.#feed = feed;
    this.#cursor = root.subscription?.cursor ?? undefined;
    // For a Stop from an earlier page, the prompts that are here were written after it.
    this.#promptInFlight = feed && root.unanswered.find(({ kind }) => kind === "prompt")?.id;
  }

  /** A server that holds prompts answers one only when the turn ends, which the Stop is to bring about. */
  get waitsFor(): string[] {
    return this.#root.dialect.holdsPrompts ? [] : ["prompt", "stop", "withdraw"];
  }

  /** Whether it stops all of this work too. */
  covers(work: SeenWork | undefined): boolean {
    const { seen } = this.saved;
    if (!seen || !work) return true;
    const known = [...seen.sent, ...seen.prompts];
    return [...work.sent, ...work.prompts].every((id) => known.includes(id));
  }

  isReady(): boolean {
    return this.#root.isCaughtUp;
  }

  async send(peer: Peer): Promise<Stage> {
    const { id, dialect, feed, resumes } = this.#root;
    const { turn, refusals, isIdle } = feed;
    this.#sentAt = { turn, refusals, resumes };
    await dialect.stop(peer, dialect.cancelParams(id, this.id, this.#compare()?.scope));
    return dialect.confirmsStop || isIdle ? "gone" : "accepted";
  }

  refused(error: TantraAcpError): Stage {
    this.#root.showFailure(error);
    return "gone";
  }

  review(stage: Stage): Stage | undefined {
    if (this.#root.phase === "missing") return "gone";
    if (stage === "waiting") return this.#reviewUnsent();
    return stage === "accepted" ? this.#reviewUnconfirmed() : undefined;
  }

  #reviewUnsent(): Stage | undefined {
    const root = this.#root;
    const inFlight = root.outbox.get(this.#promptInFlight ?? "");
    // That prompt was cut off, and would be sent again only to be stopped.
    if (inFlight?.stage === "waiting") discardPrompt(root, inFlight.command.id);
    // A prompt that was refused may be retried, and then comes after this Stop.
    if (inFlight?.stage !== "sending") this.#promptInFlight = undefined;
    const now = this.isReady() ? this.#compare() : undefined;
    if (!now?.othersWork) return undefined;
    if (!now.remains) return "gone";
    // Only the extensions have a Stop that spares the other tab's work.
    if (root.dialect.extensions) return undefined;
    return root.warn("not_stopped", "Not stopped, because another tab has sent a prompt since");
  }

  /**
   * The Stop has arrived and may yet be refused, and that refusal can be lost with the socket. To
   * stop again would drop the prompts sent since, so the user is told instead.
   */
  #reviewUnconfirmed(): Stage | undefined {
    const { feed, snapshots } = this.#root;
    const { turn, refusals, resumes } = this.#sentAt;
    if (feed.turn !== turn || feed.refusals !== refusals) return "gone";
    if (snapshots <= resumes) return undefined;
    return this.#root.warn("unconfirmed", "The server did not confirm the stop");
  }

  /** How much of the work that its user saw is left, and whether other work has begun. */
  #compare(): { remains: boolean; othersWork: boolean; scope: StopScope } | undefined {
    if (!this.saved.seen) return undefined;
    const { lastKeys, sent, prompts, children } = this.saved.seen;
    const { feed, outbox } = this.#root;
    const keys = keysOf(feed);
    const seen = (id: string): boolean => sent.includes(id) || prompts.includes(id);
    const lastSeen = keys.findLastIndex((key) => lastKeys.includes(key));
    const started = promptKeysIn(keys.slice(lastSeen + 1)).map(idOf);
    const queued = feed.view?.queue.map(({ commandId }) => commandId) ?? [];
    const current = started.slice(-1);
    // Until another tab's prompt starts, whatever runs has come of the work that was seen.
    const related = started.every(seen);
    return {
      remains:
        (!feed.isIdle && current.every(seen)) ||
        queued.some(seen) ||
        sent.some((id) => outbox.get(id)) ||
        busyChildren(this.#root).some((child) => related || children.includes(child)),
      othersWork: !related || !queued.every(seen),
      scope: {
        // After a replay from the start, the cursor may be one of another history.
        cursor: feed === this.#feed ? this.#cursor : undefined,
        prompts: [...new Set([...sent, ...prompts])],
        children,
        related,
      },
    };
  }
}

function workIn(root: Conversation): SeenWork {
  const { feed, outbox } = root;
  const keys = keysOf(feed);
  const running = promptKeysIn(keys).slice(-1);
  return {
    lastKeys: [keys.at(-1), running[0]],
    sent: outbox.items.flatMap(({ command: { id, kind, action }, stage }) => {
      if (kind === "prompt") return id;
      const act = action as CoreAction | undefined;
      return stage === "parked" && act?.kind === "withdraw" ? act.promptId : [];
    }),
    prompts: [...running.map(idOf), ...[...feed.everQueued].filter((id) => !feed.hasPrompt(id))],
    children: busyChildren(root),
  };
}

function promptKeysIn(keys: readonly string[]): string[] {
  return keys.filter((key) => key.startsWith("user:"));
}

function keysOf({ view }: Feed): readonly string[] {
  return view ? entryKeys(view) : [];
}

function busyChildren({ id, feed }: Conversation): string[] {
  return branchOf(feed.transcript.roster, id)
    .filter(({ state }) => (state?.state ?? "idle") !== "idle")
    .map(({ sessionId }) => sessionId);
}
