import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InvalidPromptError } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { basics } from "../support/scenarios.js";
import { openTab, promptsIn, startServer } from "../support/tabs.js";

test("a refused prompt has its reason and says whether to retry, also after a reload", async () => {
  const encodePrompt = () => {
    throw new InvalidPromptError("At most 10 pages");
  };
  const tab = openTab(await startServer({ encodePrompt }));
  const session = await tab.open();
  session.send("too long");
  session.send("x".repeat(2 ** 20));
  const outbox = [
    { error: { message: "Invalid params", reason: "At most 10 pages", retryable: false } },
    { error: { code: "too_large", retryable: false } },
  ];
  await session.until({ outbox });
  await (await tab.reload().open(session.id)).until({ outbox });
});

test("an option that the agent refuses becomes a notice with the reason", async () => {
  const configOptions = [{ configId: "fast", name: "Fast", type: "boolean", currentValue: false }];
  const configure = () => Promise.reject(new Error("Not on this plan"));
  const logger = { warn() {}, error() {} };
  const acp = await startServer({ scenario: { ...basics, configOptions, configure }, logger });
  const session = await openTab(acp).open();
  session.setConfigOption("fast", true);
  await session.until({ pending: [], notices: [{ message: "Not on this plan" }] });
});

test("a tab that was away while a backup was restored replays the session", async () => {
  const directory = mkdtempSync(join(tmpdir(), "tantra-acp-"));
  const [store, backup] = ["sessions.db", "backup.db"].map((name) => join(directory, name));
  const start = () =>
    startDevServer({ port: 0, store, scenario: basics, allowMissingOrigin: true });
  let server = await start();
  onTestFinished(() => server.close().then(() => rmSync(directory, { recursive: true })));
  const dial = {
    url: () => server.webSocketUrl,
    webSocketFactory: (url) => new WebSocket(url),
    timing: { reconnectBaseMs: 600_000, reconnectCapMs: 600_000 },
  };
  async function turn(session, text) {
    session.send(text);
    await session.untilSaid(`Got ${text}.`);
    await session.until({ running: false });
  }
  async function restart(between) {
    await server.close();
    between();
    server = await start();
  }

  const tab = openTab({}, dial);
  const session = await tab.open();
  await turn(session, "kept");
  await restart(() => copyFileSync(store, backup));
  tab.store.retry();
  await turn(session, "lost");
  await restart(() => copyFileSync(backup, store));
  const other = await openTab({}, dial).open(session.id);
  await turn(other, "new");
  await turn(other, "newer");

  tab.store.retry();
  await expect.poll(() => promptsIn(session.now())).toEqual(["kept", "new", "newer"]);
});
