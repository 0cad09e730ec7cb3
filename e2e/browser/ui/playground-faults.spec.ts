import { expect, test } from "tantra-acp/playwright";

const button = (page, name) => page.getByRole("button", { name });

async function inflict(page, fault) {
  await button(page, "Faults").click();
  await button(page, fault).click();
}

async function send(page, text) {
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await page.getByRole("button", { name: "Send", exact: true }).click();
}

async function drop(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([fileName, content]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([content], fileName));
      return transfer;
    },
    [name, text],
  );
  await page
    .getByRole("heading", { name: "Try to break it" })
    .dispatchEvent("drop", { dataTransfer });
}

test("the menu loses a prompt's response, and the prompt runs once", async ({ page, acp }) => {
  await page.goto(acp.playgroundUrl);
  await inflict(page, "Lose the next prompt's response");
  await send(page, "stream 3");
  await expect.poll(() => acp.wireLog()).toContain("#2 opened");
  await expect(page.getByRole("log")).toContainText("1 2 3");
  expect(await acp.prompts()).toHaveLength(1);
});

test("the server's faults need a server in the page", async ({ page, acp }) => {
  await page.goto(acp.playgroundUrl);
  await button(page, "Faults").click();
  await expect(button(page, "Restart the server")).toBeDisabled();
  await button(page, "Run the demo in this page").click();
  await expect(page.getByRole("textbox", { name: "Server" })).toHaveValue(/this-page/);
  await send(page, "deploy");
  await expect(page.getByRole("alertdialog")).toBeVisible();
  await inflict(page, "Restart the server");
  await expect(page.getByRole("log")).toContainText(/interrupted/i);
  expect(await acp.prompts()).toEqual([]);
});

test("a dropped recording plays, and a broken one says what is wrong", async ({ page, acp }) => {
  const recording = await acp.record(await acp.seed({ prompts: ["deploy"], answers: [true] }));
  await page.goto(acp.playgroundUrl);
  await drop(page, "broken.json", "{");
  await expect(page.getByRole("alert").filter({ hasText: "broken.json" })).toContainText("line 1");
  await drop(page, "deploy.json", JSON.stringify(recording));
  await expect(page.getByText("A recording is loaded")).toBeVisible();
  await send(page, "anything");
  await page.getByRole("alertdialog").getByRole("button", { name: "Allow" }).click();
  await expect(page.getByRole("log")).toContainText("Deployed.");
});
