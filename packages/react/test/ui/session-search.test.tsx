import { screen, within } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import { scenario } from "tantra-acp/server";
import { renderWithAcp } from "tantra-acp/testing";
import { SessionList } from "tantra-acp/ui";
import { expect, test } from "vitest";

const asking = scenario(async (t) => {
  await t.tool({ name: "deploy", approval: true });
});
const titles = () =>
  screen.queryAllByRole("listitem").map((row) => row.querySelector("bdi")!.textContent);

function renderList(options = {}) {
  const list = <SessionList sessionId={null} onSessionChange={() => {}} />;
  return renderWithAcp(list, { scenario: asking, ...options }).acp;
}

test("a search finds a session that is on no loaded page", async () => {
  const acp = renderList();
  await acp.seed({ title: "Invoice 17", prompts: [] });
  for (let n = 0; n < 50; n++) await acp.seed({ title: `Other ${n}`, prompts: [] });
  await acp.dropSockets();
  await screen.findByText("Other 49");
  const search = screen.getByLabelText("Search sessions");
  await userEvent.type(search, "INV");
  await expect.poll(titles).toEqual(["Invoice 17"]);
  await userEvent.type(search, "x");
  await screen.findByText("No sessions match");
  await userEvent.keyboard("{Escape}");
  await screen.findByText("Other 49");
});

test("a session that needs an answer says so, is counted, and can be filtered for", async () => {
  const acp = renderList();
  await acp.seed({ title: "Quiet", prompts: [] });
  const { id } = await acp.runtime.create({ agent: "assistant", title: "Release" });
  await acp.runtime.post(id, { text: "go" });
  await userEvent.click(
    await screen.findByRole("button", { name: "Waiting for you (1)" }, { timeout: 10_000 }),
  );
  await expect.poll(titles).toEqual(["Release"]);
  within(screen.getByRole("listitem")).getByRole("button", {
    name: "Release Needs an answer Unread",
  });
});

test("against a server with no live list, there is no search field", async () => {
  renderList({ extensions: false });
  await screen.findByText("No sessions yet");
  expect(screen.queryByLabelText("Search sessions")).toBeNull();
});
