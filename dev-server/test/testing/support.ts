import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAcpStore } from "tantra-acp/react";
import { createTestServer, scenario } from "tantra-acp/server";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";

export const silent = { warn() {}, error() {} };

export const release = scenario(async (t) => {
  await t.say("Building. ");
  await t.gate("built");
  const call = await t.tool({ name: "deploy", approval: true, result: "ok" });
  await t.say(call.allowed ? "Deployed." : "Skipped.");
});

export async function startServer(options = {}) {
  const acp = await createTestServer(options);
  onTestFinished(() => acp.close());
  return acp;
}

export async function tempFolder() {
  const folder = await mkdtemp(join(tmpdir(), "tantra-acp-test-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Store options for a server on a port. */
export const overNetwork = (url) => ({
  url,
  webSocketFactory: (address) => new WebSocket(address, { origin: "http://localhost" }),
});

/** A store with one session open: the one named, or a new one. */
export async function openChat({ url = "ws://test/acp", webSocketFactory }, sessionId?) {
  const timing = { reconnectBaseMs: 1, reconnectCapMs: 4, reconnectStableMs: 0 };
  const store = createAcpStore({ url, webSocketFactory, timing, storage: false });
  onTestFinished(() => store.close());
  const id = sessionId ?? (await store.list.create());
  store.retain(id);
  const now = () => store.getState().sessions.get(id);
  const said = () => now().entries.flatMap((entry) => (entry.kind === "agent" ? entry.text : []));
  const until = (expected) => expect.poll(now).toMatchObject(expected);
  await until({ phase: "live" });

  return {
    ...store.session(id),
    id,
    store,
    now,
    said,
    until,
    untilSaid: (text) => expect.poll(() => said().join("")).toContain(text),
    untilConnection: (status) => expect.poll(() => store.getState().connection.status).toBe(status),
    async answer(title, value) {
      await until({ ask: { title, status: "answerable" } });
      now().ask.respond(value);
    },
  };
}

/** Restarts the server, and waits until the chat has seen it go and come back. */
export async function restart(acp, chat) {
  await acp.refuseConnections();
  await acp.restart();
  await chat.until({ phase: "stale" });
  await acp.acceptConnections();
  chat.store.retry();
  await chat.until({ phase: "live" });
}
