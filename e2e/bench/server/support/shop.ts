import { deepStrictEqual } from "node:assert";
import { randomUUID } from "node:crypto";
import { ANSWER_ASK, WATCH_INBOX, type InboxChanged } from "#protocol";
import type { ApprovalServer } from "./approval-server.js";
import { spawnRemote, type Remote } from "./remote.js";
import { Wire } from "./wire.js";

const PAGE = 20;
const ALLOW = { outcome: { outcome: "selected", optionId: "allow" } };

export type Shop = Awaited<ReturnType<typeof openShop>>;

/** A server, and a manager's socket with what it knows of the inbox. */
export async function openShop(
  location: string,
  prepare?: (server: Remote<ApprovalServer>) => Promise<void>,
) {
  const server = await spawnRemote<ApprovalServer>("approval-server.ts");
  await prepare?.(server);
  const wire = await Wire.connect(await server.call("start", location));
  const sessionIds = new Map<string, string>();
  const inbox = { askIds: [] as string[], count: 0 };
  let onChange: (() => void) | undefined;
  let answered = 0;
  wire.onNotification = (params) => {
    const { askIds, entries, count } = params as InboxChanged;
    for (const { askId, message } of entries) sessionIds.set(askId, message.params.sessionId);
    Object.assign(inbox, { askIds, count });
    onChange?.();
  };
  const watch = () => wire.request(WATCH_INBOX, { limit: PAGE });

  async function untilCount(count: number): Promise<void> {
    while (inbox.count !== count) await new Promise<void>((resolve) => (onChange = resolve));
  }

  /** Allows the oldest ask. The time lasts until the inbox has dropped it, and its tool has run. */
  async function answer(): Promise<{ ms: number; sessionId: string }> {
    const [askId = "", left] = [inbox.askIds[0], inbox.count - 1];
    const sessionId = sessionIds.get(askId)!;
    const params = { sessionId, askId, commandId: randomUUID(), result: ALLOW };
    const start = performance.now();
    deepStrictEqual(await wire.request(ANSWER_ASK, params), { counted: true });
    await Promise.all([untilCount(left), server.call("refunded", ++answered)]);
    return { ms: performance.now() - start, sessionId };
  }

  const close = () => wire.close().then(() => server.stop());
  return { server, wire, inbox, sessionIds, watch, untilCount, answer, close };
}
