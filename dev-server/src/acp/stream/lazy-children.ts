import type { SessionHeader } from "../../runtime/index.js";
import type { Exchange } from "../dispatcher.js";
import { Refusal } from "../errors.js";
import type { Peer } from "../peer.js";
import { updateFrame } from "../projection/framer.js";
import { childUpdate } from "../projection/project.js";
import { lastStateUpdate, mirroredState } from "../projection/state.js";
import type { Children } from "./children.js";
import type { Follower } from "./follower.js";
import { Tail, type ReplayRequest } from "./tail.js";

/** For profile clients: every child's state is mirrored, and a transcript is sent only on request. */
export class LazyChildren implements Children {
  readonly #peer: Peer;
  readonly #follower: Follower;
  readonly #open = new Map<string, { tail: Tail; live: boolean }>();
  /** A hidden child has no title. */
  readonly #mirrored = new Map<string, { title: string | undefined; frame?: string }>();

  constructor(peer: Peer, follower: Follower) {
    this.#peer = peer;
    this.#follower = follower;
  }

  get openCount(): number {
    return this.#open.size;
  }

  has(childId: string): boolean {
    return this.#open.has(childId);
  }

  async replay(): Promise<void> {}

  async snapshot(children: SessionHeader[]): Promise<string[]> {
    const frames: string[] = [];
    for (const child of children) frames.push(...(await this.#mirror(child)));
    return frames;
  }

  async advance(children: SessionHeader[]): Promise<void> {
    for (const child of children) {
      const open = this.#open.get(child.id);
      if (open?.live) await open.tail.advance(child.lastSeq);
      await this.#peer.send(await this.#mirror(child));
    }
  }

  /** Opens a child's transcript, in place of the one that is open. */
  async resume(
    child: SessionHeader,
    { after, history }: ReplayRequest,
    exchange: Exchange,
  ): Promise<void> {
    const { id, lastSeq } = child;
    const open = {
      tail: new Tail(this.#peer, id, after ?? Tail.endOf(lastSeq), history),
      live: false,
    };
    const isCurrent = (): boolean => this.#open.get(id) === open;
    this.detach(id);
    this.#open.set(id, open);
    try {
      await open.tail.replay(child, exchange.signal);
      const state = await lastStateUpdate(this.#peer.host.redactor, child);
      if (!isCurrent()) throw Refusal.notFound;
      exchange.commit();
      exchange.afterResponse(() => {
        if (!isCurrent()) return;
        this.#peer.update(id, state);
        open.live = true;
        this.#follower.wake(id);
      });
    } catch (error) {
      if (isCurrent()) this.detach(id);
      throw error;
    }
  }

  detach(childId: string): void {
    this.#open.get(childId)?.tail.close();
    this.#open.delete(childId);
  }

  close(): void {
    for (const childId of this.#open.keys()) this.detach(childId);
  }

  /** A frame if the child is visible, and its state is news. */
  async #mirror(child: SessionHeader): Promise<string[]> {
    const { redactor } = this.#peer.host;
    const known = this.#mirrored.get(child.id) ?? { title: await redactor.childTitle(child) };
    this.#mirrored.set(child.id, known);
    if (known.title === undefined || child.parentId === null) return [];
    const update = childUpdate(child.id, await mirroredState(redactor, child), known.title);
    const frame = updateFrame(child.parentId, update);
    if (frame === known.frame || this.#follower.stopped) return [];
    known.frame = frame;
    return [frame];
  }
}
