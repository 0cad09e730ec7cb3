import { strictEqual } from "node:assert";
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createAcpStore, type AcpStore, type SessionState } from "tantra-acp/react";
import { WebSocket } from "ws";
import { heapUsed, size, type Row } from "../harness/index.js";

type Check<T> = (session: SessionState | undefined) => T;

function until<T>(store: AcpStore, id: string, check: Check<T | false | undefined>): Promise<T> {
  return new Promise((resolve) => {
    const stop = store.subscribe(({ sessions }) => {
      const found = check(sessions.get(id));
      if (!found) return;
      stop();
      resolve(found);
    });
  });
}

/** Creates a session, runs a turn with an approval in it, and lets the session go. */
async function visit(store: AcpStore): Promise<void> {
  const id = await store.list.create();
  const release = store.retain(id);
  store.session(id).send("deploy");
  (await until(store, id, (session) => session?.ask)).respond(true);
  const entries = await until(store, id, (session) => !session?.running && session?.entries);
  strictEqual(entries.map(({ kind }) => kind).join(), "user,thought,tool,agent");
  release();
  await until(store, id, (session) => !session);
}

export default async function heap(): Promise<Row[]> {
  const server = fork(join(import.meta.dirname, "heap-server.ts"));
  const [url] = await once(server, "message");
  const store = createAcpStore({
    url,
    webSocketFactory: (address) => new WebSocket(address),
    timing: { sessionGraceMs: 1 },
  });
  // One connection throughout: closing it would free whatever had leaked.
  store.retain();

  for (let count = 0; count < 100; count++) await visit(store);
  const early = await heapUsed();
  for (let count = 100; count < 1000; count++) await visit(store);
  const late = await heapUsed();
  server.disconnect();
  return [
    {
      work: "The client's heap after 1,000 sessions, against 100",
      figures: `${size(late)}; after 100 ${size(early)}`,
      result: late / early,
      target: { atMost: 1.2 },
    },
  ];
}
