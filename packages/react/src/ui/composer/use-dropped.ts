import { useEffect, useMemo, useRef } from "react";
import { fileOf, isTextBlock } from "tantra-acp/client";
import { useAcpStore, useSession, type SessionState, useDraft } from "tantra-acp/react";
import { encodeLinks } from "../files/blocks.js";
import { parseJson } from "../shared/text.js";

export type Dropped = [commandId: string, text: string, files?: string];

const parse = (json: string): Dropped[] => (parseJson(json) as Dropped[] | undefined) ?? [];

/**
 * The prompts that stopped waiting without having run: removed, or dropped by a Stop in any tab.
 * They are kept as a draft is, until `forget`.
 */
export function useDropped(
  sessionId: string | undefined,
): [dropped: Dropped[], forget: (commandId: string) => void] {
  const store = useAcpStore();
  // During a replay, a prompt can be in neither the queue nor the transcript for a moment.
  const whole = useSession(sessionId, ({ phase }) => phase === "live" || phase === "stale");
  const queue = useSession(sessionId, (session) => session.queue);
  const outbox = useSession(sessionId, (session) => session.outbox);
  const [json, setJson] = useDraft(`dropped:${sessionId}`);
  const waited = useRef({ sessionId, prompts: new Map<string, Dropped>() });

  useEffect(() => {
    if (waited.current.sessionId !== sessionId) waited.current = { sessionId, prompts: new Map() };
    const { prompts } = waited.current;
    for (const { commandId, content } of [...queue, ...outbox]) {
      const text = content.flatMap((block) => (isTextBlock(block) ? block.text : [])).join("\n");
      prompts.set(commandId, [commandId, text, encodeLinks(content.filter(fileOf))]);
    }
    // One that failed is in the transcript, and leaves it only when the user discards it.
    for (const { commandId, status } of outbox) if (status === "failed") prompts.delete(commandId);
    const session = store.getState().sessions.get(sessionId ?? "");
    if (!whole || !session) return;
    // A colleague's prompt is theirs to restore.
    for (const { commandId, submittedBy = session.userId } of queue)
      if (session.userId && submittedBy !== session.userId) prompts.delete(commandId);
    const left = [...prompts.values()].filter(([commandId]) => !isWaiting(session, commandId));
    for (const [commandId] of left) prompts.delete(commandId);
    const dropped = left.filter(([id, text, files]) => (text || files) && !hasStarted(session, id));
    if (dropped.length > 0) setJson((old) => JSON.stringify([...parse(old), ...dropped]));
  }, [store, sessionId, whole, queue, outbox, setJson]);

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
