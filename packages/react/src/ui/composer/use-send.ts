import { useEffect, useMemo, useRef, useState } from "react";
import type { ContentBlock } from "tantra-acp/client";
import { useAcpStore, type AcpStore } from "tantra-acp/react";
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

/** The prompts that wait together. */
interface Line {
  last: Promise<void>;
  /** The session that they have been given. */
  created?: string;
}

/** Sends to the open session, or creates one first. A prompt that is not sent is given back. */
export function useSend(options: SendOptions): Sender {
  const { sessionId, beforeSend, giveBack } = options;
  const store = useAcpStore();
  const latest = useLatest({ ...options, store });
  const [held, setHeld] = useState<readonly { store: AcpStore; text: string }[]>([]);
  // A prompt stays with the server that it was written for, whichever the page shows later.
  const waiting = useMemo(
    () => held.flatMap((prompt) => (prompt.store === store ? prompt.text : [])),
    [held, store],
  );
  const [failure, setFailure] = useState<{ sessionId: string | undefined; message: string }>();
  const lines = useRef(new WeakMap<AcpStore, Line>());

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

  async function deliver(text: string, line: Line): Promise<void> {
    try {
      const prompt = beforeSend ? await beforeSend(text) : text;
      if (prompt === false) return giveBack(text);
      const id = sessionId ?? (line.created ??= await createSession(store));
      store.session(id).send(prompt);
      const now = latest.current;
      if (!sessionId && !now.sessionId && now.store === store) now.onCreated?.(id);
    } catch (cause) {
      setFailure({ sessionId, message: errorMessage(cause) });
      giveBack(text);
    }
  }

  function send(text: string): void {
    setFailure(undefined);
    if (waiting.length === 0) {
      if (sessionId && !beforeSend) return void store.session(sessionId).send(text);
      lines.current.set(store, { last: Promise.resolve() });
    }
    const line = lines.current.get(store)!;
    const prompt = { store, text };
    setHeld((prompts) => [...prompts, prompt]);
    // One at a time, so that prompts keep their order however long each takes to prepare.
    line.last = line.last
      .then(() => deliver(text, line))
      .then(() => setHeld((prompts) => prompts.filter((other) => other !== prompt)));
  }

  return { send, waiting, error: failure?.sessionId === sessionId ? failure?.message : undefined };
}
