import { newCommandId } from "#protocol";
import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import type { Stage } from "../session/outbox.js";
import type { UserCommand } from "./commands.js";
import type { Conversation } from "./conversation.js";

/** Stops a root's tree. It keeps its id through reconnects, so it takes effect once. */
export class StopCommand implements UserCommand {
  readonly id = newCommandId();
  readonly kind = "stop";
  readonly needsWriter = true;
  readonly #root: Conversation;
  /** The session's counts when it was last sent. */
  #sentAt = { turn: 0, refusals: 0, resumes: 0 };

  constructor(root: Conversation) {
    this.#root = root;
  }

  async send(peer: Peer): Promise<Stage> {
    const { id, dialect, feed, resumes } = this.#root;
    const { turn, refusals, isIdle } = feed;
    this.#sentAt = { turn, refusals, resumes };
    await dialect.stop(peer, dialect.cancelParams(id, this.id));
    return dialect.confirmsStop || isIdle ? "gone" : "accepted";
  }

  refused(error: TantraAcpError): Stage {
    this.#root.showFailure(error);
    return "gone";
  }

  /**
   * An `accepted` Stop has arrived and may yet be refused, and that refusal can be lost with the
   * socket. To stop again would drop the prompts sent since, so the user is told instead.
   */
  review(stage: Stage): Stage | undefined {
    const { phase, feed, snapshots, notices } = this.#root;
    const { turn, refusals, resumes } = this.#sentAt;
    if (phase === "missing") return "gone";
    if (stage !== "accepted") return undefined;
    if (feed.turn !== turn || feed.refusals !== refusals) return "gone";
    if (snapshots <= resumes) return undefined;
    const message = "The server did not confirm the stop";
    notices.add({ level: "warning", code: "unconfirmed", message });
    return "gone";
  }
}
