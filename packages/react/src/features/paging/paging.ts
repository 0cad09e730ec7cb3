import type { TantraAcpError } from "tantra-acp/client";
import { Feed, prepend, type Conversation, type SessionPart } from "#engine";
import { listOf, type HistoryPage, type SessionUpdate } from "#protocol";
import type { Core, Plugin } from "../../store/feature.js";
import type { PagingSessionState } from "./api.js";

/** With `history: "recent"`, sessions open at their last entries, and load the rest in pages. */
export default function paging({ options }: Core): Plugin {
  return {
    Part: Pages,
    history: options.history,
    actions: { loadEarlier: (session) => session.part(Pages).loadEarlier() },
  };
}

interface Load {
  finished: Promise<void>;
  finish: () => void;
  /**
   * There while the request is out. The page shows its entries as they were when it was asked for,
   * so what happens to them meanwhile waits here.
   */
  revisions?: SessionUpdate[];
}

/** The entries that one session was opened without. */
class Pages implements SessionPart {
  readonly #session: Conversation;
  /** The entries that began at or before this seq are not loaded. */
  #earlier: number | undefined;
  /** The turn in which the loaded entries begin. Earlier pages take it below 0. */
  #firstTurn = 0;
  #load: Load | undefined;

  constructor(session: Conversation) {
    this.#session = session;
  }

  get state(): PagingSessionState {
    return { hasEarlier: this.#earlier !== undefined, loadingEarlier: this.#load !== undefined };
  }

  /** Withholds an update whose entry is not loaded. */
  hear(update: SessionUpdate): boolean {
    // Of a replay's batches, only the recent part says what it left out.
    if (update.sessionUpdate === "_tantra_acp_replay") this.#earlier ??= update.earlier;
    const entrySeq = update._meta?.["tantra-acp"]?.entrySeq;
    if (entrySeq === undefined || entrySeq > (this.#earlier ?? 0)) return false;
    this.#load?.revisions?.push(update);
    this.#session.feed.plan.hear(update);
    return true;
  }

  /** Calls that overlap share one page. It waits for the connection, and never rejects. */
  loadEarlier(): Promise<void> {
    if (!this.#load && this.#earlier !== undefined) {
      let finish!: () => void;
      const finished = new Promise<void>((resolve) => (finish = resolve));
      this.#load = { finished, finish };
      this.#session.changed();
    }
    return this.#load?.finished ?? Promise.resolve();
  }

  /** Asks for the page that is wanted. */
  advance(): void {
    const session = this.#session;
    const load = this.#load;
    if (!load || load.revisions || !session.isLive) return;
    load.revisions = [];
    const { cursor } = session.subscription!;
    const params = { sessionId: session.id, earlier: this.#earlier, cursor };
    session.host.engine
      .openPeer!.call<HistoryPage>("_tantra_acp/session/load_earlier", params, (page) => {
        if (this.#load !== load) return;
        this.#prepend(listOf(page.updates));
        this.#earlier = page.earlier;
        this.#endLoad();
        for (const update of load.revisions!) session.receive(session.id, update);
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
    this.#firstTurn = 0;
    this.#endLoad();
  }

  /** Takes only the entries of a page, and what belongs to them: all else that it says is out of date. */
  #prepend(updates: SessionUpdate[]): void {
    const { id: sessionId, feed } = this.#session;
    const page = new Feed(sessionId);
    for (const update of updates) page.fold(update);
    this.#firstTurn -= page.turn;
    for (const [key, origin] of page.origins)
      feed.origins.set(key, { ...origin, turn: this.#firstTurn + origin.turn });
    // What came before the first loaded entry now follows the page's last one.
    const placed = <Item extends { afterKey: string | null }>(item: Item): Item =>
      item.afterKey === null ? { ...item, afterKey: page.lastKey } : item;
    feed.compactions = [...page.compactions, ...feed.compactions.map(placed)];
    feed.asides = [...page.asides, ...feed.asides.map(placed)];
    if (page.view) feed.transcript = prepend(feed.transcript, sessionId, page.view);
  }

  #endLoad(): void {
    if (this.#load) this.#session.host.afterPublishing(this.#load.finish);
    this.#load = undefined;
    this.#session.changed();
  }
}
