/** What a prompt asks of the agent. It travels as JSON. */
export interface Work {
  messages?: number;
  /** In each message. */
  chunks: number;
  /** Waits for a cue before each run of this many chunks. */
  burst?: number;
  /** Spawns this many children first, each of which finishes at once. */
  children?: number;
}

export function chunksOf(length: number): string[] {
  return Array.from({ length }, (_, index) => `word${index} `);
}
