import { expect, test } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";

const held = scenario(async (t) => {
  await t.say([`Hello, ${t.user}. `]);
  await t.gate("greeted");
  await t.say(["Bye."]);
});

/** Writes what it reads into the page. Without a `text` it resumes. */
async function read([api, text]) {
  const message = { id: "m1", role: "user", parts: [{ type: "text", text }] };
  const headers = { "content-type": "application/json" };
  const { body } = await (text
    ? fetch(`${api}?v=1`, { method: "POST", headers, body: JSON.stringify({ id: "c1", message }) })
    : fetch(`${api}/c1/stream`));
  for await (const piece of body.pipeThrough(new TextDecoderStream())) document.body.append(piece);
}

for (const [site, api, route] of [
  ["http://app.test", "/api/chat", "**/api/chat"],
  ["https://app.test", "/api/chat", "https://app.test/api/chat"],
  ["https://app.test", "https://api.test/chat", /api\.test\/chat$/],
  ["http://app.test", "http://api.test/chat", /api\.test\/chat$/],
]) {
  test(`${api} on ${site} streams, breaks and resumes`, async ({ acp, page }) => {
    await acp.use(held);
    await page.route(`${site}/`, (own) => own.fulfill({ contentType: "text/html", body: "" }));
    await acp.routeChat(page, route, "ada");
    await page.goto(site);
    const reading = page.evaluate(read, [api, "hi"]).catch((error) => error.message);
    await expect(page.locator("body")).toContainText("Hello, ada.");
    await acp.dropSockets();
    expect(await reading).toContain("network error");
    await acp.release("greeted");
    await page.evaluate(read, [api]);
    await expect(page.locator("body")).toContainText(/Bye\..*\[DONE\]/s);
  });
}

test("chatUrl is for this machine's pages alone", async ({ acp }) => {
  const statusFor = async (origin) =>
    (await fetch(`${acp.chatUrl}/c1/stream`, { headers: { origin } })).status;
  expect(await statusFor("http://localhost:3000")).toBe(204);
  expect(await statusFor("https://elsewhere.test")).toBe(404);
});
