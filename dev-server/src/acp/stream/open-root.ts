import type { NoticeCode, SessionUpdate } from "#protocol";
import { SessionNotFoundError } from "../../runtime/index.js";
import type { SessionHeader, TreeChange, TreeRecord } from "../../runtime/index.js";
import type { Account } from "../../support/budget.js";
import { AllowanceNews } from "../asks/allowances.js";
import type { Exchange } from "../dispatcher.js";
import { Refusal, STORE_UNAVAILABLE } from "../errors.js";
import type { RequestMeta } from "../hooks.js";
import type { Peer } from "../peer.js";
import { updateFrame } from "../projection/framer.js";
import { lastStateUpdate } from "../projection/state.js";
import { RightsWatch } from "../rights.js";
import { userIdOf } from "../users.js";
import { VersionNews } from "../versions.js";
import { AskDelivery, AskList } from "./ask-delivery.js";
import { ClientCallDelivery } from "./client-call-delivery.js";
import { Follower } from "./follower.js";
import { HeaderNews, infoUpdate } from "./header-news.js";
import { LazyChildren } from "./lazy-children.js";
import { PromptQueue } from "./prompt-queue.js";
import { PushedChildren } from "./pushed-children.js";
import { Suggestions } from "./suggestions.js";
import { Tail, type ReplayRequest } from "./tail.js";
import { WriterRole } from "./writer-role.js";

export interface Opening extends ReplayRequest {
  resumed: boolean;
  meta: RequestMeta;
}

/** One root on one connection: it replays, takes a snapshot at the same point, and goes on live. */
export class OpenRoot {
  readonly role: WriterRole;
  readonly children: LazyChildren | PushedChildren;
  readonly news: HeaderNews;
  readonly follower: Follower;
  readonly clientCalls: ClientCallDelivery;
  readonly #peer: Peer;
  readonly #asks: AskDelivery;
  readonly #suggestions: Suggestions;
  readonly #askList = new AskList();
  readonly #versions: VersionNews;
  readonly #allowances: AllowanceNews;
  readonly #rights: RightsWatch;
  readonly #onClose: () => void;
  readonly #lastExtras = new Map<string, string>();
  /** Repeated prompts, each with the seq that the stream must reach before it says so. */
  readonly #duplicates = new Map<string, number>();
  readonly #waitingText: Account;
  #tail: Tail | undefined;

