import { render, screen } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { AcpProvider } from "tantra-acp/react";
import { renderWithAcp } from "tantra-acp/testing";
import { AgentChat } from "tantra-acp/ui";
import { afterEach, expect, test, vi } from "vitest";
import { serveOverMsw } from "../support/msw.js";
import { basics } from "../support/scenarios.js";
import { openTab, startServer } from "../support/tabs.js";

const URL = "ws://test/acp";
const OWN_CHATS = {
  scenario: basics,
  user: { principal: "ada" },
  scope: ({ principal }) => ({ owner: principal }),
  policy: ({ auth, root }) => root.metadata.owner === auth.principal,
};

afterEach(() => sessionStorage.clear());

const field = () => screen.queryByRole("textbox", { name: "Message" });
const untilDraft = (text) => expect.poll(() => field()?.value).toBe(text);
const untilShown = (text) => expect.poll(() => document.body.textContent).toContain(text);

test("a page whose user signs out says to sign in, and keeps their chat for them", async () => {
  const { acp } = renderWithAcp(<AgentChat />, OWN_CHATS);
  await userEvent.type(field(), "one{Enter}");
  await untilShown("Got one.");
  await userEvent.type(field(), "secret");
  await acp.signOut();
  await untilShown("Sign in to continue.");
  expect(document.body.textContent).not.toMatch(/Got one|secret|Write a prompt/);
  expect(field()).toBeNull();

  await acp.signIn("bob");
  await untilDraft("");
  await acp.signIn("ada");
  await untilDraft("secret");
  await untilShown("Got one.");
});

test("a change of `user` starts empty and connects anew, and `onError` hears of a refusal", async () => {
  const acp = await startServer(OWN_CHATS);
  const id = await acp.seed({ prompts: ["one"] });
  serveOverMsw(acp, URL);
  const onError = vi.fn();
  const app = (user) => (
    <AcpProvider url={URL} user={user} onError={(error) => onError(error.code)}>
      <AgentChat sessionId={id} />
    </AcpProvider>
  );
  const { rerender, unmount } = render(app("ada"));
  await untilShown("Got one.");
  await userEvent.type(field(), "secret");
  await acp.signOut();
  rerender(app("bob"));
  expect(document.body.textContent).not.toMatch(/Got one|secret/);
  await expect.poll(() => onError.mock.calls).toContainEqual(["unauthorized"]);
  unmount();
});

test("a store of the app's own shows its next provider nothing before the handshake", async () => {
  const acp = await startServer(OWN_CHATS);
  const id = await acp.seed({ prompts: ["one"] });
  const { store } = openTab(acp);
  const app = (
    <AcpProvider store={store}>
      <AgentChat sessionId={id} />
    </AcpProvider>
  );
  const first = render(app);
  await untilShown("Got one.");
  await userEvent.type(field(), "secret");
  first.unmount();
  await acp.refuseConnections();
  render(app);
  expect(document.body.textContent).not.toMatch(/Got one|secret/);

  await userEvent.type(field(), "more");
  await acp.acceptConnections();
  store.retry();
  await untilDraft("secret\nmore");
});

test("an earlier release's drafts show only to a user who may open their session", async () => {
  const acp = await startServer(OWN_CHATS);
  const id = await acp.seed({ prompts: ["one"] });
  sessionStorage.setItem(`tantra-acp:${URL}:v1:draft:${id}`, "secret draft");
  sessionStorage.setItem(`tantra-acp:${URL}:v1:draft:`, "secret of nobody");
  sessionStorage.setItem("tantra-acp:v1:unsent", '["secret first prompt"]');
  sessionStorage.setItem("tantra-acp:v1:open-sessions", JSON.stringify([id]));
  await acp.signIn("bob");
  const tab = openTab(acp, { storage: sessionStorage });
  const app = (sessionId) => (
    <AcpProvider store={tab.store}>
      <AgentChat sessionId={sessionId} />
    </AcpProvider>
  );
  const { rerender } = render(app(id));
  await untilShown("This session does not exist");
  expect(document.body.textContent).not.toContain("secret");
  rerender(app(undefined));
  await untilDraft("");

  await acp.signIn("ada");
  await untilDraft("secret draft");
});
