import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CACHE } from "../../harness/index.js";

/** What a prompt asks of the agent. It travels as JSON. */
export interface Work {
  messages?: number;
  /** In each message. */
  chunks: number;
  /** Leaves the turn open after its last chunk. */
  hang?: boolean;
  /** Waits for a cue before each run of this many chunks. */
  burst?: number;
}

export function chunksOf(length: number): string[] {
  return Array.from({ length }, (_, index) => `word${index} `);
}

let scratch: string | undefined;

/** A new folder that lasts as long as this process. The system's own may be in memory, with no fsync. */
export function scratchFolder(): string {
  if (scratch === undefined) {
    const parent = (scratch = mkdtempSync(join(CACHE, "scratch-")));
    process.on("exit", () => rmSync(parent, { recursive: true }));
  }
  return mkdtempSync(join(scratch, "store-"));
}
