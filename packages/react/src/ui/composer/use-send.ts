import { useEffect, useMemo, useRef, useState } from "react";
import type { ContentBlock, PromptContext } from "tantra-acp/client";
import { useAcpStore, type AcpStore, type CreateOptions } from "tantra-acp/react";
import { decodeLinks } from "../files/blocks.js";
import { createSession } from "../shared/session.js";
import { readList, writeList } from "../shared/tab-storage.js";
import { errorMessage } from "../shared/text.js";
import { useLatest } from "../shared/use-latest.js";

type Prepared = string | ContentBlock[] | false;

/** Turns the field's text into the prompt. False, or a throw, sends nothing and keeps the text. */
export type BeforeSend = (text: string) => Prepared | Promise<Prepared>;

/** JSON for the agent, or a function that gives it as each prompt is sent. */
export type ContextSource = PromptContext | (() => PromptContext | undefined);

/** A prompt as the composer's two drafts hold it. */
export interface Written {
  text: string;
  files: string;
}

interface SendOptions extends CreateOptions {
  context: ContextSource | undefined;
  sessionId: string | undefined;
  beforeSend: BeforeSend | undefined;
  onCreated: ((sessionId: string) => void) | undefined;
  giveBack: (prompt: Written) => void;
}

interface Sender {
  send: (prompt: Written) => void;
  /** Prompts that wait for `beforeSend`, or for their session to be created. */
  waiting: readonly Written[];
  /** Keeps one of those from being sent, and gives it back. */
  takeBack: (prompt: Written) => void;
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
  const { sessionId, beforeSend, giveBack, metadata } = options;
  const store = useAcpStore();
  const latest = useLatest({ ...options, store });
  const [held, setHeld] = useState<readonly ({ store: AcpStore } & Written)[]>([]);
  // A prompt stays with the server that it was written for, whichever the page shows later.
  const waiting = useMemo(() => held.filter((prompt) => prompt.store === store), [held, store]);
  const [failure, setFailure] = useState<{ sessionId: string | undefined; message: string }>();
  const lines = useRef(new WeakMap<AcpStore, Line>());
  const takenBack = useRef(new WeakSet<Written>());

  // The store keeps only prompts that have a session. These come back as the next page's draft.
  useEffect(() => {
    const [text, files] = [readList("unsent").join("\n"), readList("unsent-files").join("\n")];
    keepUnsent([]);
    if (text || files) latest.current.giveBack({ text, files });
  }, [latest]);

  useEffect(() => {
    if (waiting.length === 0) return undefined;
    const leave = (): void => keepUnsent(waiting);
    const resume = (): void => keepUnsent([]);
    addEventListener("pagehide", leave);
    addEventListener("pageshow", resume);
    return () => {
      removeEventListener("pagehide", leave);
      removeEventListener("pageshow", resume);
    };
  }, [waiting]);

  async function deliver(
    written: Written,
    context: PromptContext | undefined,
    line: Line,
  ): Promise<void> {
    const { text } = written;
    const isWanted = (): boolean => !takenBack.current.has(written);
    try {
      const prompt = beforeSend && isWanted() ? await beforeSend(text) : text;
      if (!isWanted()) return;
      if (prompt === false) return giveBack(written);
      const id = sessionId ?? (line.created ??= await createSession(store, metadata));
      if (!isWanted()) return;
      store.session(id).send(prompt, { files: decodeLinks(written.files), context });
      const now = latest.current;
      if (!sessionId && !now.sessionId && now.store === store) now.onCreated?.(id);
    } catch (cause) {
      if (isWanted()) fail(written, cause);
    }
  }

  function fail(written: Written, cause: unknown): void {
    setFailure({ sessionId, message: errorMessage(cause) });
    giveBack(written);
  }

  function send(written: Written): void {
    setFailure(undefined);
    try {
      // Now, because it describes the page as it was when the user sent the prompt.
      enqueue(written, typeof options.context === "function" ? options.context() : options.context);
    } catch (cause) {
      fail(written, cause);
    }
  }

  function enqueue(written: Written, context: PromptContext | undefined): void {
    if (waiting.length === 0) {
      if (sessionId && !beforeSend)
        return void store
          .session(sessionId)
          .send(written.text, { files: decodeLinks(written.files), context });
      lines.current.set(store, { last: Promise.resolve() });
    }
    const line = lines.current.get(store)!;
    const prompt = { store, ...written };
    setHeld((prompts) => [...prompts, prompt]);
    // One at a time, so that prompts keep their order however long each takes to prepare.
    line.last = line.last.then(() => deliver(prompt, context, line)).then(() => release(prompt));
  }

  function release(prompt: Written): void {
    setHeld((prompts) => prompts.filter((other) => other !== prompt));
  }

  function takeBack(prompt: Written): void {
    takenBack.current.add(prompt);
    release(prompt);
    giveBack(prompt);
  }

  const error = failure?.sessionId === sessionId ? failure?.message : undefined;
  return { send, waiting, takeBack, error };
}

function keepUnsent(prompts: readonly Written[]): void {
  writeList(
    "unsent",
    prompts.flatMap(({ text }) => text || []),
  );
  writeList(
    "unsent-files",
    prompts.flatMap(({ files }) => files || []),
  );
}
