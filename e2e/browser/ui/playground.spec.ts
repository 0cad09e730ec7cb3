import { expect, test } from "tantra-acp/playwright";
import { startDevServer } from "tantra-acp/server/node";
import { scenario } from "tantra-acp/server";
import { button, send } from "./page.js";

test("a demo prompt is one click, and the URL holds its session", async ({ page, acp }) => {
  await page.goto(acp.playgroundUrl);
  await page.getByRole("button", { name: /^hello/ }).click();
  const log = page.getByRole("log");
  await expect(log.getByRole("table")).toBeVisible();
  await button(page.getByRole("group", { name: "Demo prompts" }), "fail").click();
  await expect(log).toContainText("Turn failed");

  const first = page.url();
  await button(page, "New session").click();
  await expect(page).toHaveURL((url) => url.searchParams.has("session") && url.href !== first);
  await page.goBack();
  await expect(log).toContainText("Turn failed");
});

test("the inspector shows a dropped socket resume after its last cursor", async ({ page, acp }) => {
  await acp.use(scenario((t) => t.say("Done.")));
  await page.goto(acp.playgroundUrl);
  await button(page, "Wire").click();
  await send(page, "go");
  const frames = page.getByRole("region", { name: "Wire inspector" }).getByRole("listitem");
  const end = frames.filter({ hasText: /state_update \d+\.0$/ });
  await expect(end).toHaveCount(1);
  const cursor = (await end.textContent())!.split(" ").at(-1);

  await button(page, "Drop socket").click();
  const resume = frames.filter({ hasText: "session/resume" }).first();
  await expect(resume).toContainText(`after ${cursor}`);
  await resume.click();
  await expect(resume).toContainText('"type": "_tantra_after"');
});

test("a prompt written while offline runs once the connection is back", async ({ page, acp }) => {
  await acp.use(scenario((t) => t.say(`Heard ${t.text}.`)));
  await page.goto(acp.playgroundUrl);
  await send(page, "one");
  const log = page.getByRole("log");
  await expect(log).toContainText("Heard one.");
  await button(page, "Offline").click();
  await expect(page.getByRole("status")).toContainText("Reconnecting");
  await send(page, "two");
  await expect(log).toContainText("Waiting to be sent");
  await button(page, "Offline").click();
  await expect(log).toHaveText("You: oneHeard one.You: twoHeard two.");
});

test("the second client watches, and answers without taking control", async ({ page, acp }) => {
  await page.goto(acp.playgroundUrl);
  await send(page, "deploy");
  await expect(button(page, "Allow")).toBeEnabled();
  await button(page, "Second client").click();
  const [a, b] = ["Client A", "Client B"].map((name) => page.getByRole("region", { name }));
  await button(b, "Allow").click();
  await expect(a.getByRole("log")).toContainText("Deployed.");
  await expect(b).toContainText("Reader");
});

test("the server field connects elsewhere, and keeps the page's token at home", async ({
  page,
  acp,
}) => {
  const other = await startDevServer({
    port: 0,
    store: "memory",
    scenario: scenario((t) => t.say("From elsewhere.")),
  });
  try {
    const dialled: string[] = [];
    page.on("websocket", (socket) => dialled.push(socket.url()));
    await page.goto(`${acp.playgroundUrl}?token=secret`);
    await expect.poll(() => dialled).toEqual([`${acp.url}?token=secret`]);

    const server = page.getByRole("textbox", { name: "Server" });
    await server.fill("nonsense");
    await server.press("Enter");
    await expect(page.getByRole("alert")).toContainText("Expected an address");

    await server.fill(other.url);
    await server.press("Enter");
    await send(page, "hi");
    await expect(page.getByRole("log")).toContainText("From elsewhere.");
    expect(dialled.at(-1)).toBe(other.webSocketUrl);
  } finally {
    await other.close();
  }
});

test("the room demo names the author of each reply", async ({ page, acp }) => {
  await page.goto(acp.playgroundUrl);
  await page.getByRole("button", { name: /^@coder write a greeting/ }).click();
  const authors = page.getByRole("log").locator(".acp-author");
  await expect(authors.first()).toHaveText(/coder/i);
  await button(page, "@reviewer").click();
  await expect(authors.last()).toHaveText(/reviewer/i);
});

test("behind a proxy, the page dials under the same path", async ({ page, acp }) => {
  const mounted = new URL("tools/chat/", acp.playgroundUrl).href;
  await page.route(`${mounted}**`, async (route) => {
    const url = route.request().url().replace("/tools/chat", "");
    await route.fulfill({ response: await route.fetch({ url }) });
  });
  await page.goto(mounted);
  const socket = acp.url.replace("/acp", "/tools/chat/acp");
  await expect(page.getByRole("textbox", { name: "Server" })).toHaveValue(socket);
});

test("offline, Export says why not, and the second client's prompt stays in sight", async ({
  page,
  acp,
}) => {
  await page.setViewportSize({ width: 320, height: 1200 });
  await page.goto(acp.playgroundUrl);
  await send(page, "one");
  const link = page.getByRole("link", { name: "Export" });
  await expect(link).toBeInViewport({ ratio: 1 });
  await button(page, "Second client").click();
  const second = page.getByRole("region", { name: "Client B" });
  await expect(second.getByRole("log")).toContainText("You said: one");

  await acp.refuseConnections();
  await acp.dropSockets();
  await expect(second.getByRole("status")).toContainText("Reconnecting");
  await link.click();
  await expect(page.getByRole("alert")).toContainText("Cannot export");
  await send(second, "two");
  await expect(second.getByRole("log")).toContainText("two");
  await page.reload();
  await acp.acceptConnections();
  await expect(second.getByRole("log")).toContainText(/You said: one.*You: two/s);
});

test("the inspector filters, and does not take the heartbeat for an error", async ({
  page,
  acp,
}) => {
  await page.clock.install();
  await page.goto(acp.playgroundUrl);
  await button(page, "Wire").click();
  const frames = page.getByRole("region", { name: "Wire inspector" }).getByRole("listitem");
  await expect(async () => {
    await page.clock.runFor(2000);
    expect(await frames.filter({ hasText: "pong" }).count()).toBeGreaterThan(0);
  }).toPass({ intervals: [50] });
  await expect(frames.filter({ hasText: "error" })).toHaveCount(0);
  await page.getByRole("searchbox", { name: "Filter frames" }).fill("session/WATCH_LIST");
  await expect(frames.first()).toContainText("session/watch_list");
  await expect(frames.filter({ hasNotText: "session/watch_list" })).toHaveCount(0);

  // What a row shows finds it, also after hundreds of later frames.
  const row = await frames.last().textContent();
  await page.getByRole("searchbox", { name: "Filter frames" }).fill("");
  await send(page, "stream 300");
  await expect(page.getByText(/earlier frames/)).toBeVisible();
  await page.getByRole("searchbox", { name: "Filter frames" }).fill(row);
  await expect(frames.last()).toContainText("session/watch_list");
});
