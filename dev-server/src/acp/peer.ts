import { z } from "zod";
import type { ConfigOption, SessionUpdate } from "#protocol";
import { Calls, notificationFrame, type RequestId } from "#rpc";
import { SessionNotFoundError, type Runtime, type SessionHeader } from "../runtime/index.js";
import { isCanonicalUuid } from "../support/ids.js";
import type { Budgets } from "./budgets.js";
import { KeyedQueue } from "../support/keyed-queue.js";
import { Refusal } from "./errors.js";
import { AccessDeniedError, sharedFilters, type Filter } from "./hooks.js";
import type { AcpAccess, AcpAuth, AcpOperation, AcpServerOptions, RequestMeta } from "./hooks.js";
import { configOptionsOf } from "./projection/config.js";
import { updateFrame, type Dialect } from "./projection/framer.js";
import { restAfter } from "./projection/large-values.js";
import type { Segments } from "./projection/segments.js";
import type { EventRedactor } from "./projection/event-redactor.js";
import { userKeyOf } from "./users.js";
import type { VisibleFiles } from "./visible-files.js";

const Scope = z.record(z.string(), z.string());

/** Carries frames to one client. It knows nothing of the protocol. */
export interface Transport {
  /**
   * Queues frames, in order. While the client is behind, it returns a promise for when it has
   * caught up or gone; streams wait for that, so a stalled reader costs bounded memory.
   * Other connections may be given the same array, and it never changes.
   */
  send(frames: readonly string[]): Promise<void> | void;
  /**
   * The server gives the connection up, and the client should come back and resume. With "denied",
   * its access has ended, and it needs fresh credentials for that.
   */
  abort(reason?: "denied"): void;
  /** Says again who the client is, every 30 s. Throw `AccessDeniedError` once they have signed out. */
  readonly authenticate?: () => Promise<AcpAuth>;
}

/** What the connections of one server share. */
export interface Host {
  runtime: Runtime;
  options: AcpServerOptions;
  redactor: EventRedactor;
  segments: Segments;
  budgets: Budgets;
  visibleFiles: VisibleFiles;
}

/** What `initialize` settles. */
type Agreement = Pick<Peer, "dialect" | "clientId" | "fillsForms" | "opensUrls">;

/** The client at the other end of a connection: who it is, what it speaks and what it may do. */
export class Peer {
  dialect: Dialect = "plain";
  clientId: string | undefined;
  fillsForms = false;
  opensUrls = false;
  readonly calls: Calls = new Calls((frame) => void this.send([frame]));
  readonly #replays = new KeyedQueue();
  #phase: "new" | "initialized" | "in_use" = "new";
  #transport: Transport | undefined;

  constructor(
    readonly host: Host,
    public auth: AcpAuth,
    /** None, for a user who is not here, and about whom `policy` is asked. */
    transport: Transport | undefined,
    /** Closes the connection, because a stream cannot go on. */
    readonly fail: (error: unknown) => void,
  ) {
    this.#transport = transport;
  }

