import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { build, preview } from "vite";
import { Chat } from "../../support/chat.js";
import { FIRST_HALF, WHOLE } from "../../support/release.js";

// One worker, so that the site is built once.
test.describe.configure({ mode: "default" });

let outDir;
let site;

test.beforeAll(async () => {
  outDir = await mkdtemp(join(tmpdir(), "tantra-acp-site-"));
  const config = {
    root: join(import.meta.dirname, "msw-app"),
    configFile: false,
    logLevel: "error",
    resolve: { tsconfigPaths: true },
    build: { outDir, minify: false },
    preview: { host: "127.0.0.1", port: 0 },
  };
  await build(config);
  const worker = createRequire(import.meta.url).resolve("msw/mockServiceWorker.js");
  await copyFile(worker, join(outDir, "mockServiceWorker.js"));
  site = await preview(config);
});

test.afterAll(async () => {
  await site?.close();
  await rm(outDir, { recursive: true });
});

test("under setupWorker, a static site runs a scenario with no backend", async ({ page }) => {
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  const chat = new Chat(page);
  await page.goto(site.resolvedUrls.local[0]);
  await chat.send("ship it");
  await chat.allow();
  await expect(chat.replies).toHaveText([WHOLE, "Deployed."]);
  expect(sockets).toEqual([]);
});

test("under setupWorker, the page's own script can hold and break the server", async ({ page }) => {
  const chat = new Chat(page);
  await page.goto(`${site.resolvedUrls.local[0]}?controlled`);
  await chat.send("ship it");
  await expect(chat.replies).toHaveText([FIRST_HALF]);
  await page.evaluate(() => window.acp.dropSockets().then(() => window.acp.release("midway")));
  await chat.redialUntil(() => chat.approval.isVisible());
  await chat.allow();
  await expect(chat.replies).toHaveText([WHOLE, "Deployed."]);
  expect(await page.evaluate(() => window.acp.wireLog())).toContain("#2 opened");
});
