// @vitest-environment happy-dom
import { cleanup, fireEvent, screen } from "@testing-library/react";
import { createTestServer, scenario } from "tantra-acp/server";
import { renderWithAcp } from "tantra-acp/testing";
import { afterEach, describe, onTestFinished, test } from "vitest";
import * as apps from "./apps.js";

afterEach(cleanup);

const release = scenario(async (t) => {
  await t.say("One two three. ");
  await t.say((await t.approve("Deploy?")) ? "All done." : "Skipped.");
});

describe("ships", () => {
  test.each(Object.entries(apps))("%s", async (_name, App) => {
    const acp = await createTestServer({ scenario: release });
    onTestFinished(() => acp.close());
    renderWithAcp(<App id={await acp.seed()} />, { acp });
    fireEvent.click(await screen.findByText("Send"));
    fireEvent.click(await screen.findByText("Allow"));
    await screen.findByText(/^One two three\. All done\./);
  });
});
