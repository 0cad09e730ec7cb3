/** Each send has a deadline, which a slow reader can only meet if sends are small. */
const BURST_CHARACTERS = 64 * 1024;

/** Groups frames into sends. */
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