  constructor(
    peer: Peer,
    readonly id: string,
    onClose: () => void,
  ) {
    this.#peer = peer;
    this.#onClose = onClose;
    this.follower = new Follower(peer.host.runtime, id, {
      step: (change) => this.#step(change),
      stream: (root) => this.#stream(root),
      onOutage: () => this.role.lose(this.role.writer, "lost"),
      onFailure: peer.fail,
    });
    this.role = new WriterRole(peer, id, () => {
      this.#asks.recallAll();
      this.follower.wake();
    });
    this.#waitingText = peer.host.budgets.waitingText.open(userIdOf(peer.auth));
    this.#asks = new AskDelivery(peer, this.role, this.follower.sessions, this.#keep, () =>
      this.notice("unavailable", `Your answer was not stored. ${STORE_UNAVAILABLE}`),
    );
    this.#suggestions = new Suggestions(peer);
    this.#versions = new VersionNews(peer);
    this.#allowances = new AllowanceNews(peer);
    this.#rights = new RightsWatch(peer);
    this.clientCalls = new ClientCallDelivery(peer, id);
    this.news = new HeaderNews(peer);
    this.children = new (peer.profile ? LazyChildren : PushedChildren)(peer, this.follower);
  }

  get closed(): boolean {
    return this.follower.stopped;
  }

  /** Sends what precedes the response, and arranges what follows it. Returns the root's header. */
  async open(
    { after, history, resumed, meta }: Opening,
    exchange: Exchange,
  ): Promise<SessionHeader> {
    const { redactor } = this.#peer.host;
    const { tree, headers } = await this.follower.load();
    const [root, ...descendants] = headers;
    if (!root || this.closed) throw new SessionNotFoundError(this.id);

    this.#asks.bringCalls = history === "recent";
    const tail = (this.#tail = after
      ? new Tail(this.#peer, this.id, after, history)
      : new Tail(this.#peer, this.id, Tail.endOf(root.lastSeq)));
    if (this.children instanceof PushedChildren) tail.follow = this.children.follow(this.id);
    await tail.replay(root, exchange.signal);
    await this.children.replay(exchange.signal);

    const state = await lastStateUpdate(redactor, root);
    const snapshot = [infoUpdate(root), state].map((update) => updateFrame(this.id, update));
    if (this.#peer.profile) {
      const queue = await PromptQueue.load(this.#peer, root, this.#keep);
      tail.follow = (item) => ("update" in item ? undefined : queue.apply(item));
      snapshot.push(queue.frame());
    }
    snapshot.push(...(await this.#suggestions.frames(root)));
    snapshot.push(...(await this.children.snapshot(descendants)));
    snapshot.push(...(await this.#conversationNews(root)));
    await this.#asks.update(headers);
    await this.clientCalls.update(headers);
    this.#rights.meta = meta;
    await this.#rights.judge(root);
    this.news.knows(root);

    if (this.closed) throw new SessionNotFoundError(this.id);
    exchange.commit();
    if (resumed && this.children instanceof PushedChildren) {
      // Today's ACP v2 wants both before the response.
      const replayed = after ? [this.id, ...this.children.ids] : [];
      for (const id of replayed) this.#peer.update(id, { sessionUpdate: "replay_complete" });
      this.#peer.update(this.id, state);
    }
    exchange.afterResponse(() => {
      if (this.closed) return;
      void this.#peer.send(snapshot);
      this.#sendExtras(tree);
      this.role.announce();
      this.follower.start();
    });
    return root;
  }

  notice(code: NoticeCode, message: string): void {
    if (!this.#peer.profile) return;
    this.#peer.update(this.id, {
      sessionUpdate: "_tantra_notice",
      level: "warning",
      code,
      message,
    });
  }

  /** A prompt that was cancelled unseen will never show, and its sender must not wait for it. */
  tellOfDuplicate(commandId: string, seq: number): void {
    if (!this.#peer.extended) return;
    this.#duplicates.set(commandId, seq);
    this.follower.wake();
  }

  /** Rights can change with no commit. */
  recheck(): void {
    if (this.#asks.doubtVerdicts()) this.follower.wake();
    void this.#judgeRights();
  }

  /** Runs beside the stream, so that a slow `policy` does not hold the stream up. */
  async #judgeRights(): Promise<void> {
    if (!this.#rights.can) return;
    if (await this.#rights.judge(this.follower.sessions.get(this.id)!)) this.follower.wake();
  }

  stopStreaming(): void {
    this.follower.stop();
    this.#tail?.close();
    this.children.close();
    this.clientCalls.close();
    this.#asks.recallAll();
    this.#waitingText.close();
  }

  /** Stops sending the session to this connection. Its turns go on. */
  close(): void {
    this.stopStreaming();
    this.role.close();
    this.#onClose();
  }

  /** Charges the characters that are kept for this connection. A negative count gives them back. */
  readonly #keep = (characters: number): void => {
    if (characters > 0 && this.closed) throw new SessionNotFoundError(this.id);
    if (characters > 0 && !this.#waitingText.fits(characters)) throw Refusal.tooMuchWaiting;
    this.#waitingText.add(characters);
  };

  #stream(root: SessionHeader): Promise<void> {
    const sent = this.#tail!.advance(root.lastSeq);
    return this.#duplicates.size === 0 ? sent : sent.then(() => this.#sendDuplicates());
  }

  /** Transcripts go first, so that a request never comes before the tool call that it is about. */
  async #step({ tree, headers }: TreeChange): Promise<void> {
    if (tree.deleted) {
      this.notice("session_deleted", "Session deleted");
      return this.close();
    }
    this.role.observe(tree);
    if (this.#rights.isStale(this.follower.sessions.get(this.id)!)) void this.#judgeRights();
    const root = headers[0]?.id === this.id ? headers[0] : undefined;
    if (root) await this.#tail?.advance(root.lastSeq);
    const suggested = root ? await this.#suggestions.frames(root) : [];
    if (root && !this.closed) {
      this.news.tell(root);
      void this.#peer.send(suggested);
    }
    const news = root && (await this.#conversationNews(root));
    if (news && !this.closed) void this.#peer.send(news);
    await this.children.advance(root ? headers.slice(1) : headers);
    await this.#asks.update(headers);
    await this.clientCalls.update(headers);
    if (this.closed) return;
    this.#sendExtras(tree);
    this.#sendDuplicates();
    await this.#asks.issue();
  }

  /** The frames about what all the versions of a conversation share. */
  async #conversationNews(root: SessionHeader): Promise<string[]> {
    const updates = [await this.#versions.updateFor(root), await this.#allowances.updateFor(root)];
    return updates.flatMap((update) => (update ? updateFrame(this.id, update) : []));
  }

  #sendDuplicates(): void {
    for (const [commandId, seq] of this.closed ? [] : this.#duplicates) {
      if (seq > this.follower.sessions.get(this.id)!.lastSeq) continue;
      this.#duplicates.delete(commandId);
      this.#peer.update(this.id, { sessionUpdate: "_tantra_acp_duplicate", commandId });
    }
  }

  /** Sends each of the extensions' updates when it differs from the last of its kind. */
  #sendExtras(tree: TreeRecord): void {
    if (!this.#peer.extended) return;
    const { runtime, options } = this.#peer.host;
    const { members, steerable } = runtime.agent(options.agent) ?? {};
    if (steerable) this.#sendIfNew({ sessionUpdate: "_tantra_acp_steerable" });
    const access = { can: this.#rights.can!, userId: this.#peer.auth.submittedBy };
    this.#sendIfNew({ sessionUpdate: "_tantra_acp_access", ...access });
    if (members) this.#sendIfNew({ sessionUpdate: "_tantra_acp_room", members: [...members] });
    this.#sendIfNew({ sessionUpdate: "_tantra_acp_client_calls", calls: this.clientCalls.calls });
    const asks = this.#askList.updateTo(this.#asks.messages);
    if (asks) void this.#peer.send([updateFrame(this.id, asks)]);
    this.#sendIfNew({ sessionUpdate: "_tantra_acp_writer", held: tree.writer.holder !== null });
  }

  #sendIfNew(update: SessionUpdate): void {
    const frame = updateFrame(this.id, update);
    if (this.#lastExtras.get(update.sessionUpdate) === frame) return;
    this.#lastExtras.set(update.sessionUpdate, frame);
    void this.#peer.send([frame]);
  }
}
