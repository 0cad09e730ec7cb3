import { join } from "node:path";
import { apply, askOf, empty, TantraAcpClient } from "tantra-acp/client";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { PASSWORD, startWorker } from "./support/index.js";

/** Short enough to wait out, and long enough for a busy machine to renew. */
export const SHORT_LEASE = 3000;
/** No sweep comes within a test, so only notifications can carry news. */
export const LONG_LEASE = 600_000;

export const SCENARIO = join(import.meta.dirname, "scenario.ts");

export async function addWorker(store, leaseMs, scenario = SCENARIO, options = {}) {
  const worker = await startWorker({ store, leaseMs, scenario, ...options });
  onTestFinished(async () => {
    await worker.kill();
    expect(worker.output).not.toContain(PASSWORD);
  });
  return worker;
}

/** Two workers, and a session whose tree `owner` runs, because it was there first. */
export async function startCluster(store, leaseMs) {
  const owner = await addWorker(store, leaseMs);
  const first = await openTab(owner);
  await first.ask("first");
  first.client.disconnect();
  return { store, owner, other: await addWorker(store, leaseMs), id: first.id };
}

/** What `startCluster` leaves in its session. */
export const FIRST = ["user: first", "agent: first"];

export const ran = (worker) => worker.runs.map(({ text }) => text);

/** A real client with one session open: a new one, unless it is given an id. */
export async function openTab(worker, id?, mode = "read") {
  let transcript = empty();
  const tab = {
    id,
    /** Where it dials next, as a load balancer would decide. */
    worker,
    updates: [],
    requests: [],
    errors: [],
    client: new TantraAcpClient({
      url: () => tab.worker.url,
      webSocketFactory: (url) => new WebSocket(url),
      timing: { reconnectBaseMs: 20, reconnectCapMs: 200 },
      onUpdate(sessionId, update) {
        tab.updates.push(update);
        transcript = apply(transcript, sessionId, update);
      },
      onRequest: (request) => tab.requests.push(request),
      onError: (error) => tab.errors.push(error),
    }),
    view: () => transcript.sessions[tab.id],
    lines: () =>
      (tab.view()?.entries ?? []).map(
        (entry) =>
          `${entry.kind}: ${entry.text ?? entry.status ?? entry.stopReason ?? entry.content[0].text}`,
      ),
    lastLine: () => tab.lines().at(-1),
    cursors: () => tab.updates.flatMap((update) => update._meta?.tantra?.cursor ?? []),
    send: (text, options?) => tab.client.prompt(tab.id, [{ type: "text", text }], options),
    /** Sends a prompt, and waits for the end of its turn. */
    async ask(text, reply = text) {
      await tab.send(text);
      await tab.settlesOn(`agent: ${reply}`);
    },
    settlesOn: (line) =>
      expect.poll(() => [tab.lastLine(), tab.view()?.state?.state]).toEqual([line, "idle"]),
    async nextAsk() {
      await expect.poll(() => tab.requests).not.toEqual([]);
      const request = tab.requests.shift();
      return { ...askOf(request), signal: request.signal };
    },
    /** Claims as a user would: again, for as long as the server is unavailable. */
    async claim() {
      await expect.poll(() => tab.client.claimWriter(tab.id)).toEqual({});
      await expect.poll(() => tab.client.state.sessions[tab.id].writer).toBe(true);
    },
  };
  onTestFinished(() => tab.client.disconnect());
  await tab.client.connect();
  if (id) await tab.client.resume(id, { mode });
  else tab.id = (await tab.client.newSession()).sessionId;
  return tab;
}

/** A tab that has followed along has had exactly the updates that a new one is replayed. */
export async function expectWhole(tab, worker) {
  const witness = await openTab(worker, tab.id);
  await expect.poll(tab.cursors).toEqual(witness.cursors());
  expect(tab.lines()).toEqual(witness.lines());
  expect(tab.errors).toEqual([]);
}
