/** The first index of each run of `span` items from `start` up to `end`. */
export function runStarts(start: number, end: number, span: number): number[] {
  return Array.from({ length: Math.ceil((end - start) / span) }, (_, run) => start + run * span);
}
