import { createHash, randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { fileOf, scenario } from "tantra-acp/server";
import { expect, test, type Chat } from "../../support/chat.js";

const digest = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

async function attach(
  { page }: Chat,
  ...files: { name: string; mimeType: string; buffer: Buffer }[]
) {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Attach", exact: true }).click();
  await (await chooser).setFiles(files);
}

test("an upload outlives a reload in the draft, and another after Send", async ({
  chat,
  page,
  acp,
}) => {
  await acp.use(
    scenario(async (t) => t.say([digest(await t.readFile(t.content.find(fileOf)!))]), {
      accepts: ["*/*"],
    }),
  );
  const buffer = randomBytes(6_000_000);
  const progress = () =>
    page.getByRole("progressbar").evaluate((bar: HTMLProgressElement) => bar.value);
  await acp.addLatency(100);
  await attach(chat, { name: "отчёт.bin", mimeType: "", buffer });
  await expect.poll(progress).toBeGreaterThan(0.05);
  await page.reload();
  await expect.poll(progress).toBeGreaterThan(0.1);
  await chat.send("check");
  await expect(chat.log.getByRole("progressbar")).toBeVisible();
  await expect(page).toHaveURL(/session=/);
  await page.reload();
  await acp.addLatency(0);

  await expect(chat.replies).toContainText(digest(buffer));
  const begun = (await acp.frames()).filter(({ message }) =>
    /file\/begin/.test(Object(message).method),
  );
  expect([begun.length, (await acp.prompts()).length]).toEqual([1, 1]);
});

test("a picture is fetched once it is in view, and a file downloads whole", async ({
  chat,
  page,
  acp,
}) => {
  const sessionId = await acp.seed({ prompts: ["files", "stream 3000"] });
  await page.goto(
    `${acp.playgroundUrl}${acp.playgroundUrl.includes("?") ? "&" : "?"}session=${sessionId}`,
  );
  await expect(chat.replies.last()).toContainText("3000");
  expect(await acp.wireLog()).not.toContain("file/download");

  await chat.log.hover();
  await page.mouse.wheel(0, -100_000);
  await expect(chat.log.getByRole("img", { name: "orders.png" })).toHaveJSProperty(
    "naturalWidth",
    320,
  );
  const download = page.waitForEvent("download");
  await chat.button("Download orders.csv").click();
  expect((await download).suggestedFilename()).toBe("orders.csv");
  expect(await readFile(await (await download).path(), "utf8")).toMatch(/^month,orders\n.*160\n$/s);
});

test("HTML and SVG are cards, and no address of theirs is a page", async ({ chat, page }) => {
  const buffer = Buffer.from(
    '<svg xmlns="http://www.w3.org/2000/svg"><script>window.ran = 1</script></svg>',
  );
  await page.evaluate(() => {
    const create = URL.createObjectURL.bind(URL);
    const types: string[] = [];
    Object.assign(window, { types });
    URL.createObjectURL = (blob) => (types.push((blob as Blob).type), create(blob));
  });
  const files = { "a.svg": "image/svg+xml", "b.html": "text/html", "c.png": "image/png" };
  await attach(
    chat,
    ...Object.entries(files).map(([name, mimeType]) => ({ name, mimeType, buffer })),
  );
  await chat.button("Send").click();
  await expect(chat.replies).toContainText("I received c.png");
  for (const name of Object.keys(files)) {
    const download = page.waitForEvent("download");
    await chat.button(`Download ${name}`).click();
    expect(await readFile(await (await download).path())).toEqual(buffer);
  }
  await expect(chat.log.getByRole("img")).toHaveCount(0);
  const types = await page.evaluate(() => [...new Set<string>(Object(window).types)]);
  expect(types.toSorted()).toEqual(["application/octet-stream", "image/png"]);
});
