import { MIN_PIECE_BYTES } from "#protocol";
import { Chain, hasCode, type Params, type Peer } from "#engine";

const LARGEST_PIECE_BYTES = 256 * 1024;
/** Whatever is sent after a piece waits for it, so its bytes should take between this and twice this. */
const PIECE_MS = 400;
const OUTAGE_PAUSE_MS = 1000;

/** Resolves once the connection is open, and keeps it wanted until then. */
export type WhenOpen = () => Promise<Peer>;

/**
 * Carries the pieces of files in one direction. Only one is on the wire at a time, sized to the
 * network, so that a Stop or a stream never queues behind a file. Files take turns.
 */
export class Channel {
  readonly #whenOpen: WhenOpen;
  readonly #turns = new Chain();
  #pieceBytes = 2 * MIN_PIECE_BYTES;
  /** The quickest round trip so far. Distance delays a piece of any size, and holds nothing up. */
  #latencyMs = Infinity;

  constructor(whenOpen: WhenOpen) {
    this.#whenOpen = whenOpen;
  }

  /** Repeats the request through drops and outages. `params` is told how large a piece may be. */
  async call<Result>(
    verb: "begin" | "upload" | "discard" | "download",
    params: (pieceBytes: number) => Params | Promise<Params>,
  ): Promise<Result> {
    for (;;) {
      try {
        return await this.#turns.run(async () => {
          const peer = await this.#whenOpen();
          return this.#timed<Result>(peer, verb, await params(this.#pieceBytes));
        });
      } catch (error) {
        if (hasCode(error, "unavailable"))
          await new Promise((resolve) => setTimeout(resolve, OUTAGE_PAUSE_MS));
        // The network may be another one now, or may have dropped because it is slow.
        else if (hasCode(error, "closed")) this.#pieceBytes = MIN_PIECE_BYTES;
        else throw error;
      }
    }
  }

  async #timed<Result>(peer: Peer, verb: string, params: Params): Promise<Result> {
    const start = Date.now();
    const result = await peer.call<Result>(`_tantra_acp/file/${verb}`, params);
    const roundTripMs = Date.now() - start;
    this.#latencyMs = Math.min(this.#latencyMs, roundTripMs);
    const ms = roundTripMs - this.#latencyMs;
    // Only a full piece shows that the network can take more.
    const { data = "" } = { ...params, ...result } as { data?: string };
    if (ms > 2 * PIECE_MS) this.#pieceBytes = Math.max(this.#pieceBytes / 2, MIN_PIECE_BYTES);
    else if (ms < PIECE_MS && data.length > this.#pieceBytes)
      this.#pieceBytes = Math.min(this.#pieceBytes * 2, LARGEST_PIECE_BYTES);
    return result;
  }
}
