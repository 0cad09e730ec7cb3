import type { Cursor, ResumeResult, SessionUpdate } from "#protocol";
import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import { Outbox, type Command, type Pending, type Stage } from "./outbox.js";
import { nextWriter, UNKNOWN_WRITER, type WriterEvent, type WriterState } from "./writer.js";

/** Why a session is not open: nobody asked, the server refused for now, or it does not exist. */
export type Ending = "closed" | "refused" | "missing";

/** It stays `open` through a reconnect. */
type Link =
  | { phase: "opening" | "open"; subscription: Subscription }
  | { phase: Ending; subscription?: undefined };

/**
 * What every client keeps of a session: whether it is open, its cursor, its writer and its outbox.
 * A subclass decides what becomes of its updates, and when its commands go.
 */
export abstract class Session<Kind extends Command = Command> {
  readonly id: string;
  readonly outbox: Outbox<Kind> = new Outbox(this);
  /** This client was the last to have the writer, as far as it has heard. */
  wroteLast = false;
  #link: Link = { phase: "closed" };
  #writer = UNKNOWN_WRITER;

  constructor(id: string) {
    this.id = id;
  }

  get phase(): Link["phase"] {
    return this.#link.phase;
  }

  get subscription(): Subscription | undefined {
    return this.#link.subscription;
  }

  get writer(): WriterState {
    return this.#writer;
  }

  /** A command has entered a stage. */
  moved?(item: Pending<Kind>): void;

  /** Something has happened that may let a command go. */
  abstract changed(): void;

  /**
   * Takes each update once. `sessionId` is a descendant's when a grandchild is mirrored. A promise
   * holds back the frames that follow.
   */
  abstract receive(sessionId: string, update: SessionUpdate): unknown;

  /** The server rejected the cursor. True if the session has made ready for a replay. */
  abstract reset(): boolean;

  abstract connectionChanged(lostSocket: boolean): void;

  /** A session that is not open replays from its start. */
  open(): Subscription {
    const subscription = this.subscription ?? new Subscription(this);
    if (!this.subscription) this.#link = { phase: "opening", subscription };
    return subscription;
  }

  /** Called between the replay and the live updates, after a reconnect too. */
  resumed(writes: boolean, _result: ResumeResult): void {
    this.#link = { phase: "open", subscription: this.subscription! };
    this.moveWriter(writes ? "granted" : "detached");
  }

  end(ending: Ending): void {
    this.#link = { phase: ending };
    this.#writer = nextWriter(this.#writer, "detached");
  }

  moveWriter(event: WriterEvent): void {
    this.#writer = nextWriter(this.#writer, event);
    if (event === "granted" || event === "replaced") this.wroteLast = event === "granted";
    this.changed();
  }

  protected dispatch({ command, sent: isRetry }: Pending<Kind>, peer: Peer): void {
    const { outbox, writer } = this;
    const conclude = (outcome: () => Stage): void => {
      // The session may have shown its effect, or given it up, in the meantime.
      if (outbox.get(command.id)?.stage === "sending") outbox.move(command.id, outcome());
      this.changed();
    };
    outbox.move(command.id, "sending");
    command.send(peer).then(
      (stage) => conclude(() => stage),
      (error: TantraAcpError) => {
        if (error.code === "writer_required" && writer.name === "writing" && this.writer === writer)
          this.moveWriter("replaced");
        conclude(() => (error.code === "closed" ? "waiting" : command.refused(error, isRetry)));
      },
    );
  }
}

/** One opening of a session, from its first resume until it is closed. It outlives sockets. */
export class Subscription {
  readonly session: Session;
  /** The cursor of the last update that the session finished with, as sent and as parsed. */
  cursor: string | null = null;
  applied: Cursor | undefined;
  mark: string | undefined;
  /** Commands wait for these resumes, because they decide who writes. */
  pendingResumes = 0;

  constructor(session: Session) {
    this.session = session;
  }

  get ended(): boolean {
    return this.session.subscription !== this;
  }

  moveTo(applied: Cursor | undefined, cursor: string | null, mark?: string): void {
    this.mark = mark;
    this.applied = applied;
    this.cursor = cursor;
  }
}
