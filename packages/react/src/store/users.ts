import { createStore } from "zustand/vanilla";
import { Version1 } from "./migration.js";
import { keyOf, shelfIn, TabStorage } from "./storage.js";
import { createUserStore, internals, internalsOf } from "./store.js";
import type { CoreStore, AcpStoreOptions, StorageLike } from "./types.js";

/** What a provider uses of a store. */
interface Seat {
  /** The store of the present user. Whatever is kept of it can never act for the next one. */
  current: () => CoreStore;
  /** Counts a provider until the result is called. */
  mount: () => () => void;
}

const seats = new WeakMap<CoreStore["getState"], Seat>();

export function seatOf(store: CoreStore): Seat {
  return seats.get(store.getState)!;
}

/** Holds the store of whoever is signed in. `equip` gives each such store its features. */
export function createCoreStore(
  options: AcpStoreOptions,
  equip?: (store: CoreStore) => void,
): CoreStore {
  const memory = memoryStorage();
  const area = (): StorageLike => (options.storage ?? globalThis.sessionStorage) || memory;
  const report = (error: Error): void => queueMicrotask(() => options.onError?.(error));
  const shelf = shelfIn(area, keyOf(options), report);
  const retainers = new Set<{ sessionId?: string; release: () => void }>();
  let providers = 0;
  let abandoned = false;
  let closed = false;
  let own = storeFor(undefined);
  let current: CoreStore;
  const { setState, ...state } = createStore(own.getInitialState);

  /**
   * `expected` is the key of the user that it is for, if an earlier handshake has told.
   * That user is `admitted` unless the server has refused them since.
   */
  function storeFor(expected: string | undefined, admitted?: boolean): CoreStore {
    const appUser = options.user === undefined ? "" : `app:${options.user}`;
    const storage = new TabStorage(shelf, expected || appUser);
    let opened = false;
    // Not from the published state, which can skip a refusal that another failure follows at once.
    function onError(error: Error): void {
      const refused = "code" in error && error.code === "unauthorized";
      if (refused && admitted && expected && made === own) replace(expected);
      options.onError?.(error);
    }
    const made = createUserStore({ ...options, onError }, storage, (userKey) => {
      if ((expected ??= userKey) !== userKey) return replace(userKey, true);
      if (opened) return;
      opened = admitted = true;
      const { restore } = internalsOf(made);
      const owner = userKey || appUser;
      // The components used `sessionStorage`, whatever the store's was.
      const tab = (): StorageLike => (options.storage === false ? memory : sessionStorage);
      const chats = shelfIn(tab, "tantra-acp:v1:", () => {});
      const old = new Version1(shelf, chats, made, storage, !!owner);
      storage.onMiss = (name) => old.takeNote(name);
      restore(storage.open(owner));
      old.movePrompts(restore);
    });
    equip?.(made);
    made.subscribe((next) => {
      if (made !== own) return;
      setState(next, true);
      if (abandoned) stopIfAbandoned();
    });
    return made;
  }

  /** Nothing is reset: the old user's store is closed whole, so no part of it can be forgotten. */
  function replace(expected: string | undefined, admitted?: boolean): void {
    if (closed) return;
    own.close();
    own = storeFor(expected, admitted);
    for (const retainer of retainers) retainer.release = own.retain(retainer.sessionId);
    expose();
    setState({ ...own.getState() }, true);
  }

  function expose(): void {
    current = { ...own, retain };
    Object.assign(store, own, shell);
    internals.set(state.getState, internalsOf(own));
    seats.set(own.getState, seat);
  }

  function retain(sessionId?: string): () => void {
    const retainer = { sessionId, release: own.retain(sessionId) };
    retainers.add(retainer);
    return () => {
      retainer.release();
      retainers.delete(retainer);
      stopIfAbandoned();
    };
  }

  /** The next provider may be another user's, so it gets only what the storage gives that user. */
  function stopIfAbandoned(): void {
    // StrictMode mounts again before this runs.
    queueMicrotask(() => {
      // A tool that took its user to another page has still to report.
      if (!abandoned || retainers.size > 0 || internalsOf(own).mustFinish()) return;
      abandoned = false;
      replace(undefined);
    });
  }

  const seat: Seat = {
    current: () => current,
    mount() {
      providers++;
      abandoned = false;
      return () => {
        abandoned = --providers === 0;
        stopIfAbandoned();
      };
    },
  };
  const shell = {
    ...state,
    retain,
    session: (sessionId) => own.session(sessionId),
    retry: () => own.retry(),
    close() {
      closed = true;
      own.close();
    },
  } satisfies Partial<CoreStore>;
  const store = {} as CoreStore;
  seats.set(state.getState, seat);
  expose();
  return store;
}

function memoryStorage(): StorageLike {
  const items = new Map<string, string>();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, text) => items.set(key, text),
    removeItem: (key) => items.delete(key),
  };
}
