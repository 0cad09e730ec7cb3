import { useEffect, useState } from "react";
import { useAcpStore } from "tantra-acp/react";
import { createSession } from "../shared/session.js";
import { readList, writeList } from "../shared/tab-storage.js";
import { errorMessage } from "../shared/text.js";
import { useLatest } from "../shared/use-latest.js";

interface Sender {
  send: (text: string) => void;
  /** Prompts that wait for their session to be created. */
  waiting: readonly string[];
  /** Why it could not be. */
  error: string | undefined;
}

/** Sends to the open session, or creates one first. A prompt that finds no session is given back. */
export function useSend(
  sessionId: string | undefined,
  onCreated: ((sessionId: string) => void) | undefined,
  giveBack: (text: string) => void,
): Sender {
  const store = useAcpStore();
  const latest = useLatest({ sessionId, onCreated, giveBack });
  const [waiting, setWaiting] = useState<readonly string[]>([]);
  const [error, setError] = useState<string>();

  // The store keeps only prompts that have a session. These come back as the next page's draft.
  useEffect(() => {
    const unsent = readList("unsent");
    writeList("unsent", []);
    if (unsent.length > 0) latest.current.giveBack(unsent.join("\n"));
  }, [latest]);

  useEffect(() => {
    if (waiting.length === 0) return undefined;
    const leave = (): void => writeList("unsent", waiting);
    const resume = (): void => writeList("unsent", []);
    addEventListener("pagehide", leave);
    addEventListener("pageshow", resume);
    return () => {
      removeEventListener("pagehide", leave);
      removeEventListener("pageshow", resume);
    };
  }, [waiting]);

  async function createAndSend(text: string): Promise<void> {
    setWaiting((texts) => [...texts, text]);
    try {
      const created = await createSession(store);
      store.session(created).send(text);
      if (latest.current.sessionId === undefined) latest.current.onCreated?.(created);
    } catch (cause) {
      setError(errorMessage(cause));
      giveBack(text);
    }
    setWaiting((texts) => texts.slice(1));
  }

  function send(text: string): void {
    setError(undefined);
    if (sessionId === undefined) void createAndSend(text);
    else store.session(sessionId).send(text);
  }

  return { send, waiting, error };
}
