import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../../harness/index.js";

/** What a prompt asks of the paced model. It travels as JSON. */
export interface PacedWork {
  /** Tells the replies apart. */
  reply: number;
  chunks: number;
  chunkMs: number;
}

export const CHUNK_BYTES = 4;

/** Real prose, because made-up text would compress too well. */
const PROSE = readFileSync(join(CHECKOUT, "docs/internals/architecture.md"), "utf8")
  .replaceAll(/[^\n -~]/g, "")
  .replaceAll(/([ -])\1+/g, "$1");

export function replyOf({ reply, chunks }: PacedWork): string[] {
  return Array.from({ length: chunks }, (_, index) => {
    const start = ((reply * chunks + index) * CHUNK_BYTES) % (PROSE.length - CHUNK_BYTES);
    return PROSE.slice(start, start + CHUNK_BYTES);
  });
}

/** Milliseconds on a clock that all the processes of a machine share. */
export function clock(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}
