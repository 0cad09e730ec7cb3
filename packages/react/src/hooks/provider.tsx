import { createContext, useContext, useEffect, useMemo, useRef } from "react";
import type { ReactElement, ReactNode } from "react";
import { createAcpStore } from "../store/store.js";
import type { AcpStore, AcpStoreOptions } from "../store/types.js";

/** Either a `url`, or a store of your own, which takes more options. */
export type AcpProviderProps = { children?: ReactNode } & (
  { url: AcpStoreOptions["url"]; store?: undefined } | { store: AcpStore; url?: undefined }
);

const StoreContext = createContext<AcpStore | null>(null);

/**
 * Gives the hooks below it one store. Nothing connects until a hook mounts.
 *
 * @example
 * <AcpProvider url="ws://localhost:4780/acp"><Chat /></AcpProvider>
 */
export function AcpProvider({ url, store, children }: AcpProviderProps): ReactElement {
  // An inline function is new on each render, and must not cost the connection.
  const latestUrl = useRef(url);
  useEffect(() => {
    latestUrl.current = url;
  });
  const address = typeof url === "function" ? null : url;
  const value = useMemo(() => {
    if (store) return store;
    if (address === undefined) throw new Error("<AcpProvider> needs a url or a store.");
    const mint = (): string | Promise<string> => {
      const { current } = latestUrl;
      return typeof current === "function" ? current() : (current ?? "");
    };
    return createAcpStore({ url: address ?? mint });
  }, [store, address]);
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
