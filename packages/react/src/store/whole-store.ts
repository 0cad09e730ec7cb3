import { FEATURES } from "../features/index.js";
import { internalsOf } from "./store.js";
import type { AcpStore, AcpStoreOptions, CoreStore } from "./types.js";
import { createCoreStore } from "./users.js";

/** Installs every feature in a store. */
export function makeWhole(store: CoreStore): AcpStore {
  const { install } = internalsOf(store);
  for (const feature of FEATURES) Object.assign(store, install(feature).members);
  return store as AcpStore;
}

/**
 * Makes a store, which does nothing until it is retained or given work. It serves one user at a
 * time: when the server names another, or refuses this one, it starts empty.
 *
 * @example
 * const store = createAcpStore({ url: "ws://localhost:4780/acp" });
 * const id = await store.list.create();
 * const release = store.retain(id);
 * store.subscribe(({ sessions }) => console.log(sessions.get(id)?.entries));
 * store.session(id).send("hello");
 */
export function createAcpStore(options: AcpStoreOptions): AcpStore {
  return createCoreStore(options, makeWhole) as AcpStore;
}
