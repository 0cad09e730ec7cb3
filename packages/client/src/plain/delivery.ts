import type { Peer, PeerHandlers } from "../connection/peer.js";
import { notConnected } from "../errors.js";
import type { Addressed } from "./session-log.js";

/** A step returns a promise only if one of the app's handlers does. */
type Step = () => Promise<void> | void;

/** Hands updates to the engine in order and between frames, for as long as one socket lasts. */
export class Delivery {
  readonly #peer: Peer;
  readonly #handlers: PeerHandlers;

  constructor(peer: Peer, handlers: PeerHandlers) {
    this.#peer = peer;
    this.#handlers = handlers;
  }

  /** Call this only while handling a frame, or inside a step of `later` or `run`. */
  now(updates: Addressed[]): Promise<void> | void {
    return inOrder(
      updates.map(([sessionId, update]) => () => {
        return this.#peer.closed ? undefined : this.#handlers.update(sessionId, update);
      }),
    );
  }

  /** Runs a step between two frames, unless the socket has ended by then. It must not throw. */
  later(step: Step): void {
    this.#peer.inTurn(() => (this.#peer.closed ? undefined : step()));
  }

  /** As `later`, for a caller that has to know the outcome. */
  run(step: Step): Promise<void> {
    return new Promise((resolve, reject) =>
      this.#peer.inTurn(() => {
        try {
          if (this.#peer.closed) throw notConnected();
          return inOrder([step, resolve])?.catch(reject);
        } catch (error) {
          return reject(error);
        }
      }),
    );
  }
}

/** Stays synchronous for as long as the steps do. */
export function inOrder(steps: Step[], from = 0): Promise<void> | undefined {
  for (let index = from; index < steps.length; index++) {
    const pending = steps[index]!();
    if (pending) return pending.then(() => inOrder(steps, index + 1));
  }
  return undefined;
}
