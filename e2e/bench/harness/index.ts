export { CACHE, CHECKOUT, compiled, scratchFolder } from "./build.js";
export * from "./measure.js";
export { peerEntry, type Peer } from "./peers.js";
export { duration, figure, size, worstOf, type Benchmark, type Case, type Row } from "./rows.js";
