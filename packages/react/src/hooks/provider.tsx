import { createContext, useContext, useEffect, useInsertionEffect, useMemo, useState } from "react";
import { useSyncExternalStore, type ReactElement, type ReactNode } from "react";
import type { AcpStore, AcpStoreOptions, CoreStore } from "../store/types.js";
import { createCoreStore, seatOf } from "../store/users.js";

type OwnOptions = Pick<AcpStoreOptions, "url" | "user" | "history" | "cwd" | "onError">;

/** Either a `url`, or a store of your own, which takes more options. */
export type AcpProviderProps = { children?: ReactNode } & (
  | (OwnOptions & { store?: undefined })
  | ({ store: AcpStore } & { [Name in keyof OwnOptions]?: undefined })
);

const StoreContext = createContext<CoreStore | null>(null);

/** An inline function is new on each render, and must not cost the connection. */
function trackLatest(): {
  follow: (props: AcpProviderProps) => void;
  url: () => string | Promise<string>;
  onError: (error: Error) => void;
} {
  let url: () => string | Promise<string>;
  let onError: OwnOptions["onError"];
  return {
    follow(props) {
      if (typeof props.url === "function") url = props.url;
      onError = props.onError;
    },
    url: () => url(),
    onError: (error) => onError?.(error),
  };
}

/**
 * Gives the hooks below it one store. Nothing connects until a hook mounts. When `user` changes,
 * the store starts empty and connects anew.
 *
 * @example
 * <AcpProvider url="ws://localhost:4780/acp" user={user.id}><Chat /></AcpProvider>
 */
export function AcpProvider(props: AcpProviderProps): ReactElement {
  const { url, user, history, cwd, store: given } = props;
  const [latest] = useState(trackLatest);
  useInsertionEffect(() => latest.follow(props));
  const address = typeof url === "function" ? latest.url : url;
  const store = useMemo(() => {
    if (given) return given;
    if (!address) throw new Error("<AcpProvider> needs a url or a store.");
    return createCoreStore({ url: address, user, history, cwd, onError: latest.onError });
  }, [given, address, user, history, cwd, latest]);
  const { mount, current } = seatOf(store);
  useEffect(mount, [mount]);
  const value = useSyncExternalStore(store.subscribe, current, current);
  return <StoreContext.Provider value={value}>{props.children}</StoreContext.Provider>;
}

/** The nearest provider's store, with only the features that hooks have installed so far. */
export function useCoreStore(): CoreStore {
  const store = useContext(StoreContext);
  if (store) return store;
  throw new Error('Wrap this component in <AcpProvider url="…"> from "tantra-acp/react".');
}
