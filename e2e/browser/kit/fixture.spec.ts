import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { test as plain, mergeTests } from "@playwright/test";
import { replay } from "tantra-acp/server";
import { WebSocket } from "ws";
import { Chat, expect, test } from "../../support/chat.js";
import { FIRST_HALF, release, WHOLE } from "../../support/release.js";

const APP_SOCKET = "wss://app.test/acp";
const appPage = (acp) => `${acp.playgroundUrl}/?server=${APP_SOCKET}`;

test.describe("an app with a WebSocket URL of its own", () => {
  test.use({ acpRoute: APP_SOCKET, acpOptions: { scenario: release } });

  test("reaches the test's server unchanged, faults and reloads included", async ({
    acp,
    page,
  }) => {
    const chat = new Chat(page);
    await page.goto(appPage(acp));
    await chat.send("ship it");
    await expect(chat.replies).toHaveText([FIRST_HALF]);

    await acp.refuseConnections();
    await acp.dropSockets();
    await chat.redialUntil(async () => (await acp.wireLog()).includes("turned away"));
    await acp.release("midway");
    await acp.acceptConnections();
    await chat.redialUntil(() => chat.approval.isVisible());

    await page.reload();
    await expect.poll(() => acp.wireLog()).toContain("#2 closed");
    await chat.allow();
    await expect(chat.replies).toHaveText([WHOLE, "Deployed."]);
  });

  for (const route of ["wss://other.test/acp", "**/acp", /other\.test\/acp$/]) {
    test(`is routed by ${route} whatever its query`, async ({ acp, page }) => {
      await acp.route(page, route);
      await page.goto(appPage(acp));
      await page.evaluate(() => new WebSocket("wss://other.test/acp?token=a/b").url);
      await expect.poll(() => acp.wireLog()).toContain("#2 opened");
    });
  }

  test("can be routed in a further context", async ({ acp, browser }) => {
    const context = await browser.newContext();
    await acp.route(context, /app\.test/);
    const chat = new Chat(await context.newPage());
    await chat.page.goto(appPage(acp));
    await chat.send("hi");
    await expect(chat.replies).toHaveText(["Noted: hi"]);
    await context.close();
  });
});

test("a page of another site cannot open the test's socket", async ({ acp }) => {
  const socket = new WebSocket(acp.url, { origin: "https://elsewhere.test" });
  await expect(once(socket, "open")).rejects.toThrow("403");
});

const merged = mergeTests(test, plain.extend({ user: "Ada" }));

merged("a team's own fixtures merge with it", async ({ acp, page, user }) => {
  const id = await acp.seed({ prompts: ["survey"], answers: ["small", user] });
  await page.goto(`${acp.playgroundUrl}/?session=${id}`);
  await expect(page.getByRole("log")).toContainText("One small for Ada.");
});

test("a session that is exported from the playground plays again", async ({ acp, chat, page }) => {
  await acp.use(release);
  await acp.release("midway");
  await chat.send("ship it");
  await chat.allow();
  await expect(chat.replies).toHaveCount(2);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export" }).click(),
  ]);

  await acp.use(replay(await readFile(await download.path(), "utf8")));
  await chat.button("New session").click();
  await expect(chat.replies).toHaveCount(0);
  await chat.send("once more");
  await chat.allow();
  await expect(chat.replies).toHaveText([WHOLE, "Deployed."]);
});

test("a failed test says what the scenario waits on, and has the wire log attached", async () => {
  const cli = createRequire(import.meta.url).resolve("@playwright/test/cli");
  const config = join(import.meta.dirname, "failing");
  const args = [cli, "test", "-c", config, "--reporter=json", "--output", test.info().outputPath()];
  const { stdout } = await promisify(execFile)(process.execPath, args).catch((failure) => failure);
  const [failed, passed] = JSON.parse(stdout).suites[0].specs.map(
    (spec) => spec.tests[0].results[0],
  );

  expect(failed.error.message).toContain('Gate "built" was not reached');
  expect(failed.error.message).toContain("no prompt has arrived");
  const log = failed.attachments.find(({ name }) => name === "acp-wire-log");
  expect(await readFile(log.path, "utf8")).toMatch(/#1 --> .*"initialize"/);
  expect(passed).toMatchObject({ status: "passed", attachments: [] });
});
