import { waitFor, within } from "@testing-library/react";
import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { startChat } from "./chat.js";

const deploy = (approval) =>
  scenario(async (t) => {
    const { outcome } = await t.tool({ name: "deploy", approval });
    await t.say(`Turn ${t.turn} ${outcome}.`);
  });

test("a dialog shows the time left, and its call ends as expired", async () => {
  const { acp, chat } = await startChat(deploy({ expiresInMs: 90.5 * 60_000 }));
  await chat.send("go");
  expect((await chat.find("timer")).textContent).toBe("1 h 30 min left");
  await acp.passDeadline();
  await chat.untilGone("alertdialog");
  await chat.untilLogged("Expired");
  await chat.untilLogged("Turn 1 expired.");
});

test("Always allow is shown, saves the next click, and is taken back through an outage", async () => {
  const { acp, chat } = await startChat(deploy({ remember: true }));
  await chat.send("go");
  await chat.click("Always allow");
  await chat.untilLogged("Turn 1 succeeded.");
  const list = await chat.find("list", "Always allowed");
  expect(within(list).getByRole("listitem").textContent).toBe("deploy");
  await chat.send("again");
  await chat.untilLogged("Turn 2 succeeded.");
  expect(await acp.answers()).toHaveLength(1);

  await acp.refuseConnections();
  await acp.dropSockets();
  await chat.click("Ask again before running deploy");
  await waitFor(() =>
    expect(within(list).getByRole("listitem").getAttribute("aria-busy")).toBe("true"),
  );
  await chat.send("once more");
  await acp.acceptConnections();
  await chat.find("alertdialog");
  expect(list.isConnected).toBe(false);
});
