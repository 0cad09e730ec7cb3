import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InvalidPromptError, PublicError, scenario } from "tantra-acp/server";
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
  const configure = () => Promise.reject(new PublicError("Not on this plan"));
  const logger = { warn() {}, error() {} };
  const acp = await startServer({ scenario: { ...basics, configOptions, configure }, logger });
  const session = await openTab(acp).open();
  session.setConfigOption("fast", true);
  await session.until({ pending: [], notices: [{ message: "Not on this plan" }] });
});

/** A server on a SQLite file. A tab that has lost it comes back only at `retry`. */
async function startRestorable(agent) {
  const directory = mkdtempSync(join(tmpdir(), "tantra-acp-"));
  const [store, backup] = ["sessions.db", "backup.db"].map((name) => join(directory, name));
  const start = () => startDevServer({ port: 0, store, scenario: agent, allowMissingOrigin: true });
  let server = await start();
  onTestFinished(() => server.close().then(() => rmSync(directory, { recursive: true })));
  const dial = {
    url: () => server.webSocketUrl,
    webSocketFactory: (url) => new WebSocket(url),
    timing: { reconnectBaseMs: 600_000, reconnectCapMs: 600_000 },
  };
  async function copyWhileDown(from, to) {
    await server.close();
    copyFileSync(from, to);
    server = await start();
  }
  return {
    newTab: () => openTab({}, dial),
    backUp: () => copyWhileDown(store, backup),
    restore: () => copyWhileDown(backup, store),
  };
}

test("a tab that was away while a backup was restored replays the session", async () => {
  const { newTab, backUp, restore } = await startRestorable(basics);
  async function turn(session, text) {
    session.send(text);
    await session.untilSaid(`Got ${text}.`);
    await session.until({ running: false });
  }

  const tab = newTab();
  const session = await tab.open();
  await turn(session, "kept");
  await backUp();
  tab.store.retry();
  await turn(session, "lost");
  await restore();
  const other = await newTab().open(session.id);
  await turn(other, "new");
  await turn(other, "newer");

  tab.store.retry();
  await expect.poll(() => promptsIn(session.now())).toEqual(["kept", "new", "newer"]);
});

test("an approval from before a restore cannot allow what its turn asks the second time", async () => {
  const titles = ["Deploy to staging?", "Deploy to production?"];
  const { newTab, backUp, restore } = await startRestorable(
    scenario(async (t) => {
      if (t.text === "wait") await t.ask("Ready?");
      else await t.say(`Allowed: ${await t.approve(titles.shift())}`);
    }),
  );
  const tab = newTab();
  const session = await tab.open();
  session.send("wait");
  session.send("deploy");
  await session.until({ ask: { title: "Ready?" }, queue: [{}] });
  await backUp();
  tab.store.retry();
  await session.until({ ask: { title: "Deploy to staging?" } });
  const stale = session.now().ask;

  await restore();
  await newTab()
    .open(session.id)
    .then((other) => other.until({ ask: { askId: stale.askId } }));
  tab.store.retry();
  await session.until({ phase: "live", ask: { title: "Deploy to production?" } });
  stale.respond(true);
  session.now().ask.respond(false);
  await session.untilSaid("Allowed: false");
});
