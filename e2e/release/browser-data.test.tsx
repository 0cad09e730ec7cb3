// @vitest-environment jsdom
import { cleanup, render, screen } from "@testing-library/react";
import { AcpProvider, createAcpStore, useDraft } from "tantra-acp/react";
import { createTestServer, replay } from "tantra-acp/server";
import { AgentChat } from "tantra-acp/ui";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { fixture, RELEASES } from "./support/fixtures.js";

afterEach(cleanup);

async function testServer(options = {}) {
  const acp = await createTestServer(options);
  onTestFinished(() => acp.close());
  const open = () => {
    const store = createAcpStore({ url: "ws://test/acp", webSocketFactory: acp.webSocketFactory });
    onTestFinished(() => store.close());
    return store;
  };
  return { acp, open };
}

const NewChatDraft = () => <p data-testid="new-chat-draft">{useDraft(null)[0]}</p>;

// What 85f5dd8 kept has files, and so needs a browser: see e2e/browser/released-storage.spec.ts.
test("a tab's storage gives back its open session, its held prompt and its draft", async () => {
  const items = fixture("7dd418d", "session-storage.json");
  const [held] = JSON.parse(items["tantra-acp:ws://test/acp"]).prompts;
  const { acp, open } = await testServer();
  const sessionId = await acp.seed({ prompts: ["stream 2"] });
  for (const [key, value] of Object.entries<string>(items)) {
    sessionStorage.setItem(key, value.replaceAll(held.sessionId, sessionId));
  }

  render(
    <AcpProvider store={open()}>
      <AgentChat />
      <NewChatDraft />
    </AcpProvider>,
  );
  await expect.poll(() => screen.getByTestId("new-chat-draft").textContent).toBe("a first prompt");

  await expect.poll(() => screen.queryByRole("log")?.textContent).toContain("1 2 3");
  expect(await acp.prompts()).toMatchObject([{ commandId: held.commandId, text: "stream 3" }]);
});

/** Ids are made anew for each run. */
const withoutIds = (values: unknown[]) =>
  JSON.parse(JSON.stringify(values).replaceAll(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "id"));

test.each(RELEASES)("a recording of %s plays as it did then", async (release) => {
  const { history, entries, roster } = fixture(release, "recording-played.json");
  const { acp, open } = await testServer({
    scenario: replay(fixture(release, "recording.json")),
  });
  const sessionId = await acp.seed(history);
  const store = open();
  store.retain(sessionId);
  const now = () => store.getState().sessions.get(sessionId);
  await expect.poll(() => now()?.phase).toBe("live");

  expect(withoutIds(now().entries)).toMatchObject(withoutIds(entries));
  expect(roster).toHaveLength(3);
  expect(withoutIds(now().roster)).toMatchObject(withoutIds(roster));
});
