import { useSyncExternalStore } from "react";
import type { WebSocketLike } from "tantra-acp/client";
import type { TestServer } from "tantra-acp/server";
import { navigate } from "./address.js";

const WORD_MS = 25;

/** The test kit's server, running in this page. It lasts until a reload. */
interface PageServer {
  /** Nothing listens there. It is new for each server, so that each gets its own store. */
  url: string;
  acp: TestServer;
}

const listeners = new Set<() => void>();
let current: PageServer | undefined;
let count = 0;

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function replaceWith(next: PageServer | undefined): void {
  void current?.acp.close();
  current = next;
  for (const listener of listeners) listener();
}

export function usePageServer(): PageServer | undefined {
  return useSyncExternalStore(subscribe, () => current);
}

/** Plays a recording, or else the demo. A recording that is broken rejects, and changes nothing. */
export async function startPageServer(recording?: string): Promise<void> {
  const { createTestServer, replay } = await import("tantra-acp/server");
  const scenario = recording === undefined ? undefined : replay(recording);
  const acp = await createTestServer({ scenario, pace: WORD_MS });
  navigate({ server: null, session: null, subagent: null });
  replaceWith({ url: `ws://this-page.invalid/${++count}`, acp });
}

export function stopPageServer(): void {
  replaceWith(undefined);
}

export function socketTo(url: string): WebSocketLike {
  return current && url.split("?")[0] === current.url
    ? current.acp.webSocketFactory(url)
    : new WebSocket(url);
}
