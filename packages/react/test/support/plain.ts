import { createAcpStore } from "tantra-acp/store";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { startPlainAgent } from "../../../../e2e/support/plain-agent.js";
import { until } from "./paging.js";

export const FAST = { reconnectBaseMs: 1, reconnectCapMs: 1 };
export const webSocketFactory = (url) => new WebSocket(url);

export async function plainAgent(turn, options?) {
  const agent = await startPlainAgent(turn, options);
  onTestFinished(() => agent.close());
  return agent;
}

export function storeOn({ url }, options = {}) {
  const store = createAcpStore({
    url,
    webSocketFactory,
    storage: false,
    scheduler: queueMicrotask,
    timing: FAST,
    ...options,
  });
  onTestFinished(() => store.close());
  return store;
}

/** Each row that a page would draw, the outbox's too. */
export function rowsOf({ entries, outbox }) {
  const wordsOf = (entry) =>
    entry.text ?? entry.content?.[0]?.text ?? entry.title ?? entry.stopReason;
  return [...entries, ...outbox].map(wordsOf);
}

/** One session of a store. `drawn` has the rows of every state that was published. */
export async function watch(store, id?) {
  id ??= await store.list.create();
  const now = () => store.getState().sessions.get(id);
  const drawn = [];
  store.subscribe(() => now() && drawn.push(rowsOf(now())));
  const release = store.retain(id);
  await until(() => now()?.phase === "live");
  return { id, now, drawn, release, rows: () => rowsOf(now()), ...store.session(id) };
}

export async function plainChat(turn, options?) {
  const agent = await plainAgent(turn, options);
  const store = storeOn(agent);
  const chat = await watch(store);
  /** Resolves once the session is live on the next socket. */
  async function reconnect() {
    const resumes = agent.heard("session/resume").length;
    agent.drop();
    await until(
      () => agent.heard("session/resume").length > resumes && chat.now().phase === "live",
    );
  }
  return { agent, store, chat, reconnect, session: agent.sessions.get(chat.id) };
}
