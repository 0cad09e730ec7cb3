import { useEffect, useState } from "react";
import { useAcpStore } from "tantra-acp/react";

const STORAGE_KEY = "tantra-acp:v1:open-session";

type OpenSession = [sessionId: string | null, open: (sessionId: string | null) => void];

/**
 * The open session of a chat that keeps it by itself. It comes back after a reload, once the
 * server has listed it, so an id from another server or another user is never opened.
 */
export function useOpenSession(enabled: boolean): OpenSession {
  const store = useAcpStore();
  // Undefined until a session is opened or left.
  const [sessionId, setSessionId] = useState<string | null>();
  const restoring = enabled && sessionId === undefined;

  useEffect(() => {
    const saved = restoring ? withStorage((storage) => storage.getItem(STORAGE_KEY)) : null;
    if (!saved) return undefined;
    store.list.refresh();
    return store.subscribe(({ list }) => {
      if (list.sessions.some((info) => info.sessionId === saved)) setSessionId(saved);
    });
  }, [store, restoring]);

  function open(next: string | null): void {
    if (!enabled) return;
    setSessionId(next);
    withStorage((storage) => storage.setItem(STORAGE_KEY, next ?? ""));
  }

  return [sessionId ?? null, open];
}

function withStorage<Result>(act: (storage: Storage) => Result): Result | undefined {
  try {
    return act(sessionStorage);
  } catch {
    // Blocked or full: the session is still in the list, one click away.
    return undefined;
  }
}
