import { useEffect, useRef, useState } from "react";
import type { ContentBlock } from "tantra-acp/client";
import { useAcpStore } from "tantra-acp/react";
import { createSession } from "../shared/session.js";
import { readList, writeList } from "../shared/tab-storage.js";
import { errorMessage } from "../shared/text.js";
import { useLatest } from "../shared/use-latest.js";

type Prepared = string | ContentBlock[] | false;

/** Turns the field's text into the prompt. False, or a throw, sends nothing and keeps the text. */
export type BeforeSend = (text: string) => Prepared | Promise<Prepared>;

interface SendOptions {
  sessionId: string | undefined;
  beforeSend: BeforeSend | undefined;
  onCreated: ((sessionId: string) => void) | undefined;
  giveBack: (text: string) => void;
}

interface Sender {
  send: (text: string) => void;
  /** Prompts that wait for `beforeSend`, or for their session to be created. */
  waiting: readonly string[];
  /** Why the last one was not sent. */
  error: string | undefined;
}

/** Sends to the open session, or creates one first. A prompt that is not sent is given back. */
export function useSend(options: SendOptions): Sender {
  const { sessionId, beforeSend, giveBack } = options;
  const store = useAcpStore();
  const latest = useLatest(options);
  const [waiting, setWaiting] = useState<readonly string[]>([]);
  const [failure, setFailure] = useState<{ sessionId: string | undefined; message: string }>();
  const earlier = useRef(Promise.resolve());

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

  /** The session that the prompts which wait together have been given. */
  const created = useRef<string>(undefined);

  async function deliver(text: string): Promise<void> {
    try {
      const prompt = beforeSend ? await beforeSend(text) : text;
      if (prompt === false) return giveBack(text);
      const id = sessionId ?? (created.current ??= await createSession(store));
      store.session(id).send(prompt);
      if (!sessionId && !latest.current.sessionId) latest.current.onCreated?.(id);
    } catch (cause) {
      setFailure({ sessionId, message: errorMessage(cause) });
      giveBack(text);
    } finally {
      setWaiting((texts) => texts.slice(1));
    }
  }

  function send(text: string): void {
    setFailure(undefined);
    if (waiting.length === 0) {
      created.current = undefined;
      if (sessionId && !beforeSend) return void store.session(sessionId).send(text);
    }
    setWaiting((texts) => [...texts, text]);
    // One at a time, so that prompts keep their order however long each takes to prepare.
    earlier.current = earlier.current.then(() => deliver(text));
  }

  return { send, waiting, error: failure?.sessionId === sessionId ? failure?.message : undefined };
}
