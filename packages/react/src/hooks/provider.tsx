import { createContext, useContext, useEffect, useInsertionEffect, useMemo, useState } from "react";
import type { ReactElement, ReactNode } from "react";
import { createAcpStore, internalsOf } from "../store/store.js";
import type { AcpStore, AcpStoreOptions } from "../store/types.js";

/** Either a `url`, or a store of your own, which takes more options. */
export type AcpProviderProps = { children?: ReactNode } & (
  | (Pick<AcpStoreOptions, "url" | "history" | "cwd"> & { store?: undefined })
  | { store: AcpStore; url?: undefined; history?: undefined; cwd?: undefined }
);

const StoreContext = createContext<AcpStore | null>(null);

interface LatestUrl {
  follow: (url: AcpProviderProps["url"]) => void;
  /** Calls the last function that it was given. */
  get: () => string | Promise<string>;
}

function trackLatestUrl(): LatestUrl {
  let latest: LatestUrl["get"];
  return {
    follow(url) {
      if (typeof url === "function") latest = url;
    },
    get: () => latest(),
  };
}

/**
 * Gives the hooks below it one store. Nothing connects until a hook mounts.
 *
 * @example
 * <AcpProvider url="ws://localhost:4780/acp"><Chat /></AcpProvider>
 */
export function AcpProvider({
  url,
  history,
  cwd,
  store,
  children,
}: AcpProviderProps): ReactElement {
  // An inline function is new on each render, and must not cost the connection.
  const [latestUrl] = useState(trackLatestUrl);
  useInsertionEffect(() => latestUrl.follow(url));
  const address = typeof url === "function" ? latestUrl.get : url;
  const value = useMemo(() => {
    if (store) return store;
    if (address) return createAcpStore({ url: address, history, cwd });
    throw new Error("<AcpProvider> needs a url or a store.");
  }, [store, address, history, cwd]);
  useEffect(() => {
    if (store) return undefined;
    internalsOf(value).setAbandoned(false);
    return () => internalsOf(value).setAbandoned(true);
  }, [store, value]);
  return <StoreContext.Provider value={value}>{children}</StoreContext.Provider>;
}

/**
 * The nearest provider's store, for acting on a session that the component does not show.
 *
 * @example
 * const store = useAcpStore();
 * const start = async (text: string) => store.session(await store.list.create()).send(text);
 */
export function useAcpStore(): AcpStore {
  const store = useContext(StoreContext);
  if (store) return store;
  throw new Error('Wrap this component in <AcpProvider url="…"> from "tantra-acp/react".');
}
