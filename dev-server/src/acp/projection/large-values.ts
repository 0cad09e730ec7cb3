import { PAGE_BYTES, type LoggedEvent } from "../../runtime/index.js";
import { Interner } from "../../support/interner.js";
import { sleep } from "../../support/timing.js";

/** Each send has a deadline, which a slow reader can only meet if sends are small. */
const BURST_CHARACTERS = 64 * 1024;

/** Groups frames into bursts. A burst is what one send carries. */
export function* burstsOf(frames: Iterable<string>): Generator<string[]> {
  let burst: string[] = [];
  let characters = 0;
  for (const frame of frames) {
    burst.push(frame);
    characters += frame.length;
    if (characters < BURST_CHARACTERS) continue;
    yield burst;
    [burst, characters] = [[], 0];
  }
  yield burst;
}

// A reader that stalls keeps hold of what it is being sent. Each reads and projects at its own
// time, so without these every one of them would hold its own copy of a large result.

const events = new Interner<LoggedEvent>(
  (a, b) =>
    a.sessionId === b.sessionId && a.seq === b.seq && JSON.stringify(a) === JSON.stringify(b),
);
const bursts = new Interner<string[]>(areSameFrames);

/** A page of events, in which a large one always stands alone. */
export function sharedEvents(page: LoggedEvent[]): LoggedEvent[] {
  const large = page.length === 1 && JSON.stringify(page).length > PAGE_BYTES;
  return large ? [events.intern(page[0]!)] : page;
}

/** Transports encode an array once, however many sockets it goes to. */
export function sharedBurst(frames: string[]): string[] {
  return frames.some(isLarge) ? bursts.intern(frames) : frames;
}

export function isLarge(frame: string): boolean {
  return frame.length > PAGE_BYTES;
}

/** About how fast large frames are read, projected and encoded. */
const CHARACTERS_PER_MS = 64 * 1024;

/** Waits about as long as the large ones among these frames took to make. */
export function restAfter(frames: string[]): Promise<void> | void {
  const characters = frames.filter(isLarge).reduce((sum, { length }) => sum + length, 0);
  if (characters > 0) return sleep(characters / CHARACTERS_PER_MS);
}

export function areSameFrames(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((frame, index) => frame === b[index]);
}
