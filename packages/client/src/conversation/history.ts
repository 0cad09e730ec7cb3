import { listOf, type HistoryPage, type SessionUpdate } from "#protocol";
import type { Peer } from "../connection/peer.js";
import type { TantraAcpError } from "../errors.js";
import type { Conversation } from "./conversation.js";

interface Load {
  finished: Promise<void>;
  finish: () => void;
  /**
   * There while the request is out. The page shows its entries as they were when it was asked for,
   * so what happens to them meanwhile waits here.
   */
  revisions?: SessionUpdate[];
}

/** The entries that a session was opened without, and the loading of their pages. */
export class History {
  readonly #session: Conversation;
  #earlier: number | undefined;
  #load: Load | undefined;

  constructor(session: Conversation) {
    this.#session = session;
  }

  get hasEarlier(): boolean {
    return this.#earlier !== undefined;
  }

  get isLoading(): boolean {
    return this.#load !== undefined;
  }

  /** Of a replay's batches, only the recent part says what it left out. */
  hearBatch({ earlier }: HistoryPage): void {
    this.#earlier ??= earlier;
  }

  /** Takes an update whose entry is not loaded. Returns false for any other. */
  withholds(update: SessionUpdate): boolean {
    const entrySeq = update._meta?.["tantra-acp"]?.entrySeq;
    if (entrySeq === undefined || entrySeq > (this.#earlier ?? 0)) return false;
    this.#load?.revisions?.push(update);
    return true;
  }

  /** Calls that overlap share one page. It waits for the connection, and never rejects. */
  loadEarlier(): Promise<void> {
    if (!this.#load && this.hasEarlier) {
      let finish!: () => void;
      const finished = new Promise<void>((resolve) => (finish = resolve));
      this.#load = { finished, finish };
      this.#session.changed();
    }
    return this.#load?.finished ?? Promise.resolve();
  }

  /** Asks for the page that is wanted. The session must be live. */
  advance(peer: Peer): void {
    const session = this.#session;
    const load = this.#load;
    if (!load || load.revisions) return;
    load.revisions = [];
    const { cursor } = session.subscription!;
    const params = { sessionId: session.id, earlier: this.#earlier, cursor };
    peer
      .call<HistoryPage>("_tantra_acp/session/load_earlier", params, (page) => {
        if (this.#load === load) this.#prepend(page, load.revisions!);
      })
      .catch((error: TantraAcpError) => {
        if (this.#load !== load) return;
        load.revisions = undefined;
        if (error.code === "closed") return session.changed();
        this.#endLoad();
        session.showFailure(error);
      });
  }

  reset(): void {
    this.#earlier = undefined;
    this.#endLoad();
  }

  #prepend({ updates, earlier }: HistoryPage, revisions: SessionUpdate[]): void {
    const session = this.#session;
    session.feed.prepend(listOf(updates));
    this.#earlier = earlier;
    this.#endLoad();
    for (const update of revisions) session.receive(session.id, update);
  }

  #endLoad(): void {
    if (this.#load) this.#session.host.afterPublishing(this.#load.finish);
    this.#load = undefined;
    this.#session.changed();
  }
}
