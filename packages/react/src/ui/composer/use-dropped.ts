import { useEffect, useMemo, useRef } from "react";
import { isTextBlock } from "tantra-acp/client";
import { useAcpStore, useSession, type SessionState, useDraft } from "tantra-acp/react";
import { parseJson } from "../shared/text.js";

export type Dropped = [commandId: string, text: string];

const parse = (json: string): Dropped[] => (parseJson(json) as Dropped[] | undefined) ?? [];

/**
 * The prompts that stopped waiting without having run: removed, or dropped by a Stop in any tab.
 * They are kept as a draft is, until `forget`.
 */
export function useDropped(
  sessionId: string | undefined,
): [dropped: Dropped[], forget: (commandId: string) => void] {
  const store = useAcpStore();
  const live = useSession(sessionId, (session) => session.phase === "live");
  const queue = useSession(sessionId, (session) => session.queue);
  const outbox = useSession(sessionId, (session) => session.outbox);
  const [json, setJson] = useDraft(`dropped:${sessionId}`);
  const waited = useRef({ sessionId, texts: new Map<string, string>() });

  useEffect(() => {
    if (waited.current.sessionId !== sessionId) waited.current = { sessionId, texts: new Map() };
    const { texts } = waited.current;
    for (const { commandId, content } of [...queue, ...outbox])
      texts.set(
        commandId,
        content
          .filter(isTextBlock)
          .map(({ text }) => text)
          .join("\n"),
      );
    const session = store.getState().sessions.get(sessionId ?? "");
    if (!live || !session) return;
    const left = [...texts].filter(([commandId]) => !isWaiting(session, commandId));
    for (const [commandId] of left) texts.delete(commandId);
    const dropped = left.filter(([commandId, text]) => text && !hasStarted(session, commandId));
    if (dropped.length > 0) setJson((old) => JSON.stringify([...parse(old), ...dropped]));
  }, [store, sessionId, live, queue, outbox, setJson]);

  // A prompt that was taken back too late runs after all.
  const all = useMemo(() => parse(json), [json]);
  const stillGone = useSession(sessionId, (session) =>
    all.flatMap(([id]) => (isWaiting(session, id) || hasStarted(session, id) ? [] : id)).join(),
  );

  function forget(commandId: string): void {
    const rest = all.filter(([id]) => id !== commandId && stillGone.includes(id));
    setJson(rest.length > 0 ? JSON.stringify(rest) : "");
  }

  return [all.filter(([id]) => stillGone.includes(id)), forget];
}

function isWaiting({ queue, outbox }: SessionState, id: string): boolean {
  return [...queue, ...outbox].some(({ commandId }) => commandId === id);
}

function hasStarted({ entryKeys }: SessionState, commandId: string): boolean {
  return entryKeys.lastIndexOf(`user:${commandId}`) >= 0;
}
