/** Sets a snapshot of the thread's messages against what the turn has already shown. */
import type { Message as ThreadMessage } from "@ag-ui/client";

/** The messages that answer the newest prompt. An endpoint may add prompts of its own after it. */
export function sincePrompt(messages: ThreadMessage[], sent: ThreadMessage[]): ThreadMessage[] {
  const promptId = sent.findLast(({ role }) => role === "user")?.id;
  const byId = messages.findLastIndex(({ id }) => id === promptId);
  const prompt = byId === -1 ? messages.findLastIndex(({ role }) => role === "user") : byId;
  return messages.slice(prompt + 1);
}

export function textsOf(messages: ThreadMessage[]): [id: string, text: string][] {
  return messages.flatMap(({ id, role, content }) =>
    role === "assistant" && content ? [[id, content]] : [],
  );
}

/**
 * Finds the replies that were not shown. A snapshot need not use the ids of the stream, and a stream
 * can join replies under one id, so a reply is also known by its text.
 */
export function compareReplies(
  replies: [id: string, text: string][],
  shown: [id: string, text: string][],
): { unshown: Set<string>; renamed: [id: string, to: string][] } {
  const unmatched = new Map(shown.filter(([, text]) => text !== ""));
  const others = replies.filter(([id]) => !unmatched.has(id));
  const taken = new Set<string>();
  const take = (id: string, text: string): void => {
    const whole = unmatched.get(id)!;
    unmatched.set(id, whole.startsWith(text) ? whole.slice(text.length) : "");
    taken.add(id);
  };
  for (const [id, text] of replies) if (unmatched.has(id)) take(id, text);

  const unshown = new Set<string>();
  const renamed: [string, string][] = [];
  for (const [id, text] of others) {
    const [twin] = [...unmatched].find(([, rest]) => rest.startsWith(text)) ?? [];
    if (twin === undefined) unshown.add(id);
    else {
      if (!taken.has(twin)) renamed.push([twin, id]);
      take(twin, text);
    }
  }
  return { unshown, renamed };
}
