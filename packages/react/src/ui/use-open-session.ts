import { useEffect, useState } from "react";
import { useAcpStore, type AcpStore } from "tantra-acp/react";
import { readList, writeList } from "./shared/tab-storage.js";

/** The chats of one tab share a list, newest first, and each finds its own by its server. */
const MAX_CHATS = 8;

type OpenSession = [sessionId: string | null, open: (sessionId: string | null) => void];

/**
 * The open session of a chat that keeps it by itself. It comes back after a reload, once the
 * server has listed it, so an id from another server or another user is never opened.
 */
export function useOpenSession(enabled: boolean): OpenSession {
  const store = useAcpStore();
  const [opened, setOpened] = useState<{ store: AcpStore; sessionId: string | null }>();
  // Undefined until a session of this server is opened or left.
  const sessionId = opened?.store === store ? opened.sessionId : undefined;
  const restoring = enabled && sessionId === undefined;

  useEffect(() => {
    const saved = restoring ? readList("open-sessions") : [];
    if (saved.length === 0) return undefined;
    store.list.refresh();
    return store.subscribe(({ list }) => {
      const listed = saved.find((id) =>
        list.sessions.some((info) => info.sessionId === id || info.versionIds?.includes(id)),
      );
      if (listed) setOpened({ store, sessionId: listed });
    });
  }, [store, restoring]);

  function open(next: string | null): void {
    if (!enabled) return;
    setOpened({ store, sessionId: next });
    const others = readList("open-sessions").filter((id) => id !== sessionId && id !== next);
    writeList("open-sessions", (next ? [next, ...others] : others).slice(0, MAX_CHATS));
  }

  return [sessionId ?? null, open];
}
