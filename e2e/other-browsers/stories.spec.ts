import { test as base, expect } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";
import { FIRST_HALF, release, WHOLE } from "../support/release.js";
import { firefox, webkit, type Driver } from "./drivers.js";
import { KEYS, LOG, Tab } from "./tab.js";

const test = base.extend<{ tab: Tab }, { driver: Driver }>({
  driver: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, provide, { project }) => {
      const driver = await (project.name === "firefox" ? firefox() : webkit());
      await provide(driver);
      await driver.close();
    },
    { scope: "worker", timeout: 120_000 },
  ],
  async tab({ driver, acp }, provide) {
    await driver.goto(acp.playgroundUrl);
    await provide(new Tab(driver));
    await driver.goto("about:blank");
  },
});

const poll = <Value>(read: () => Promise<Value>) =>
  expect.poll(() => read().catch(String), { intervals: [100] });

test("a reload and a dropped socket lose and double nothing, and the approval is answered", async ({
  tab,
  acp,
}) => {
  await acp.use(release);
  await tab.send("ship it");
  await poll(tab.replies).toEqual([FIRST_HALF]);
  await tab.driver.reload();
  await poll(tab.replies).toEqual([FIRST_HALF]);
  await acp.dropSockets();
  await acp.release("midway");
  await poll(tab.replies).toEqual([WHOLE]);

  await tab.driver.reload();
  await tab.click("Allow");
  await poll(tab.replies).toEqual([WHOLE, "Deployed."]);
  expect(await tab.texts('[data-kind="user"] p')).toEqual(["ship it"]);
});

test("a user denies a deploy, answers two questions and stops a turn", async ({ tab }) => {
  const lastReply = async () => (await tab.replies()).at(-1);
  await tab.send("deploy");
  await tab.click("Deny");
  await poll(lastReply).toBe("Skipped. Production is unchanged.");

  await tab.send("survey");
  await tab.click("medium");
  await poll(() =>
    tab.on("[role=alertdialog]", "name", (ask) => ask.contains(document.activeElement)),
  ).toBe(true);
  await tab.type("Ada");
  await tab.click("Submit");
  await poll(lastReply).toBe("One medium for Ada.");

  await tab.send("slow");
  await poll(lastReply).toContain("1 2");
  await tab.click("Stop");
  await poll(() => tab.texts(".acp-turn-end")).toEqual(["Turn cancelled"]);
});

test("a draft outlasts a reload, and a subagent opens from the roster", async ({ tab }) => {
  await tab.send("team");
  // Until the whole team is done, rows come and move the one that is to be clicked.
  async function teamIsDone() {
    const team = ["researcher Finished", "profiler Finished", "writer Finished"];
    await poll(() => tab.texts(".acp-roster button")).toEqual(team);
    await poll(tab.replies).toHaveLength(3);
  }
  await teamIsDone();
  await tab.type("half a thought");
  await tab.driver.reload();
  await poll(() => tab.on("textarea", "Message", (field) => field.value)).toBe("half a thought");
  await teamIsDone();
  await tab.click("writer", ".acp-roster button");
  await poll(tab.replies).toEqual([expect.stringContaining("starts faster")]);
});

test("Markdown has its math, colours and directions", async ({ tab }) => {
  await tab.send("markdown");
  await poll(() => tab.texts(".acp-preview")).toEqual([expect.stringContaining("✗ adds jitter")]);
  const stacked = ({ children: [above, below] }) =>
    above.getBoundingClientRect().bottom <= below.getBoundingClientRect().top;
  await poll(() => tab.on("mfrac", "", stacked)).toBe(true);
  const colour = (element) => getComputedStyle(element).color;
  expect(await tab.on("[data-syntax]", "def", colour)).not.toBe(await tab.on("pre", "def", colour));
  expect(await tab.on("p", "React", (block) => getComputedStyle(block).direction)).toBe("rtl");
  expect(await tab.on(LOG, "", (log) => log.scrollWidth - log.clientWidth)).toBe(0);
});

test("a selection in the block that streams stays", async ({ tab, acp }) => {
  await acp.use(release);
  await tab.send("ship it");
  await poll(tab.replies).toEqual([FIRST_HALF]);
  await tab.on(`${LOG} p`, FIRST_HALF, ({ firstChild }) =>
    getSelection().setBaseAndExtent(firstChild, 4, firstChild, 7),
  );
  await acp.release("midway");
  await poll(tab.replies).toEqual([WHOLE]);
  expect(await tab.on(LOG, "", () => String(getSelection()))).toBe("two");
});

test("the view follows a stream, stays where the reader scrolls to, and follows again", async ({
  tab,
  acp,
}) => {
  await acp.use(
    scenario(async (t) => {
      for (const part of ["one", "two", "three", "four"]) {
        await t.say([`${"A paragraph.\n\n".repeat(40)}End of ${part}.\n\n`]);
        await t.gate(part);
      }
    }),
  );
  const followsTo = async (text: string) => {
    await poll(tab.replies).toEqual([expect.stringContaining(text)]);
    await poll(tab.gap).toBeLessThan(2);
  };
  await tab.send("go");
  await followsTo("End of one.");

  await tab.wheel(-200);
  await poll(tab.gap).toBeGreaterThan(50);
  await tab.stillness();
  const reading = await tab.top("End of one.");
  await acp.release("one");
  await poll(tab.replies).toEqual([expect.stringContaining("End of two.")]);
  await tab.stillness();
  expect(await tab.top("End of one.")).toBeCloseTo(reading, 0);

  await tab.click("Jump to latest");
  await acp.release("two");
  await followsTo("End of three.");

  await tab.type(KEYS.home);
  await poll(tab.scrollTop).toBe(0);
  await tab.type(KEYS.end);
  await poll(tab.gap).toBeLessThan(2);
  await acp.release("three");
  await followsTo("End of four.");
});

test("a long session opens at its end, and earlier pages come in without moving the text", async ({
  tab,
  acp,
}) => {
  test.slow();
  await acp.use(
    scenario(async (t) => {
      for (let row = 1; row <= 30; row++) {
        await t.say([`Row ${t.text}-${row}.${"\n\nMore.".repeat(row % 3)}`]);
        await t.endMessage();
      }
    }),
  );
  const sessionId = await acp.seed({ prompts: Array.from("abcdefg") });
  await tab.driver.goto(`${acp.playgroundUrl}?session=${sessionId}`);
  await poll(tab.replies).toContain("Row g-30.");
  await poll(tab.gap).toBeLessThan(2);
  expect(await tab.texts(".acp-earlier")).toHaveLength(1);

  const atStart = async () =>
    (await tab.scrollTop()) === 0 && (await tab.replies())[0].startsWith("Row a-1.");
  while (!(await atStart())) {
    const drift = await tab.on(LOG, "", async (log) => {
      const { top } = log.getBoundingClientRect();
      const seen = [...log.querySelectorAll("p")].find(
        (block) => block.getBoundingClientRect().top > top,
      );
      const [before, step] = [seen.getBoundingClientRect().top, Math.min(log.scrollTop, 1000)];
      log.scrollTop -= step;
      for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame);
      return seen.getBoundingClientRect().top - before - step;
    });
    expect(Math.abs(drift)).toBeLessThan(2);
  }
  expect(await tab.texts(".acp-earlier")).toHaveLength(0);
  expect((await tab.replies()).length).toBeLessThan(150);
  await tab.click("Jump to latest");
  await poll(tab.replies).toContain("Row g-30.");
});
