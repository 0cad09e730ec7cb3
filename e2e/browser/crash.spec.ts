import { expect, test } from "@playwright/test";
import { Chat } from "../support/chat.js";
import { startCli } from "../support/cli.js";

let server;
test.afterEach(() => server?.kill());

test("after SIGKILL in mid-stream, the transcript is whole and the chat goes on", async ({
  page,
}) => {
  const store = test.info().outputPath("sessions.db");
  server = await startCli("--port", "0", "--store", store);
  const chat = new Chat(page);
  await page.goto(server.url);
  await chat.send("slow");
  await expect(chat.replies).toContainText("1 2 3");
  await chat.send("stream 3");
  await expect(chat.queue).toHaveCount(1);

  await server.kill();
  await expect(chat.banner).toContainText("Reconnecting");
  const seen = await chat.replies.innerText();
  await chat.send("stream 5");
  server = await startCli("--port", server.port, "--store", store);
  await chat.redialUntil(async () => (await chat.banner.innerText()) === "");

  await expect(chat.replies).toHaveText([/^Counting/, "1 2 3", "1 2 3 4 5"]);
  await expect(chat.prompts).toHaveText(["slow", "stream 3", "stream 5"]);
  await expect(chat.log.getByText("Turn interrupted")).toHaveCount(1);
  // The server may have stored a number that it did not live to send.
  const counted = await chat.replies.first().innerText();
  const numbers = counted.match(/\d+/g).map(Number);
  expect(counted).toContain(seen);
  expect(numbers).toEqual(numbers.map((_, index) => index + 1));

  await page.reload();
  await expect(chat.replies).toHaveText([counted, "1 2 3", "1 2 3 4 5"]);
});

test("an approval of a durable turn outlives SIGKILL, and a tool runs in the page", async ({
  page,
}) => {
  const store = test.info().outputPath("sessions.db");
  server = await startCli("--port", "0", "--store", store);
  const chat = new Chat(page);
  await page.goto(server.url);
  await chat.send("refund");
  await expect(chat.approval).toBeVisible();

  await server.kill();
  await expect(chat.banner).toContainText("Reconnecting");
  await expect(chat.approval).toBeVisible();
  server = await startCli("--port", server.port, "--store", store);
  await chat.redialUntil(async () => (await chat.banner.innerText()) === "");
  await chat.allow();
  await expect(chat.replies).toHaveText([/^Order A-17/, "Refunded 50."]);

  await chat.send("viewport");
  await expect(chat.replies.last()).toContainText(`${page.viewportSize().width} ×`);
});
