import { TantraAcpError } from "tantra-acp/client";
import { takeSnapshot } from "#engine";
import type { Conversation, Peer, Snapshot } from "#engine";
import { FIND_CHAT, newCommandId, type FindChat, type FoundChat } from "#protocol";
import type { Core, Plugin } from "../store/feature.js";
import { BLANK_SNAPSHOT } from "../store/publisher.js";
import { internalsOf } from "../store/store.js";
import type { AcpStore, SessionState } from "../store/types.js";

/** Tells of each change in a store, also of those that its state does not show. */
function changes(core: Core): Plugin & { core: Core; listeners: Set<() => void> } {
  const listeners = new Set<() => void>();
  return { core, listeners, update: () => listeners.forEach((listener) => listener()) };
}

/** A chat's hold on a store, until `close`. It finds the chat's session, keeps it open, and waits for it. */
export class ChatLink {
  /** There once `open` has found one. */
  session!: Conversation;
  /** Resolves at the next change. */
  changed!: Promise<void>;
  readonly store: AcpStore;
  readonly #core: Core;
  readonly #chatId: string;
  readonly #undo: (() => void)[];
  #wake = (): void => {};

  constructor(store: AcpStore, chatId: string) {
    const { core, listeners } = internalsOf(store).install(changes);
    const wake = (): void => {
      this.#wake();
      this.changed = new Promise((resolve) => (this.#wake = resolve));
    };
    this.store = store;
    this.#core = core;
    this.#chatId = chatId;
    listeners.add(wake);
    this.#undo = [wake, store.subscribe(wake), () => listeners.delete(wake)];
    wake();
  }

  /** Also once the store has closed, or has gone to another user. */
  get isClosed(): boolean {
    return this.#undo.length === 0 || this.#core.isClosed();
  }

  close(): void {
    for (const undo of this.#undo.splice(0)) undo();
  }

  /** The session as it is now, which the store publishes only once a frame. */
  snapshot(): Snapshot {
    this.session.advance();
    return takeSnapshot(this.session, BLANK_SNAPSHOT, false);
  }

  /** Opens the chat's newest version, if it has one. */
  async open(create = false): Promise<FoundChat> {
    const found = await this.find(create);
    if (found.sessionId) await this.show(found.sessionId);
    return found;
  }

  async find(create = false): Promise<FoundChat> {
    const { engine, newChat } = this.#core;
    const params = { chatId: this.#chatId, cwd: engine.lifecycle.cwd, create } satisfies FindChat;
    let found: FoundChat | TantraAcpError | undefined;
    // As a command, it waits through an outage.
    newChat.submit({
      id: newCommandId(),
      kind: "chat",
      waitsFor: [],
      review: () => (this.isClosed ? "gone" : undefined),
      async send(peer: Peer) {
        if (!engine.dialect.extensions)
          throw new TantraAcpError(
            "profile_unsupported",
            "useChat needs a tantra-acp server of this version",
          );
        found = await peer.call<FoundChat>(FIND_CHAT, params);
        return "gone";
      },
      refused: (error) => ((found = error), "gone"),
    });
    await this.until(() => !!found);
    if (found instanceof TantraAcpError) throw found;
    return found!;
  }

  /** Opens a session whole, also in a store that opens them at their recent part. */
  async show(sessionId: string): Promise<void> {
    await this.until(() => true);
    this.#undo.push(this.store.retain(sessionId));
    const session = (this.session = this.#core.conversation(sessionId));
    await this.untilCurrent();
    for (let view; (session.state as SessionState).hasEarlier && view !== session.feed.view;) {
      view = session.feed.view;
      await this.store.session(sessionId).loadEarlier();
    }
  }

  /** Waits for the session, its asks, and the subagents that have the calls that those are about. */
  async untilCurrent(): Promise<void> {
    const { session } = this;
    const phases = (): string[] => session.keepsOpen.map((id) => this.#core.conversation(id).phase);
    // The last thing that a resume tells is who writes.
    await this.until(() => session.isCaughtUp && session.writer.name !== "unknown");
    if (phases().includes("closed"))
      await new Promise<void>((done) => this.#core.afterPublishing(done));
    await this.until(() => session.isCaughtUp && !phases().includes("opening"));
  }

  /** Outwaits an outage, and throws at whatever no reconnect would cure. */
  async until(isDone: () => boolean): Promise<void> {
    for (;;) {
      const { connection, error } = this.#core.engine.connection.state;
      const phase = this.session?.phase;
      if (connection === "failed" && error?.code === "unauthorized") throw error;
      if (this.isClosed) throw new TantraAcpError("closed", "The store is closed");
      if (phase === "missing") throw new TantraAcpError("not_found", "Session not found");
      if (phase === "refused") throw new TantraAcpError("internal", "The chat could not be opened");
      if (isDone()) return;
      await this.changed;
    }
  }
}
