import type { OutlineKey, OutlineQuery } from "./outline.js";

interface Row {
  seq: number;
  followUp: boolean;
}

/** The index of one journal's outline, for the memory store. */
export class MemoryOutline {
  readonly #rows: Row[] = [];
  readonly #byTopic = new Map<string, Row[]>();

  add(seq: number, { topic, followUp }: OutlineKey): void {
    const row = { seq, followUp };
    this.#rows.push(row);
    const rows = this.#byTopic.get(topic);
    if (rows) rows.push(row);
    else this.#byTopic.set(topic, [row]);
  }

  /** The seqs that a query asks for, in its order. */
  find(query: OutlineQuery): number[] {
    const { topics, newestFirst, limit } = query;
    if (!topics) return select(this.#rows, query);
    return topics
      .flatMap((topic) => select(this.#byTopic.get(topic) ?? [], query))
      .toSorted((a, b) => (newestFirst ? b - a : a - b))
      .slice(0, limit);
  }
}

function select(rows: Row[], query: OutlineQuery): number[] {
  const [start, end] = [countUpTo(rows, query.afterSeq), countUpTo(rows, query.toSeq)];
  const seqs: number[] = [];
  for (let passed = 0; passed < end - start && seqs.length < query.limit; passed++) {
    const { seq, followUp } = rows[query.newestFirst ? end - 1 - passed : start + passed]!;
    if (!(query.withoutFollowUps && followUp)) seqs.push(seq);
  }
  return seqs;
}

/** How many rows are at or before `seq`, by bisection. */
function countUpTo(rows: Row[], seq: number): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (rows[middle]!.seq <= seq) low = middle + 1;
    else high = middle;
  }
  return low;
}
