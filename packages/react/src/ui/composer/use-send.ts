import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { fileOf, type ContentBlock, type PromptContext } from "tantra-acp/client";
import { useAcpStore, useSession, type AcpStore, type CreateOptions } from "tantra-acp/react";
import type { OutboxItem } from "tantra-acp/react";
import { decodeLinks, encodeLinks, wordsOf } from "../files/blocks.js";
import { useLabels } from "../options.js";
import { errorMessage } from "../shared/text.js";
import { useLatest } from "../shared/use-latest.js";

const MOST_TYPED = 20;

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
  steer: boolean;
  beforeSend: BeforeSend | undefined;
  onCreated: ((sessionId: string) => void) | undefined;
  giveBack: (prompt: Written) => void;
}

interface Waiting extends Written {
  /** Keeps it from being sent, and gives it back. */
  takeBack: () => void;
}

interface Sender {
  send: (prompt: Written) => void;
  /** Prompts that wait for their session to be created, or for `beforeSend`. */
  waiting: readonly Waiting[];
  /** Why the last one was not sent. */
  error: string | undefined;
}

/** Text that `beforeSend` has not made a prompt of yet. */
interface Preparing extends Waiting {
  store: AcpStore;
}

/** Sends to the open session, or to a new one. A prompt that is not sent is given back. */
export function useSend(options: SendOptions): Sender {
  const { sessionId, beforeSend, giveBack, metadata, steer } = options;
  const store = useAcpStore();
  const labels = useLabels();
  const latest = useLatest(options);
  const [preparing, setPreparing] = useState<readonly Preparing[]>([]);
  const [failure, setFailure] = useState<{ sessionId: string | undefined; message: string }>();
  const lastPrepared = useRef(Promise.resolve());
  /** The last prompts as they were typed, by command id. `beforeSend` may have changed them. */
  const [typed] = useState(() => new Map<string, Written>());
  const firstPrompts = useSession(null, (chat) => chat.outbox);
  const outbox = useSession(sessionId, (chat) => chat.outbox);
  const created = useSession(null, (chat) => chat.created);

  const lastCreated = useRef(created);
  useLayoutEffect(() => {
    if (created === lastCreated.current) return;
    lastCreated.current = created;
    if (created?.prompted && !latest.current.sessionId)
      latest.current.onCreated?.(created.sessionId);
  }, [created, latest]);

  const writtenOf = ({ commandId, content }: OutboxItem): Written => ({
    text: wordsOf(content, labels),
    files: encodeLinks(content.filter(fileOf)),
    ...typed.get(commandId),
  });

  function withdraw(prompt: OutboxItem, from?: string): void {
    if (store.session(from).discard(prompt.commandId)) giveBack(writtenOf(prompt));
  }

  const giveBackRefused = useLatest((): void => {
    // Last first, because each goes in front of the draft.
    for (const prompt of outbox.toReversed()) {
      // In a session, a failed prompt has its own row. One that is too long needs the field.
      const isOwn = prompt.error?.code === "too_large" && typed.has(prompt.commandId);
      if (!prompt.error || (sessionId && !isOwn)) continue;
      setFailure({ sessionId, message: errorMessage(prompt.error) });
      withdraw(prompt, sessionId);
    }
  });
  useEffect(() => {
    giveBackRefused.current();
  }, [sessionId, outbox, giveBackRefused]);

  // `beforeSend` ends with the page, so its text goes back to the draft, which does not.
  useEffect(() => {
    const leave = (): void => preparing.toReversed().forEach(({ takeBack }) => takeBack());
    addEventListener("pagehide", leave);
    return () => removeEventListener("pagehide", leave);
  }, [preparing]);

  function fail(written: Written, cause: unknown): void {
    setFailure({ sessionId, message: errorMessage(cause) });
    giveBack(written);
  }

  function send(written: Written): void {
    setFailure(undefined);
    try {
      // Now, because it describes the page as it was when the user sent the prompt.
      const context = typeof options.context === "function" ? options.context() : options.context;
      const createdBefore = store.getState().newSession.created;
      const deliver = (prompt: string | ContentBlock[]): void => {
        // The session of an earlier prompt may have been made while this one was being prepared.
        const { created: now } = store.getState().newSession;
        const id = sessionId ?? (now === createdBefore ? null : now?.sessionId);
        const extras = {
          files: decodeLinks(written.files),
          context,
          metadata,
          ...(steer && { steer }),
        };
        const commandId = store.session(id).send(prompt, extras);
        typed.set(commandId, written);
        if (typed.size > MOST_TYPED) typed.delete(typed.keys().next().value!);
      };
      if (beforeSend) prepare(written, beforeSend, deliver);
      else deliver(written.text);
    } catch (cause) {
      fail(written, cause);
    }
  }

  function prepare(
    written: Written,
    toPrompt: BeforeSend,
    deliver: (prompt: string | ContentBlock[]) => void,
  ): void {
    let wanted = true;
    const end = (): void => {
      wanted = false;
      setPreparing((all) => all.filter((other) => other !== own));
    };
    const takeBack = (): void => {
      if (wanted) giveBack(written);
      end();
    };
    const own = { ...written, store, takeBack };
    setPreparing((all) => [...all, own]);
    // One at a time, so that prompts keep their order however long each takes to prepare.
    lastPrepared.current = lastPrepared.current.then(async () => {
      try {
        const prompt = wanted && (await toPrompt(written.text));
        if (prompt === false) takeBack();
        else if (wanted) deliver(prompt);
      } catch (cause) {
        if (wanted) fail(written, cause);
      }
      end();
    });
  }

  const waiting = [
    ...firstPrompts.map((prompt) => ({ ...writtenOf(prompt), takeBack: () => withdraw(prompt) })),
    // A text stays with the server that it was written for, whichever the page shows later.
    ...preparing.filter((each) => each.store === store),
  ];
  const error = failure?.sessionId === sessionId ? failure?.message : undefined;
  return { send, waiting, error };
}
