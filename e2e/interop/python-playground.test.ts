import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium, expect as expectOnPage } from "@playwright/test";
import { build, preview } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { launchOptions } from "../support/chromium.js";
import { cableTo } from "./support/cable.js";
import { startPythonServer } from "./support/python-server.js";
import { findPython } from "./support/python.js";

const python = findPython();
const eventually = expectOnPage.configure({ timeout: 20_000 });

/** Builds the playground from source, serves it, and returns its origin. */
async function servePlayground() {
  const outDir = await mkdtemp(join(tmpdir(), "playground-"));
  onTestFinished(() => rm(outDir, { recursive: true }));
  const root = fileURLToPath(new URL("../../playground", import.meta.url));
  const config = { root, logLevel: "error", build: { outDir } };
  await build(config);
  const site = await preview({ ...config, preview: { host: "127.0.0.1", port: 0 } });
  onTestFinished(() => site.close());
  return new URL(site.resolvedUrls.local[0]).origin;
}

test.skipIf(!python)(
  "against the Python server, the playground's approval survives a dropped socket and a reload",
  { timeout: 120_000 },
  async () => {
    const origin = await servePlayground();
    const server = await startPythonServer(python, [origin]);
    onTestFinished(() => server.close());
    const cable = await cableTo(server.port);
    onTestFinished(() => cable.close());
    const browser = await chromium.launch(launchOptions());
    onTestFinished(() => browser.close());

    const page = await browser.newPage();
    await page.goto(`${origin}/?${new URLSearchParams({ server: cable.url }).toString()}`);
    await page.getByRole("textbox", { name: "Message" }).fill("deploy");
    await page.getByRole("button", { name: "Send", exact: true }).click();
    const approval = page.getByRole("alertdialog");
    await eventually(approval).toContainText("Run deploy?");

    cable.unplug();
    const banner = page.getByText("Reconnecting").first();
    await eventually(banner).toBeVisible();
    await eventually(approval).toBeVisible();
    cable.plug();
    await eventually(banner).toBeHidden();
    await page.getByRole("button", { name: "Take control" }).last().click();
    await approval.getByRole("button", { name: "Allow" }).click();

    const replies = page.getByRole("log").locator('[data-kind="agent"]');
    await eventually(replies).toHaveText([/Deploying now\.$/, /That is settled\.$/]);
    const live = await replies.allTextContents();
    await page.reload();
    await eventually(replies).toHaveText(live);
    expect(live.join().match(/Deploying|settled/g)).toEqual(["Deploying", "settled"]);
  },
);
