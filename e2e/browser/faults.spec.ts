import { expect, inBothDialects, test } from "../support/chat.js";
import { FIRST_HALF, release, WHOLE } from "../support/release.js";

const sockets = async (acp) => (await acp.wireLog()).match(/^#\d+ opened$/gm).length;

/** Runs `fault`, and returns the wait for the page to be on a new socket. */
async function cutOff({ acp, chat }, fault) {
  const before = await sockets(acp);
  await fault();
  return async () => {
    await chat.redialUntil(async () => (await sockets(acp)) > before);
    await expect(chat.banner).toBeEmpty();
  };
}

/** The faults that cost a socket and nothing else. Each strikes, and returns what ends it. */
const OUTAGES = {
  "a dropped socket": (story) => cutOff(story, () => story.acp.dropSockets()),

  "a socket that the server closes": (story) => cutOff(story, () => story.acp.dropSockets(1012)),

  async "a half-open socket"({ acp, chat }) {
    const before = await sockets(acp);
    await acp.goHalfOpen();
    return async () => {
      // Nothing tells the page: only its own heartbeat can find out.
      const afterSilence = () => chat.page.clock.fastForward(15_000).then(() => sockets(acp));
      await expect.poll(afterSilence, { intervals: [50, 50, 250] }).toBeGreaterThan(before);
    };
  },

  async "refused connections"(story) {
    const { acp, chat } = story;
    await acp.refuseConnections();
    const reconnect = await cutOff(story, () => acp.dropSockets());
    await chat.redialUntil(async () => (await acp.wireLog()).includes("turned away"));
    await expect(chat.banner).toContainText("Reconnecting");
    return () => acp.acceptConnections().then(reconnect);
  },

  async "expired credentials"({ acp, chat }) {
    await acp.expireCredentials();
    await chat.redialUntil(async () => (await acp.wireLog()).includes("have expired"));
    await expect(chat.banner).toContainText("Reconnecting");
    return () => chat.page.goto(chat.page.url().replace("token=first", "token=second"));
  },
};

async function streaming({ acp, chat }) {
  await acp.use(release);
  await chat.send("ship it");
  await acp.reached("midway");
  await expect(chat.replies).toHaveText([FIRST_HALF]);
}

async function awaitingApproval({ acp, chat }) {
  await acp.use(release);
  await acp.release("midway");
  await chat.send("ship it");
  await expect(chat.approval).toContainText("Run deploy?");
}

/** Nothing was lost or doubled, on the page or in the server. */
async function expectDeployedOnce({ acp, chat }, ...laterPrompts) {
  const noted = laterPrompts.map((text) => `Noted: ${text}`);
  await expect(chat.replies).toHaveText([WHOLE, "Deployed.", ...noted]);
  await expect(chat.prompts).toHaveText(["ship it", ...laterPrompts]);
  await expect(chat.approval).toBeHidden();
  expect((await acp.prompts()).map(({ text }) => text)).toEqual(["ship it", ...laterPrompts]);
  expect(await acp.answers()).toHaveLength(1);
}

inBothDialects((extensions) => {
  for (const [moment, arrive, goOn] of [
    ["during streaming", streaming, (acp) => acp.release("midway")],
    ["during an approval", awaitingApproval, () => {}],
  ] as const) {
    test.describe(moment, () => {
      for (const [name, strike] of Object.entries(OUTAGES)) {
        test(`the turn outlives ${name}`, async ({ acp, chat, page }) => {
          if (name === "a half-open socket") await page.clock.install().then(() => page.reload());
          if (name === "expired credentials") await page.goto(`${acp.playgroundUrl}/?token=first`);
          await arrive({ acp, chat });
          const recover = await strike({ acp, chat });
          await goOn(acp);
          await recover();
          if (!extensions) await chat.takeControl();
          await chat.allow();
          await expectDeployedOnce({ acp, chat });
        });
      }

      test("a prompt whose response is lost runs once", async ({ acp, chat }) => {
        await arrive({ acp, chat });
        const reconnect = await cutOff({ acp, chat }, () => acp.loseResponse("session/prompt"));
        await chat.send("and then");
        await reconnect();
        await expect(chat.queue).toHaveText([/and then/]);
        await goOn(acp);
        if (!extensions) await chat.takeControl();
        await chat.allow();
        await expectDeployedOnce({ acp, chat }, "and then");
      });

      test("a slow line delivers everything, in order", async ({ acp, chat }) => {
        await arrive({ acp, chat });
        await acp.addLatency(150);
        await chat.send("and then");
        await goOn(acp);
        await chat.allow();
        await expectDeployedOnce({ acp, chat }, "and then");
      });

      test("a restart interrupts the turn, and the next one runs", async ({ acp, chat }) => {
        await arrive({ acp, chat });
        const said = await chat.replies.innerText();
        const reconnect = await cutOff({ acp, chat }, () => acp.restart());
        await reconnect();
        await expect(chat.log).toContainText("Turn interrupted");
        await expect(chat.approval).toBeHidden();
        await chat.send("again");
        await expect(chat.replies).toHaveText([said, "Noted: again"]);
        expect(await acp.answers()).toEqual([]);
      });

      test("a stolen writer strands no approval", async ({ acp, chat }) => {
        await arrive({ acp, chat });
        await acp.stealWriter();
        await goOn(acp);
        await expect(chat.replies).toHaveText([WHOLE]);
        await expect(chat.button("Take control")).toBeVisible({ visible: !extensions });
        if (!extensions) {
          await expect(
            chat.button("Allow").and(chat.page.locator('[aria-disabled="false"]')),
          ).toBeHidden();
          await chat.takeControl();
        }
        await chat.allow();
        await expectDeployedOnce({ acp, chat });
      });

      test("a session that is deleted elsewhere says so", async ({ acp, chat, page }) => {
        await arrive({ acp, chat });
        await acp.deleteSession();
        await expect(page.getByText("This session does not exist, or was deleted.")).toBeVisible();
        await expect(chat.approval).toBeHidden();
        await expect(chat.button("Stop")).toBeHidden();
        await chat.button("New session").click();
        await expect(page.getByText("This session does not exist")).toBeHidden();
        await chat.send("afresh");
        await expect(chat.replies).toHaveText(["Noted: afresh"]);
      });
    });
  }

  test("during streaming, text and a prompt outlast an unavailable store", async ({
    acp,
    chat,
  }) => {
    await streaming({ acp, chat });
    await acp.makeStoreUnavailable();
    await acp.release("midway");
    await chat.send("and then");
    await expect(chat.log).toContainText("Not sent");
    await expect(chat.replies).toHaveText([FIRST_HALF]);
    await acp.restoreStore();
    await expect(chat.replies).toHaveText([WHOLE]);
    await chat.button("Retry").click();
    await chat.allow();
    await expectDeployedOnce({ acp, chat }, "and then");
  });

  test("an approval that an unavailable store cannot take goes through afterwards", async ({
    acp,
    chat,
  }) => {
    await awaitingApproval({ acp, chat });
    await acp.makeStoreUnavailable();
    await chat.allow();
    await expect.poll(() => acp.wireLog()).toContain('"code":"unavailable"');
    await acp.restoreStore();
    // Over the profile, the answer cost the writer, and the one claim that a click may make has failed.
    if (!extensions) {
      await chat.takeControl();
      await chat.allow();
    }
    await expectDeployedOnce({ acp, chat });
  });
});
