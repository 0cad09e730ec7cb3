import { fixture } from "../release/support/fixtures.js";
import { Chat, expect, test } from "../support/chat.js";

test("what a tab of 85f5dd8 kept comes back: a held prompt, a draft, a first prompt, and their files", async ({
  page,
  acp,
}) => {
  const released = fixture("85f5dd8", "browser.json");
  const sessionId = await acp.seed({ prompts: ["stream 2"] });
  const address = new URL(acp.playgroundUrl);
  const stored = JSON.stringify(released)
    .replaceAll(released.sessionId, sessionId)
    .replaceAll("ws://test/acp", acp.url.split("?")[0]);

  await page.route("**/blank", (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto(`${address.origin}/blank`);
  await page.evaluate(async ({ items, uploads }) => {
    for (const [key, value] of Object.entries(items)) sessionStorage.setItem(key, value);
    const opening = indexedDB.open("tantra-acp-uploads", 1);
    opening.addEventListener("upgradeneeded", () => {
      const files = opening.result.createObjectStore("files");
      files.createIndex("savedAt", "savedAt");
      for (const { key, name, type, text } of uploads)
        files.add({ file: new File([text], name, { type }), savedAt: Date.now() }, key);
    });
    await new Promise((resolve) => opening.addEventListener("success", resolve));
  }, JSON.parse(stored));

  address.searchParams.set("session", sessionId);
  await page.goto(address.href);
  const chat = new Chat(page);
  await expect(chat.replies.last()).toContainText("I received held.txt (text/plain, 11 B)");
  const field = page.getByRole("textbox", { name: "Message", exact: true });
  await expect(field).toHaveValue(/a draft/);
  await chat.button("Send").click();
  await expect(chat.replies.last()).toContainText("I received draft.txt (text/plain, 12 B)");

  // The first prompt had no session, so it is the draft of a new chat.
  address.searchParams.delete("session");
  await page.goto(address.href);
  await expect(field).toHaveValue(/a first prompt/);
  await chat.button("Send").click();
  await expect(chat.replies.last()).toContainText("I received first.txt (text/plain, 12 B)");
});
