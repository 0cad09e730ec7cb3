import type { OutlineKey, OutlineQuery } from "./outline.js";

interface Indexed extends OutlineKey {
  seq: number;
}

/** The index of one journal's outline, for the memory store. */
export class MemoryOutline {
  readonly #all: Indexed[] = [];
  readonly #byTopic = new Map<string, Indexed[]>();

  add(seq: number, { topic, followUp }: OutlineKey): void {
    const indexed = { seq, topic, followUp };
    this.#all.push(indexed);
    const sameTopic = this.#byTopic.get(topic);
    if (sameTopic) sameTopic.push(indexed);
    else this.#byTopic.set(topic, [indexed]);
  }

  copy(source: MemoryOutline, afterSeq: number, toSeq: number): void {
    for (const indexed of source.#all) {
      if (indexed.seq > afterSeq && indexed.seq <= toSeq) this.add(indexed.seq, indexed);
    }
  }

  /** The seqs that a query asks for, in its order. */
  find(query: OutlineQuery): number[] {
    const { topics, newestFirst, limit } = query;
    if (!topics) return select(this.#all, query);
    return topics
      .flatMap((topic) => select(this.#byTopic.get(topic) ?? [], query))
      .toSorted((a, b) => (newestFirst ? b - a : a - b))
      .slice(0, limit);
  }
}

function select(events: Indexed[], query: OutlineQuery): number[] {
  const [start, end] = [countUpTo(events, query.afterSeq), countUpTo(events, query.toSeq)];
  const seqs: number[] = [];
  for (let passed = 0; passed < end - start && seqs.length < query.limit; passed++) {
    const { seq, followUp } = events[query.newestFirst ? end - 1 - passed : start + passed]!;
    if (!(query.withoutFollowUps && followUp)) seqs.push(seq);
  }
  return seqs;
}

/** How many events are at or before `seq`, by bisection. */
function countUpTo(events: Indexed[], seq: number): number {
  let [low, high] = [0, events.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (events[middle]!.seq <= seq) low = middle + 1;
    else high = middle;
  }
  return low;
}