  /** ACP allows a repeat only before any other request. The profile allows one at any time. */
  initialize(agreement: Agreement): void {
    if (this.#phase === "in_use" && !this.profile) throw Refusal.initializedTooLate;
    if (this.#phase === "new") this.#phase = "initialized";
    Object.assign(this, agreement);
  }

  /** Admits any message but `initialize`. */
  use(): void {
    if (this.#phase === "new") throw Refusal.notInitialized;
    this.#phase = "in_use";
  }

  get profile(): boolean {
    return this.dialect !== "plain";
  }

  get extended(): boolean {
    return this.dialect === "extended";
  }

  get models(): readonly string[] {
    const { runtime, options } = this.host;
    return options.models ?? runtime.agent(options.agent)?.models ?? [];
  }

  get connected(): boolean {
    return this.#transport !== undefined;
  }

  disconnect(): void {
    this.#transport = undefined;
  }

  send(frames: readonly string[]): Promise<void> | void {
    if (frames.length > 0) return this.#transport?.send(frames);
  }

  update(sessionId: string, update: SessionUpdate): void {
    void this.send([updateFrame(sessionId, update)]);
  }

  /** Takes back a request of ours, if it is still unanswered. */
  cancelRequest(requestId: RequestId): void {
    if (this.calls.forget(requestId))
      void this.send([notificationFrame("$/cancel_request", { requestId })]);
  }

  configOptions(root: SessionHeader): ConfigOption[] {
    return configOptionsOf(root, this.models, this.dialect);
  }

  /** A scope that is missing a value must fail, or it would match other people's sessions. */
  async scope(meta: RequestMeta): Promise<Record<string, string>> {
    const scope = Scope.safeParse(await this.host.options.scope(this.auth, meta));
    if (!scope.success) throw new TypeError("scope must return an object whose values are strings");
    return scope.data;
  }

  /** A root is in this user's list and inbox if it matches one of these, and `policy` agrees. */
  async filters(meta: RequestMeta): Promise<Filter[]> {
    const { shared = () => [] } = this.host.options;
    return [await this.scope(meta), ...sharedFilters(await shared(this.auth))];
  }

  /** The replays of a connection take turns, so that it holds one large page and not one for each. */
  replayStep(step: () => Promise<void>): Promise<void> {
    return this.#replays.run("replay", step);
  }

  /**
   * A user's pages of replays are made one at a time, with a rest after a large one. It holds up the
   * whole process while it is made, and the rest is when other users are served.
   */
  replayPage<Page>(make: () => Promise<Page>, framesOf: (page: Page) => string[]): Promise<Page> {
    const user = userKeyOf(this.auth);
    if (user === undefined) return make();
    const { replays } = this.host.budgets;
    const page = replays.run(user, make);
    void replays.run(user, () => page.then(framesOf).then(restAfter, () => {}));
    return page;
  }

  /** A user's pages of a list are made one at a time: the headers behind one can take 50 MB. */
  listPage<Page>(make: () => Promise<Page>): Promise<Page> {
    return this.host.budgets.lists.run(userKeyOf(this.auth) ?? "", make);
  }

  /** Runs what gives a root work, within this user's quota. A server without users has none. */
  startWork<Root extends { id: string }>(
    start: () => Promise<Root>,
    rootId?: string,
  ): Promise<Root> {
    const user = userKeyOf(this.auth);
    return user === undefined ? start() : this.host.budgets.busyChats.admit(user, start, rootId);
  }

  async load(sessionId: string): Promise<SessionHeader> {
    const header = isCanonicalUuid(sessionId) && (await this.host.runtime.header(sessionId));
    if (!header) throw new SessionNotFoundError(sessionId);
    return header;
  }

  owns({ parentId, agent }: SessionHeader): boolean {
    return parentId === null && agent === this.host.options.agent;
  }

  /** Loads a root of this server's agent, if policy allows the operation on it. */
  async authorize(
    operation: AcpOperation,
    rootId: string,
    meta: RequestMeta,
  ): Promise<SessionHeader> {
    const root = await this.load(rootId);
    if (!this.owns(root)) throw Refusal.notFound;
    await this.require({ operation, root, actor: root, meta });
    return root;
  }

  /** A `policy` may also deny by throwing `AccessDeniedError`. */
  allows(access: Omit<AcpAccess, "auth">): Promise<boolean> {
    return this.require(access).then(
      () => true,
      (error: unknown) => (error instanceof AccessDeniedError ? false : Promise.reject(error)),
    );
  }

  async require(access: Omit<AcpAccess, "auth">): Promise<void> {
    const { meta, ...durable } = access;
    const verdict: unknown = await this.host.options.policy({
      ...structuredClone(durable),
      meta,
      auth: this.auth,
    });
    if (verdict !== true) throw new AccessDeniedError();
  }
}
