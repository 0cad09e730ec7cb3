import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { usePostgres } from "../journal/fixtures.js";
import { tempFolder } from "../testing/support.js";
import { addWorker, expectWhole, openTab, SHORT_LEASE } from "./harness.js";
import { hasPostgres } from "./support/index.js";

const SCENARIO = join(import.meta.dirname, "durable-scenario.ts");
/** Two processes start from source, which is slow on a busy machine. */
vi.setConfig({ testTimeout: 120_000 });

/** Ends a process that has text streaming, a tool that never ends, and a child waiting for approval. */
async function outlive(store, signal, { atOnce }) {
  const effects = join(await tempFolder(), "effects");
  writeFileSync(effects, "");
  const start = () => addWorker(store, SHORT_LEASE, SCENARIO, { drainMs: 200 });
  const first = await start();
  const tab = await openTab(first);
  await tab.send(effects);
  const { askId } = await tab.nextAsk();
  await expect.poll(tab.lastLine).toBe("agent: before ");
  await expect.poll(() => readFileSync(effects, "utf8")).toBe("charge\n");

  const peer = atOnce && (await start());
  await first.kill(signal);
  tab.client.disconnect();
  tab.worker = peer || (await start());
  await tab.client.connect();
  await tab.settlesOn("agent: after unknown");
  await tab.claim();
  const ask = await tab.nextAsk();
  expect(ask.askId).toBe(askId);
  ask.respond(true);
  await tab.settlesOn('agent: clerk "refunded"');

  expect(readFileSync(effects, "utf8")).toBe("charge\nrefund\n");
  expect(tab.lines().filter((line) => /^(agent|status)/.test(line))).toEqual([
    "agent: before ",
    "agent: after unknown",
    'agent: clerk "refunded"',
  ]);
  await expectWhole(tab, tab.worker);
}

test.each(["SIGTERM", "SIGKILL"])("on SQLite, durable turns outlive %s", async (signal) => {
  await outlive(join(await tempFolder(), "sessions.db"), signal, { atOnce: false });
});

describe.skipIf(!hasPostgres("the tests of durable turns"))("on PostgreSQL", () => {
  const postgres = usePostgres();

  test.each(["SIGTERM", "SIGKILL"])("another worker goes on with them after %s", async (signal) => {
    await outlive(await postgres().createDatabase(), signal, { atOnce: true });
  });
});
