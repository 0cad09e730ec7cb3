import { useState } from "react";
import { useAcpStore } from "tantra-acp/react";
import { createSession } from "../shared/session.js";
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
  const latest = useLatest({ sessionId, onCreated });
  const [waiting, setWaiting] = useState<readonly string[]>([]);
  const [error, setError] = useState<string>();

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
