/** The place of an update: the journal event it came from, and its index among that event's updates. */
export interface Cursor {
  seq: number;
  index: number;
}

const CURSOR = /^(0|[1-9]\d*)\.(0|[1-9]\d*)$/;

export function parseCursor(text: string): Cursor | undefined {
  const match = CURSOR.exec(text);
  return match ? { seq: Number(match[1]), index: Number(match[2]) } : undefined;
}

export function isAfter(cursor: Cursor, other: Cursor): boolean {
  return cursor.seq === other.seq ? cursor.index > other.index : cursor.seq > other.seq;
}
