import { expect, inBothDialects, test } from "../support/chat.js";
import { FIRST_HALF, release, WHOLE } from "../support/release.js";

test.beforeEach(({ acp }) => acp.use(release));

inBothDialects((extensions) => {
  test("a second tab follows the stream, and answers the approval", async ({ acp, chat }) => {
    await chat.send("ship it");
    const second = await chat.openSecondTab();
    await expect(second.replies).toHaveText([FIRST_HALF]);
    await acp.release("midway");
    await expect(chat.approval).toBeVisible();
    await expect(second.button("Take control")).toBeVisible({ visible: !extensions });
    await expect(second.approval).toBeVisible({ visible: extensions });

    if (!extensions) await second.takeControl();
    await expect(chat.button("Take control")).toBeVisible({ visible: !extensions });
    await second.deny();
    for (const tab of [chat, second]) {
      await expect(tab.replies).toHaveText([WHOLE, "Skipped."]);
      await expect(tab.approval).toBeHidden();
    }
    expect(await acp.answers()).toHaveLength(1);
  });

  test("two tabs take turns to write, and see one transcript", async ({ acp, chat }) => {
    await chat.send("a");
    const second = await chat.openSecondTab();
    await expect(second.replies).toHaveText(["Noted: a"]);
    await second.send("b");
    await expect(chat.replies).toHaveCount(2);
    await chat.send("c");
    for (const tab of [chat, second]) {
      await expect(tab.replies).toHaveText(["Noted: a", "Noted: b", "Noted: c"]);
    }
    expect(await acp.prompts()).toHaveLength(3);
  });

  test("an approval outlives the tab that was asked", async ({ acp, chat }) => {
    await acp.release("midway");
    await chat.send("ship it");
    await expect(chat.approval).toBeVisible();
    const second = await chat.openSecondTab();
    await expect(extensions ? second.approval : second.button("Take control")).toBeVisible();
    await chat.page.close();
    if (!extensions) await second.takeControl();
    await second.allow();
    await expect(second.replies).toHaveText([WHOLE, "Deployed."]);
  });
});
