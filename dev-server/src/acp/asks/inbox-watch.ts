import { INBOX_CHANGED, MAX_INBOX_ASKS, type InboxChanged, type InboxEntry } from "#protocol";
import { notificationFrame } from "#rpc";
import { compareAskPlaces, UnavailableError } from "../../runtime/index.js";
import type { FoundAsk, IndexedAsk, Listing, SessionHeader } from "../../runtime/index.js";
import { fingerprint } from "../../support/ids.js";
import { KeyedQueue } from "../../support/keyed-queue.js";
import { retryDelay, sleep } from "../../support/timing.js";
import { AccessDeniedError, matchesAny, type Filter, type RequestMeta } from "../hooks.js";
import type { Peer } from "../peer.js";
import { mayAnswer, showAsk, withExtras } from "./shown-asks.js";

const FRAME_CHARACTERS = 256 * 1024;

/** An ask that this user may answer. */
interface Counted {
  place: IndexedAsk;
  /** The client has its entry, and nothing suggests that the entry has changed. */
  isSent: boolean;
}

/** The counted asks of one tree, and the facts of its root that they were judged by. */
interface Tree {
  facts: string | undefined;
  asks: Map<string, Counted>;
}

/**
 * Keeps one connection's inbox equal to the oldest asks that its user may answer. It holds only
 * where each ask is. A commit has it look at one tree again, and a recheck at all of them.
 */
