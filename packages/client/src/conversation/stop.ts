import { newCommandId } from "#protocol";
import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import type { Stage } from "../session/outbox.js";
import type { UserCommand } from "./commands.js";
import type { Conversation } from "./conversation.js";
import { SeenWork } from "./stop-scope.js";

/**
 * Stops a root's tree. It keeps its id through reconnects, so it takes effect once, and however late
 * it goes out, it hits only the work that its user could see or had sent.
 */
export class StopCommand implements UserCommand {
  readonly id = newCommandId();
  readonly kind = "stop";
  readonly needsWriter = true;
  readonly action = { kind: "stop" } as const;
  readonly expires = true;
  readonly #root: Conversation;
  /** There is none if the session had not loaded. The Stop is then for whatever runs in it. */
  readonly #seen: SeenWork | undefined;
  #promptInFlight: string | undefined;
  /** The session's counts when it was last sent. */
  #sentAt = { turn: 0, refusals: 0, resumes: 0 };

  constructor(root: Conversation) {
    this.#root = root;
    this.#seen = root.wasWhole ? new SeenWork(root) : undefined;
    this.#promptInFlight = root.unanswered.find(({ kind }) => kind === "prompt")?.id;
  }

  isReady(): boolean {
    return this.#root.isCaughtUp;
  }

  async send(peer: Peer): Promise<Stage> {
    const { id, dialect, feed, resumes } = this.#root;
    const { turn, refusals, isIdle } = feed;
    this.#sentAt = { turn, refusals, resumes };
    await dialect.stop(peer, dialect.cancelParams(id, this.id, this.#seen?.compare().scope));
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
    const { prompts, outbox, dialect } = this.#root;
    const inFlight = outbox.get(this.#promptInFlight ?? "");
    // It was cut off, and would be sent again only to be stopped.
    if (inFlight?.stage === "waiting") prompts.discard(inFlight.command.id);
    // One that was refused may be retried, and then comes after this Stop.
    if (inFlight?.stage !== "sending") this.#promptInFlight = undefined;
    const now = this.isReady() ? this.#seen?.compare() : undefined;
    if (!now?.othersWork) return undefined;
    if (!now.remains) return "gone";
    if (dialect.extensions) return undefined;
    return this.#warn("not_stopped", "Not stopped, because another tab has sent a prompt since");
  }

  /**
   * It has arrived and may yet be refused, and that refusal can be lost with the socket. To stop
   * again would drop the prompts sent since, so the user is told instead.
   */
  #reviewUnconfirmed(): Stage | undefined {
    const { feed, snapshots } = this.#root;
    const { turn, refusals, resumes } = this.#sentAt;
    if (feed.turn !== turn || feed.refusals !== refusals) return "gone";
    if (snapshots <= resumes) return undefined;
    return this.#warn("unconfirmed", "The server did not confirm the stop");
  }

  #warn(code: string, message: string): Stage {
    this.#root.notices.add({ level: "warning", code, message });
    return "gone";
  }
}
