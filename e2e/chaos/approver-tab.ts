import { INBOX_CHANGED, type WebSocketLike } from "#protocol";
import { createAcpStore, type AcpStore, type PendingAsk } from "tantra-acp/react";
import { inbox } from "../../packages/react/src/features/inbox/inbox.js";
import { internalsOf } from "../../packages/react/src/store/store.js";
import { Network } from "./network.js";
import { PRIVATE, REQUESTER, type Shop } from "./shop.js";
import type { Setting } from "./tab.js";

/** Smaller than many inboxes, so that asks move up. */
export const PAGE_SIZE = 3;

/** One user's tab, with an inbox. The requester's also has the chats open. */
export class ApproverTab {
  readonly user: string;
  readonly network: Network;
  store!: AcpStore;
  /** How often it has shown a new notice, or may have lost one with its page. */
  warnings = 0;
  #items = new Map<string, string>();
  readonly #setting: Setting;
  readonly #shop: Shop;
  readonly #rootIds: string[];

  constructor(user: string, setting: Setting, shop: Shop, rootIds: string[]) {
    const { world, ledger, random } = (this.#setting = setting);
    this.user = user;
    this.#shop = shop;
    this.#rootIds = user === REQUESTER ? rootIds : [];
    const asUser = { ...world, dial: () => world.dial(user) };
    this.network = new Network(user, asUser, ledger, random.fork());
    this.#load();
  }

  get chatAsks(): PendingAsk[] {
    const { sessions } = this.store.getState();
    return this.#rootIds.flatMap((id) => sessions.get(id)?.asks ?? []);
  }

  /** Those that have buttons, in a chat or in the inbox. */
  get offered(): PendingAsk[] {
    const asks = [...this.chatAsks, ...(this.store.getState().inbox?.asks ?? [])];
    return asks.filter(({ canAnswer, status }) => canAnswer && status !== "answering");
  }

  reload(): void {
    this.store.close();
    this.warnings++;
    this.#load();
  }

  #load(): void {
    const { world, ledger, random } = this.#setting;
    // A copy, because a page that has gone can write no more.
    const items = (this.#items = new Map(this.#items));
    const frameMs = random.pick([0, 16]);
    const store = (this.store = createAcpStore({
      url: "ws://chaos/acp",
      webSocketFactory: () => this.#dial(),
      timing: world.pace.timing,
      scheduler: (publish) => (frameMs ? setTimeout(publish, frameMs) : queueMicrotask(publish)),
      storage: {
        getItem: (key) => items.get(key) ?? null,
        setItem: (key, value) => void items.set(key, value),
        removeItem: (key) => void items.delete(key),
      },
      onError: (error) => ledger.note(`${this.user} reports ${String(error)}`),
    }));
    store.retain();
    for (const id of this.#rootIds) store.retain(id);
    internalsOf(store).install(inbox).retain(PAGE_SIZE);
    const seen = new WeakSet<object>();
    store.subscribe((state) => {
      const chats = this.#rootIds.map((id) => state.sessions.get(id));
      for (const notice of [state.inbox, ...chats].flatMap((part) => part?.notices ?? [])) {
        if (!seen.has(notice)) this.warnings++;
        seen.add(notice);
      }
    });
  }

  #dial(): WebSocketLike {
    const { wrapSocket = (socket) => socket } = this.#setting;
    const socket = this.network.dial();
    return wrapSocket({
      send: (frame) => socket.send(frame),
      close: () => socket.close(),
      addEventListener: (type: "message", listener: (event: { data: unknown }) => void) =>
        socket.addEventListener(type, (event) => {
          if ("data" in event) this.#lookForLeaks(String(event.data));
          listener(event);
        }),
    } as WebSocketLike);
  }

  #lookForLeaks(frame: string): void {
    const [{ user }, shop, { ledger }] = [this, this.#shop, this.#setting];
    const isInbox = frame.includes(INBOX_CHANGED);
    if (user !== REQUESTER && frame.includes(PRIVATE))
      ledger.fault(`${user} was sent a chat's text`);
    for (const [, id] of frame.matchAll(/Refund #(\d+)/g)) {
      const n = Number(id);
      const maySee =
        user === REQUESTER && !isInbox ? !shop.refunds.get(n)!.secret : shop.mayAnswer(user, n);
      if (!maySee) ledger.fault(`${user} was told of refund ${n}`);
    }
    const most = [...shop.refunds.keys()].filter((n) => shop.mayAnswer(user, n)).length;
    if (isInbox && JSON.parse(frame).params.count > most)
      ledger.fault(`${user} was told of more asks than they may answer`);
  }
}