export class InboxWatch {
  readonly #peer: Peer;
  readonly #passes = new KeyedQueue();
  readonly #trees = new Map<string, Tree>();
  /** The roots that have changed since they were read, each with its header unless it was deleted. */
  readonly #changed = new Map<string, SessionHeader | undefined>();
  /** The fingerprint of each entry that the client has. */
  readonly #sent = new Map<string, string>();
  #lastSummary: string | undefined;
  #wanted: { limit: number; meta: RequestMeta } | undefined;
  #filters: Filter[] | undefined;
  #unwatch: (() => void) | undefined;
  /** The last ask that was counted, if there may be more after it. */
  #cappedAt: IndexedAsk | undefined;
  #startsOver = true;
  #isScheduled = false;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  /** Resolves once the inbox has been sent. Its changes follow from then on. */
  async watch(limit: number, meta: RequestMeta): Promise<void> {
    if (!this.#peer.connected) return;
    this.#wanted = { limit, meta };
    this.#unwatch ??= this.#peer.host.runtime.watchListings((...change) => this.#note(...change));
    await this.#passes.run("", () => {
      this.#startsOver = true;
      this.#lastSummary = undefined;
      return this.#pass();
    });
  }

  /** Rights can change with no commit, so the hooks are asked about every ask again. */
  recheck(): void {
    this.#startsOver = true;
    this.#schedule();
  }

  close(): void {
    this.#unwatch?.();
    this.#unwatch = this.#wanted = undefined;
    void this.#passes.run("", async () => {
      for (const kept of [this.#trees, this.#changed, this.#sent]) kept.clear();
    });
  }

  /** Most changes are other users'. The last filters sort those out with no call of a hook. */
  #note(rootId: string, listing: Listing | undefined): void {
    const root = listing?.root;
    const mayHaveAsks =
      root &&
      listing.activity?.asking &&
      this.#peer.owns(root) &&
      matchesAny(root, this.#filters ?? [{}]);
    if (!mayHaveAsks && !this.#trees.has(rootId)) return;
    this.#changed.set(rootId, root);
    this.#schedule();
  }

  #schedule(failures = 0): void {
    if (this.#isScheduled || !this.#wanted) return;
    this.#isScheduled = true;
    const passing = this.#passes.run("", () => {
      this.#isScheduled = false;
      return this.#pass();
    });
    passing.catch(async (error: unknown) => {
      if (!(error instanceof UnavailableError)) return this.#peer.fail(error);
      await sleep(retryDelay(failures));
      this.#schedule(failures + 1);
    });
  }

  async #pass(): Promise<void> {
    if (!this.#wanted) return;
    const { limit, meta } = this.#wanted;
    try {
      await this.#count(meta);
      await this.#send(limit, meta);
    } catch (error) {
      this.#startsOver = true;
      throw error;
    }
  }

  async #count(meta: RequestMeta): Promise<void> {
    const filters = await this.#peer.filters(meta).catch((error: unknown) => {
      if (error instanceof AccessDeniedError) return [];
      throw error;
    });
    const startsOver = this.#startsOver || fingerprint(filters) !== fingerprint(this.#filters);
    const changed = [...this.#changed];
    this.#changed.clear();
    this.#filters = filters;
    this.#startsOver = false;
    if (startsOver) {
      this.#trees.clear();
      this.#cappedAt = undefined;
    } else for (const [rootId, root] of changed) await this.#countTree(rootId, root, meta);
    if (startsOver || this.#cappedAt) await this.#countOn(meta);

    const counted = this.#oldestFirst();
    for (const { place } of counted.slice(MAX_INBOX_ASKS)) this.#uncount(place);
    if (counted.length > MAX_INBOX_ASKS) this.#cappedAt = counted[MAX_INBOX_ASKS - 1]!.place;
    for (const [rootId, { asks }] of this.#trees) if (asks.size === 0) this.#trees.delete(rootId);
  }

  /** Goes on after the last ask that was counted, until there are more than an inbox counts. */
  async #countOn(meta: RequestMeta): Promise<void> {
    const { runtime, options } = this.#peer.host;
    const query = { agent: options.agent, filters: this.#filters, after: this.#cappedAt };
    let count = this.#oldestFirst().length;
    this.#cappedAt = undefined;
    for await (const places of runtime.storedAsks.places(query)) {
      count += await this.#judge(places, meta);
      if (count > MAX_INBOX_ASKS || !this.#wanted) return;
    }
  }

  async #countTree(
    rootId: string,
    root: SessionHeader | undefined,
    meta: RequestMeta,
  ): Promise<void> {
    const old = this.#trees.get(rootId);
    this.#trees.delete(rootId);
    if (!root || !matchesAny(root, this.#filters!)) return;
    const tree = this.#treeOf(rootId);
    tree.facts = factsOf(root);
    const cappedAt = this.#cappedAt;
    for await (const places of this.#peer.host.runtime.storedAsks.places({ rootId })) {
      const unjudged: IndexedAsk[] = [];
      for (const place of places) {
        const known = old?.facts === tree.facts && old.asks.get(place.askId);
        if (known) tree.asks.set(place.askId, known);
        else if (!cappedAt || compareAskPlaces(place, cappedAt) <= 0) unjudged.push(place);
      }
      await this.#judge(unjudged, meta);
    }
  }

  /** Counts those of the asks that this user may answer, and returns how many they are. */
  async #judge(places: IndexedAsk[], meta: RequestMeta): Promise<number> {
    // The trees are tracked before the asks are read, so that `#note` hears of one that ends
    // meanwhile.
    for (const { rootId } of places) this.#treeOf(rootId);
    let count = 0;
    for (const found of await this.#peer.host.runtime.storedAsks.find(places)) {
      const { place, root, actor } = found;
      if (!(await mayAnswer(this.#peer, found, meta))) continue;
      if (this.#peer.host.redactor.redacts && !(await showAsk(this.#peer, actor, place))) continue;
      const tree = this.#treeOf(root.id);
      tree.facts ??= factsOf(root);
      tree.asks.set(place.askId, { place, isSent: false });
      count++;
    }
    return count;
  }

  async #send(limit: number, meta: RequestMeta): Promise<void> {
    const askIds: string[] = [];
    let entries: InboxEntry[] = [];
    let characters = 0;
    for (const counted of this.#oldestFirst()) {
      const { askId } = counted.place;
      if (askIds.length === limit) break;
      if (!counted.isSent || !this.#sent.has(askId)) {
        const entry = await this.#entryOf(counted.place, meta);
        if (!entry) {
          this.#uncount(counted.place);
          continue;
        }
        counted.isSent = true;
        if (this.#sent.get(askId) !== printOf(entry)) {
          entries.push(entry);
          characters += JSON.stringify(entry).length;
        }
      }
      askIds.push(askId);
      if (characters < FRAME_CHARACTERS) continue;
      // The later asks that the client has must stay on its screen meanwhile.
      const later = this.#oldestFirst().filter(({ place }) => this.#sent.has(place.askId));
      await this.#push(
        [...new Set([...askIds, ...later.map(({ place }) => place.askId)])],
        entries,
      );
      [entries, characters] = [[], 0];
    }
    await this.#push(askIds, entries);
  }

  /** Sends nothing if nothing has changed, or the frame would tell of an ask that this user may not see. */
  async #push(askIds: string[], entries: InboxEntry[]): Promise<void> {
    const count = this.#oldestFirst().length;
    const summary = { askIds, count, capped: this.#cappedAt !== undefined };
    const print = fingerprint(summary);
    if (!this.#wanted || (entries.length === 0 && print === this.#lastSummary)) return;
    this.#lastSummary = print;
    const shown = new Set(askIds);
    for (const askId of this.#sent.keys()) if (!shown.has(askId)) this.#sent.delete(askId);
    for (const entry of entries) this.#sent.set(entry.askId, printOf(entry));
    const changed: InboxChanged = { ...summary, entries };
    await this.#peer.send([notificationFrame(INBOX_CHANGED, changed)]);
  }

  /** `policy` is asked again, because the ask may have been counted a while ago. */
  async #entryOf(place: IndexedAsk, meta: RequestMeta): Promise<InboxEntry | undefined> {
    const peer = this.#peer;
    const [found] = await peer.host.runtime.storedAsks.find([place]);
    if (!found || !(await mayAnswer(peer, found, meta))) return undefined;
    const { ask, root, actor } = found;
    const shown = await showAsk(peer, actor, place, true);
    if (!shown) return undefined;
    const opens = await peer.allows({ operation: "resume", root, actor: root, meta });
    return {
      askId: ask.askId,
      message: withExtras(shown.message, { canAnswer: true }),
      requestedBy: await this.#requesterAsSeen(found),
      raisedAt: ask.raisedAt,
      chat: opens ? { sessionId: root.id, title: root.title ?? undefined } : undefined,
    };
  }

  async #requesterAsSeen({ ask, actor }: FoundAsk): Promise<string | undefined> {
    const { redactor } = this.#peer.host;
    if (!redactor.redacts) return ask.requestedBy;
    const started = (await redactor.seeAt(actor.id, actor.turn!.seq))?.event;
    return started?.type === "turn_started" ? started.input.submittedBy : undefined;
  }

  #treeOf(rootId: string): Tree {
    if (!this.#trees.has(rootId)) this.#trees.set(rootId, { facts: undefined, asks: new Map() });
    return this.#trees.get(rootId)!;
  }

  #uncount({ rootId, askId }: IndexedAsk): void {
    this.#trees.get(rootId)?.asks.delete(askId);
  }

  #oldestFirst(): Counted[] {
    return [...this.#trees.values()]
      .flatMap(({ asks }) => [...asks.values()])
      .toSorted((a, b) => compareAskPlaces(a.place, b.place));
  }
}

/** Leaves out the time left, which changes at each look. A client counts that down by itself. */
function printOf(entry: InboxEntry): string {
  const message = withExtras(entry.message, { expiresInMs: undefined });
  return fingerprint(JSON.stringify({ ...entry, message }));
}

/** What an entry shows of its root, and what `policy` is likely to go by. */
function factsOf({ title, metadata }: SessionHeader): string {
  return fingerprint([title, metadata]);
}
