/**
 * A row for each chunk would take thirty times the chunk's text. So the two SQL stores replace the
 * rows of consecutive chunks with one compressed row, a pack, which lies at the seq of its first
 * chunk. Reading a pack gives back the very events that went into it.
 */
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { EventOf, LoggedEvent } from "../events.js";
import { isPart } from "../outline.js";
import { StoreDamagedError, type Commit } from "../store.js";

/** The most chunks in a pack. A long message is packed each time that it has grown by this many. */
export const PACK_SIZE = 256;
/** The row of a larger chunk is mostly text, and stays as it is. */
export const MAX_CHUNK_BYTES = 1024;
/** How a pack begins, in the place of an event's JSON. */
export const PACK_PREFIX = '{"pack":';

type Delta = EventOf<"text_delta" | "reasoning_delta">;
type Chunk = LoggedEvent & { event: Delta };
/** The chunks as one delta, and for each its length and the milliseconds from the one before. */
type Contents = [whole: Delta, lengths: number[], gaps: number[]];

/** For each session whose chunks a commit should pack, the seq before which they lie. */
export function packingPoints({ events, chunks }: Commit): Map<string, number> {
  const points = new Map<string, number>();
  for (const { sessionId, seq, event } of chunks ? events : []) {
    const isDue = isPart(event) || seq % PACK_SIZE === 0;
    if (isDue && !points.has(sessionId)) points.set(sessionId, seq);
  }
  return points;
}

/** The commit, with packs in place of its own chunks and of `earlier` ones, whose rows the store has removed. */
export function withPacks(commit: Commit, earlier: LoggedEvent[]): Commit {
  const chunks = new Set([...earlier, ...(commit.chunks ?? [])]);
  const runs: { shared: string | undefined; events: LoggedEvent[] }[] = [];
  for (const logged of [...earlier, ...commit.events]) {
    const shared = chunks.has(logged) ? sharedPartOf(logged as Chunk) : undefined;
    const run = runs.at(-1);
    const follows = run && run.events.at(-1)!.seq + 1 === logged.seq;
    if (shared && follows && run.shared === shared && run.events.length < PACK_SIZE)
      run.events.push(logged);
    else runs.push({ shared, events: [logged] });
  }
  const events = runs.map(({ events: run }) => {
    if (run.length === 1) return run[0]!;
    const pack = packOf(run as Chunk[]);
    chunks.add(pack);
    return pack;
  });
  return { ...commit, events, chunks };
}

/** The events in a range, from the rows that hold them. What packs expand to is held to `maxBytes`. */
export function unpacked(
  rows: LoggedEvent[],
  afterSeq: number,
  toSeq: number,
  maxBytes: number,
): LoggedEvent[] {
  const page: LoggedEvent[] = [];
  let bytes = 0;
  for (const row of rows) {
    for (const logged of chunksIn(row) ?? [row]) {
      if (logged.seq <= afterSeq) continue;
      if (logged !== row) bytes += (logged as Chunk).event.text.length;
      if (logged.seq > toSeq || (bytes > maxBytes && page.length > 0)) return page;
      page.push(logged);
    }
  }
  return page;
}

/** What is left of a row when a journal is cut after `toSeq`. Undefined if that is all of it. */
export function cutPack(row: LoggedEvent, toSeq: number): LoggedEvent | undefined {
  const chunks = chunksIn(row);
  if (!chunks || chunks.at(-1)!.seq <= toSeq) return undefined;
  return packOf(chunks.filter(({ seq }) => seq <= toSeq));
}

/** All that chunks must share to be in one pack. Undefined for a chunk that no pack could give back. */
function sharedPartOf({ sessionId, version, at, event }: Chunk): string | undefined {
  if (event.text.length > MAX_CHUNK_BYTES || !at || new Date(at).toJSON() !== at) return undefined;
  const shared = JSON.stringify([sessionId, version, { ...event, text: "" }]);
  return shared.length > MAX_CHUNK_BYTES ? undefined : shared;
}

function packOf(chunks: Chunk[]): LoggedEvent {
  const first = chunks[0]!;
  const times = chunks.map(({ at }) => Date.parse(at!));
  const contents: Contents = [
    { ...first.event, text: chunks.map(({ event }) => event.text).join("") },
    chunks.map(({ event }) => event.text.length),
    times.map((time, index) => time - (times[index - 1] ?? time)),
  ];
  const pack = deflateRawSync(JSON.stringify(contents)).toString("base64");
  return { ...first, event: { pack } as unknown as Delta };
}

/** Undefined if the row is no pack. */
function chunksIn(row: LoggedEvent): Chunk[] | undefined {
  const { type, pack } = row.event as { type?: string; pack?: string };
  if (type !== undefined || pack === undefined) return undefined;
  const [whole, lengths, gaps] = contentsOf(pack);
  let at = row.at!;
  let time = Date.parse(at);
  let end = 0;
  return lengths.map((length, index) => {
    const text = whole.text.slice(end, (end += length));
    if (gaps[index]) at = new Date((time += gaps[index])).toISOString();
    return { ...row, seq: row.seq + index, at, event: { ...whole, text } };
  });
}

function contentsOf(pack: string): Contents {
  try {
    return JSON.parse(inflateRawSync(Buffer.from(pack, "base64")).toString());
  } catch {
    // The parser's own message would quote the session's text.
    throw new StoreDamagedError("The store is damaged: a message's chunks cannot be read");
  }
}
