// @vitest-environment jsdom
import { cleanup, render, screen } from "@testing-library/react";
import { AcpProvider, createAcpStore } from "tantra-acp/react";
import { createTestServer, replay } from "tantra-acp/server";
import { AgentChat } from "tantra-acp/ui";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { fixture, released } from "./support/released.js";

afterEach(cleanup);

test("a tab's storage gives back its open session, its held prompt and its draft", async () => {
  const items = JSON.parse(fixture("session-storage.json"));
  const [held] = JSON.parse(items["tantra-acp:ws://test/acp"]).prompts;
  const acp = await createTestServer();
  onTestFinished(() => acp.close());
  const sessionId = await acp.seed({ prompts: ["stream 2"] });
  for (const [key, value] of Object.entries<string>(items)) {
    sessionStorage.setItem(key, value.replaceAll(held.sessionId, sessionId));
  }

  const store = createAcpStore({ url: "ws://test/acp", webSocketFactory: acp.webSocketFactory });
  onTestFinished(() => store.close());
  render(
    <AcpProvider store={store}>
      <AgentChat />
    </AcpProvider>,
  );
  expect(screen.getByRole("textbox", { name: "Message" })).toHaveProperty(
    "value",
    "a first prompt",
  );

  await expect.poll(() => screen.queryByRole("log")?.textContent).toContain("1 2 3");
  expect(await acp.prompts()).toMatchObject([{ commandId: held.commandId, text: "stream 3" }]);
});

test("a recording plays as it did in the release", async () => {
  const recording = fixture("recording.json");
  const history = {
    prompts: ["hello", "deploy", "survey", "edit", "team"],
    answers: [true, "large", "Ada"],
  };
  async function recordedAgain(server) {
    const acp = await server.createTestServer({ scenario: server.replay(recording) });
    onTestFinished(() => acp.close());
    const { turns, children } = await acp.record(await acp.seed(history));
    return { turns, children };
  }
  const then = await recordedAgain(await released("server"));
  expect(then.children).toHaveLength(3);
  expect(await recordedAgain({ createTestServer, replay })).toMatchObject(then);
});
