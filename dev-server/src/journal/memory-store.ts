import type { LoggedEvent } from "./events.js";
import { isDue, type SessionHeader } from "./header.js";
import { MemoryQueue } from "./local-queue.js";
import { LocalStore, type Tables } from "./local-store.js";
import { MemoryFiles } from "./memory-files.js";
import { MemoryAsks, MemoryListings, MemoryOutline } from "./memory-indexes.js";
import type { OutlineQuery } from "./outline.js";
import { matchesAny, MissingSourceError, outlineKeysOf } from "./store.js";
import type {
  CommandRecord,
  Commit,
  JournalCopy,
  RootQuery,
  SessionRef,
  TreeRecord,
} from "./store.js";

/** Keeps sessions until the process or the page ends. Several Runtimes can share one. */
export class MemoryStore extends LocalStore {
  constructor() {
    super(new MemoryTables());
  }
}

// Values are held as JSON, so that they behave as they do in a database.
interface StoredSession {
  rootId: string;
  revision: number;
  header: string;
  events: string[];
  outline: MemoryOutline;
}

interface StoredTree {
  record: string;
  sessions: Map<string, StoredSession>;
  fingerprints: Map<string, string>;
}

class MemoryTables implements Tables {
  readonly files = new MemoryFiles();
  readonly listings: MemoryListings = new MemoryListings(this);
  readonly asks: MemoryAsks = new MemoryAsks(this);
  readonly queue = new MemoryQueue();
  readonly #trees = new Map<string, StoredTree>();
  readonly #sessions = new Map<string, StoredSession>();
  readonly #busy = new Map<string, SessionRef>();

  tree(rootId: string): TreeRecord | undefined {
    const tree = this.#trees.get(rootId);
    return tree && JSON.parse(tree.record);
  }

  header(sessionId: string): SessionHeader | undefined {
    const session = this.#sessions.get(sessionId);
    return session && JSON.parse(session.header);
  }

  headers(rootId: string, afterRevision: number): SessionHeader[] {
    return [...(this.#trees.get(rootId)?.sessions.values() ?? [])]
      .filter(({ revision }) => revision > afterRevision)
      .map(({ header }) => JSON.parse(header));
  }

  events(sessionId: string, afterSeq: number, limit: number, maxBytes?: number): LoggedEvent[] {
    const events = this.#sessions.get(sessionId)?.events ?? [];
    return pageOf(sessionId, events.slice(afterSeq, afterSeq + limit), maxBytes);
  }

  outline(sessionId: string, query: OutlineQuery): LoggedEvent[] {
    const session = this.#sessions.get(sessionId);
    const events = session?.outline.find(query).map((seq) => session.events[seq - 1]!);
    return pageOf(sessionId, events ?? [], query.maxBytes);
  }

  command(rootId: string, commandId: string): CommandRecord | undefined {
    const fingerprint = this.#trees.get(rootId)?.fingerprints.get(commandId);
    return fingerprint === undefined ? undefined : { commandId, fingerprint };
  }

  roots({ agent, metadata = {}, filters, beforeId, limit }: RootQuery): SessionHeader[] {
    const ids = [...this.#trees.keys()];
    const found: SessionHeader[] = [];
    const end = beforeId === undefined ? ids.length : Math.max(0, ids.indexOf(beforeId));
    for (const id of ids.slice(0, end).toReversed()) {
      if (found.length === limit) break;
      const root = this.header(id);
      if (!root || (agent !== undefined && root.agent !== agent)) continue;
      if (matchesAny(root, [metadata]) && matchesAny(root, filters)) found.push(root);
    }
    return found;
  }

  busySessions(): SessionRef[] {
    return [...this.#busy.values()];
  }

  write(commit: Commit): void {
    const { tree: record, headers, events, commands, copies = [] } = commit;
    if (copies.some(({ from }) => !this.#sessions.has(from))) throw new MissingSourceError();
    const copiesByTarget = new Map(copies.map((copy) => [copy.to, copy]));
    // Serialising can throw, so it comes before any change.
    const headerRows = headers.map((header) => [header, JSON.stringify(header)] as const);
    const eventRows = events.map((event) => JSON.stringify(event));
    const outlineKeys = outlineKeysOf(commit);
    this.files.hold(commit.files ?? []);

    const { rootId } = record;
    const tree = this.#trees.get(rootId) ?? emptyTree();
    this.#trees.set(rootId, tree);
    tree.record = JSON.stringify(record);
    this.listings.write(commit);
    this.asks.write(commit);
    this.queue.add(commit.reports ?? []);
    if (record.deleted) return this.#empty(tree);

    for (const [fields, header] of headerRows) {
      const { id, revision } = fields;
      const journal = this.#sessions.get(id) ?? { events: [], outline: new MemoryOutline() };
      const session = { ...journal, rootId, revision, header };
      this.#sessions.set(id, session);
      tree.sessions.set(id, session);
      if (!isDue(fields)) this.#busy.delete(id);
      else this.#busy.set(id, { rootId, sessionId: id });
    }
    events.forEach(({ sessionId, seq }, index) => {
      const [session, key] = [this.#sessions.get(sessionId), outlineKeys[index]];
      session?.events.push(eventRows[index]!);
      if (key) session?.outline.add(seq, key);
      if (seq === 1 && copiesByTarget.has(sessionId)) this.#copy(copiesByTarget.get(sessionId)!);
    });
    for (const { commandId, fingerprint } of commands)
      tree.fingerprints.set(commandId, fingerprint);
  }

  #copy({ from, to, toSeq, renames }: JournalCopy): void {
    const [source, target] = [this.#sessions.get(from)!, this.#sessions.get(to)!];
    for (const event of source.events.slice(1, toSeq)) target.events.push(event);
    target.outline.copy(source.outline, 1, toSeq);
    for (const rename of renames) {
      for (const seq of rename.seqs)
        target.events[seq - 1] = target.events[seq - 1]!.replaceAll(rename.from, rename.to);
    }
  }

  #empty(tree: StoredTree): void {
    for (const id of tree.sessions.keys()) {
      this.files.release(id);
      this.#sessions.delete(id);
      this.#busy.delete(id);
    }
    tree.sessions.clear();
    tree.fingerprints.clear();
  }

  close(): void {
    this.files.clear();
    this.#trees.clear();
    this.#sessions.clear();
    this.#busy.clear();
  }
}

/** A fork shares its source's strings, so the session id in them is not to be trusted. */
function pageOf(sessionId: string, events: string[], maxBytes = Infinity): LoggedEvent[] {
  const page: LoggedEvent[] = [];
  let bytes = 0;
  for (const event of events) {
    bytes += event.length;
    if (bytes > maxBytes && page.length > 0) break;
    page.push(Object.assign(JSON.parse(event), { sessionId }));
  }
  return page;
}

function emptyTree(): StoredTree {
  return { record: "", sessions: new Map(), fingerprints: new Map() };
}
