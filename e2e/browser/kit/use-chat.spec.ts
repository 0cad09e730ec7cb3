import { once } from "node:events";
import { createServer } from "node:http";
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

async function streamsBreaksAndResumes({ acp, page }, api) {
  await acp.use(held);
  const reading = page.evaluate(read, [api, "hi"]).catch((error) => error.message);
  await expect(page.locator("body")).toContainText("Hello, ada.");
  await acp.dropSockets();
  expect(await reading).toContain("network error");
  await acp.refuseConnections();
  await expect(page.evaluate(read, [api])).rejects.toThrow("Failed to fetch");
  await acp.acceptConnections();
  await acp.release("greeted");
  await page.evaluate(read, [api]);
  await expect(page.locator("body")).toContainText(/Bye\..*\[DONE\]/s);
}

for (const [api, route] of [
  ["/api/chat", "**/api/chat"],
  ["https://api.test/chat", /api\.test\/chat$/],
]) {
  test(`a route for ${api} streams, breaks and resumes`, async ({ acp, page }) => {
    await page.route("https://app.test/", (own) =>
      own.fulfill({ contentType: "text/html", body: "" }),
    );
    await acp.routeChat(page, route, "ada");
    await page.goto("https://app.test");
    await streamsBreaksAndResumes({ acp, page }, api);
  });
}

test("so does chatUrl, from another port", async ({ acp, page }) => {
  const site = createServer((_request, response) => response.end("<!doctype html><body>"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  await page.goto(`http://127.0.0.1:${site.address().port}`).finally(() => site.close());
  await acp.signIn("ada");
  await streamsBreaksAndResumes({ acp, page }, acp.chatUrl);
});

test("chatUrl is for this machine's pages alone", async ({ acp }) => {
  const statusFor = async (origin) =>
    (await fetch(`${acp.chatUrl}/c1/stream`, { headers: { origin } })).status;
  expect(await statusFor("http://localhost:3000")).toBe(204);
  expect(await statusFor("https://elsewhere.test")).toBe(404);
});
