import { useEffect, useState } from "react";
import { useAcpStore, useDraft, type AcpStore } from "tantra-acp/react";

/** Chats whose stores have one key share a list, newest first, and each finds its own in it. */
const MAX_CHATS = 8;

type OpenSession = [sessionId: string | null, open: (sessionId: string | null) => void];

/**
 * The open session of a chat that keeps it by itself. It comes back after a reload, once the
 * server has listed it, so an id from another server is never opened.
 */
export function useOpenSession(enabled: boolean): OpenSession {
  const store = useAcpStore();
  const [saved, save] = useDraft("chat/sessions");
  const [opened, setOpened] = useState<{ store: AcpStore; sessionId: string | null }>();
  // Undefined until a session of this server and user is opened or left.
  const sessionId = opened?.store === store ? opened.sessionId : undefined;
  const wanted = enabled && sessionId === undefined ? saved : "";

  useEffect(() => {
    if (!wanted) return undefined;
    store.list.refresh();
    return store.subscribe(({ list }) => {
      const listed = wanted
        .split("\n")
        .find((id) =>
          list.sessions.some((info) => info.sessionId === id || info.versionIds?.includes(id)),
        );
      if (listed) setOpened({ store, sessionId: listed });
    });
  }, [store, wanted]);

  function open(next: string | null): void {
    if (!enabled) return;
    setOpened({ store, sessionId: next });
    save((old) => {
      const others = old.split("\n").filter((id) => id !== sessionId && id !== next);
      return [next, ...others].filter(Boolean).slice(0, MAX_CHATS).join("\n");
    });
  }

  return [sessionId ?? null, open];
}
