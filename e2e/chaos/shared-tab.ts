import type { WebSocketLike } from "#protocol";
import { createAcpStore, type AcpStore } from "tantra-acp/react";
import { draftName } from "../../packages/react/src/store/storage.js";
import { internalsOf } from "../../packages/react/src/store/store.js";
import { seatOf } from "../../packages/react/src/store/users.js";
import { Network } from "./network.js";
import type { Setting } from "./tab.js";

/** Each thing that a user writes has one word, such as `ada#7`, that says who wrote it. */
const WORD = /\b[a-z]+#\d+/g;

export const wordsIn = (text: string): string[] => text.match(WORD) ?? [];
export const authorOf = (word: string): string => word.split("#")[0]!;

/** Longer than a store takes to publish. */
const PUBLISHED_MS = 100;

/** What the tabs of one browser share. */
export interface Browser {
  /** Whose cookie it has. */
  cookie: string | undefined;
  /** Whether the app tells its provider who the user is. */
  givesUser: boolean;
  /** Each user's one session from before. */
  sessionIds: Map<string, string>;
}

/** The life of one provider. */
interface Mount {
  /** Whose page the app took it for. */
  appUser: string | undefined;
  /** Whom the server has named. For a moment, while a handshake is handled, there are two. */
  named: string[];
  /** What was written on it before any handshake. */
  early: Set<string>;
  /** What it must no longer show, because its user has been refused. */
  hidden: Set<string>;
  refused?: boolean;
  unmount: () => void;
}

/** A tab at which one user after another sits. It notes each word that it shows or sends to another. */
export class SharedTab {
  readonly name: string;
  readonly network: Network;
  items = new Map<string, string>();
  mount!: Mount;
  #store!: AcpStore;
  readonly #setting: Setting;
  readonly #browser: Browser;
  /** The user of the socket that was dialled last. */
  #dialled: string | undefined;

  constructor(name: string, setting: Setting, browser: Browser) {
    const { world, ledger, random } = (this.#setting = setting);
    this.name = name;
    this.#browser = browser;
    const withCookie = { ...world, dial: () => world.dial(browser.cookie) };
    this.network = new Network(name, withCookie, ledger, random.fork());
    this.#load();
  }

  /** As `useAcpStore` gives it. */
  get store(): AcpStore {
    return seatOf(this.#store).current();
  }

  draft(id = ""): string {
    return internalsOf(this.store).notes.get(draftName(id));
  }

  type(word: string, id = ""): void {
    internalsOf(this.store).notes.set(draftName(id), `${this.draft(id)} ${word}`);
  }

  reload(): void {
    this.close();
    this.items = new Map(this.items);
    this.#load();
  }

  /** The app leaves the chat and comes back, with no reload. A store of its own is used again. */
  remount(): void {
    this.mount.unmount();
    // By then the store has found that no provider is left.
    setTimeout(() => {
      this.mount.unmount();
      if (this.#browser.givesUser) this.#load();
      else this.#mountProvider();
    });
  }

  close(): void {
    this.mount.unmount();
    this.#store.close();
  }

  /** The user whose page this is: the one last named, or else the one who has signed in. */
  get user(): string | undefined {
    return this.mount.named.at(-1) ?? this.mount.appUser;
  }

  #load(): void {
    const { world, ledger, random } = this.#setting;
    const { items } = this;
    const frameMs = random.pick([0, 16]);
    this.#store = createAcpStore({
      url: "ws://chaos/acp",
      user: this.#browser.givesUser ? this.#browser.cookie : undefined,
      webSocketFactory: () => this.#dial(),
      timing: world.pace.timing,
      scheduler: (publish) => (frameMs ? setTimeout(publish, frameMs) : queueMicrotask(publish)),
      storage: {
        getItem: (key) => items.get(key) ?? null,
        setItem: (key, value) => void items.set(key, value),
        removeItem: (key) => void items.delete(key),
      },
      onError: (error) => ledger.note(`${this.name} reports ${String(error)}`),
    });
    this.#mountProvider();
  }

  /** Does what a provider and its hooks do, and does it anew for each user's store. */
  #mountProvider(): void {
    const outer = this.#store;
    let shown: AcpStore | undefined;
    let stops: (() => void)[] = [];
    const render = (): void => {
      if (shown !== this.store) {
        const store = (shown = this.store);
        for (const stop of stops) stop();
        // Also the sessions of the others, as a page does whose address has stayed the same.
        stops = [...this.#browser.sessionIds.values()].map((id) => store.retain(id));
        stops.push(internalsOf(store).notes.subscribe(() => this.look()));
        store.list.refresh();
      }
      this.look();
    };
    let ends = [seatOf(outer).mount(), outer.subscribe(render)];
    this.mount = {
      appUser: this.#browser.cookie,
      named: [],
      early: new Set(),
      hidden: new Set(),
      unmount() {
        for (const end of [...ends, ...stops]) end();
        ends = stops = [];
        this.appUser = undefined;
        this.named = [];
      },
    };
    render();
  }

  get #words(): string[] {
    const { sessions, list, newSession } = this.store.getState();
    const drafts = ["", ...this.#browser.sessionIds.values()].map((id) => this.draft(id));
    return wordsIn(JSON.stringify([[...sessions.values()], list, newSession, drafts]));
  }

  look(): void {
    const { named, early, hidden } = this.mount;
    const { ledger } = this.#setting;
    for (const word of this.#words) {
      if (hidden.has(word)) ledger.fault(`${this.name} shows ${word} to a user who was refused`);
      if (named.length > 0 ? !named.includes(authorOf(word)) : !early.has(word))
        ledger.fault(`${this.name} shows ${word} to ${named.at(-1) ?? "a user not yet named"}`);
    }
  }

  #dial(): WebSocketLike {
    const { ledger, wrapSocket = (socket) => socket } = this.#setting;
    const { mount } = this;
    const user = (this.#dialled = this.#browser.cookie);
    const socket = this.network.dial();
    let greeted = false;

    const greet = (): void => {
      greeted = true;
      if (mount.named.some((other) => other !== user)) {
        ledger.races.add("a reconnect that names another user");
        if ([...this.items.values()].join().includes("commandId"))
          ledger.races.add("a prompt held while another user signs in");
      }
      mount.hidden.clear();
      mount.refused = false;
      mount.named.push(user!);
      setTimeout(() => mount.named.splice(0, mount.named.length - 1));
    };
    const refuse = (): void => {
      // What its user writes after that stays on the page.
      const words = mount.named.length > 0 && !mount.refused ? this.#words : [];
      mount.refused = true;
      if (words.length > 0) ledger.races.add("a user refused while their words show");
      setTimeout(() => {
        if (this.#dialled !== undefined || mount !== this.mount) return;
        for (const word of words) mount.hidden.add(word);
        this.look();
      }, PUBLISHED_MS);
    };

    return wrapSocket({
      send: (frame) => {
        for (const word of wordsIn(frame).filter((each) => authorOf(each) !== user))
          ledger.fault(`${this.name} sends ${word} as ${user}`);
        socket.send(frame);
      },
      close: () => socket.close(),
      addEventListener: (type: "close", listener: (event: { code: number }) => void) =>
        socket.addEventListener(type, (event) => {
          if ("data" in event && !greeted) greet();
          if (event.code === 1008 && user === undefined) refuse();
          // As in a browser, a close has a task of its own, so a handshake that came first is read.
          if (type === "close") setTimeout(() => listener(event));
          else listener(event);
        }),
    } as WebSocketLike);
  }
}
