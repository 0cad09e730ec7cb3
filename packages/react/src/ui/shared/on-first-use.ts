import { useEffect, useSyncExternalStore } from "react";

/**
 * Makes a hook that gives a module, or undefined until it has loaded. Unlike `lazy`, it suspends
 * nothing, so text shows at once. A load that fails is tried again by the next user.
 */
export function onFirstUse<Module>(
  load: () => Promise<Module>,
): (wanted?: boolean) => Module | undefined {
  let module: Module | undefined;
  let loading = false;
  const listeners = new Set<() => void>();

  function subscribe(listener: () => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  async function start(): Promise<void> {
    loading = true;
    module = await load().catch(() => undefined);
    loading = false;
    for (const listener of listeners) listener();
  }

  return function useModule(wanted = true) {
    useEffect(() => {
      if (wanted && !module && !loading) void start();
    }, [wanted]);
    return useSyncExternalStore(
      subscribe,
      () => module,
      () => undefined,
    );
  };
}
