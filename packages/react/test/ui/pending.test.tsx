import { render, screen } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { AcpProvider } from "tantra-acp/react";
import { AgentChat } from "tantra-acp/ui";
import { expect, test, vi } from "vitest";
import { basics } from "../support/scenarios.js";
import { openTab, openTappedTab, startServer } from "../support/tabs.js";

const SLOWLY = { timeout: 10_000 };
const BY_HAND = { reconnectBaseMs: 600_000, reconnectCapMs: 600_000 };

const find = (text) => screen.findByText(text, {}, SLOWLY);
const click = async (name) => userEvent.click(await screen.findByRole("button", { name }, SLOWLY));
const untilGone = (text) => expect.poll(() => screen.queryByText(text)).toBeNull();

async function setUp(prompt) {
  const acp = await startServer({ scenario: basics, models: ["a", "b"] });
  const tab = openTappedTab(acp, { timing: BY_HAND });
  const session = await tab.open();
  session.send(prompt);
  await session.until({ running: true, outbox: [] });
  render(
    <AcpProvider store={tab.store}>
      <AgentChat sessionId={session.id} onSessionChange={() => {}} />
    </AcpProvider>,
  );
  await screen.findByRole("button", { name: "Delete" }, SLOWLY);
  return { acp, tab, session };
}

test("what is done offline shows as waiting, and can be taken back", async () => {
  const { tab, session } = await setUp("hold");
  tab.tap.cut();
  await click("Stop");
  const note = (await find("Waiting to be sent")).closest("p");
  expect(note.textContent).toBe("Stopping… Waiting to be sent Undo");
  await click("Undo");
  await untilGone(/Stopping/);

  await click("Delete");
  await click("Delete");
  await find("Deleting…");
  await click("Keep");
  await untilGone("Deleting…");

  await click("Rename");
  await userEvent.keyboard("Launch{Enter}");
  await find("Renaming…");
  await screen.findByRole("button", { name: /Launch/ });
  const model = screen.getByRole("combobox", { name: "Model" });
  await userEvent.selectOptions(model, "b");
  await find(/Changing Model…/);
  expect(model.value).toBe("b");

  tab.store.retry();
  await session.until({ title: "Launch", running: true, configOptions: [{ currentValue: "b" }] });
  await untilGone(/Changing|Renaming/);
});

test("an answer that is on its way says so", async () => {
  const { tab, session } = await setUp("deploy");
  await session.until({ ask: { status: "answerable" } });
  tab.tap.swallow = () => true;
  session.now().ask.respond(true);
  await find("Sending…");
});

test("a first prompt that waits for the server can be taken back, and the next still runs", async () => {
  const acp = await startServer({ scenario: basics });
  await acp.refuseConnections();
  const { store } = openTab(acp, { timing: BY_HAND });
  render(
    <AcpProvider store={store}>
      <AgentChat sessionId={null} onSessionChange={() => {}} />
    </AcpProvider>,
  );
  const field = screen.getByRole<HTMLTextAreaElement>("textbox", { name: "Message" });
  await userEvent.type(field, "one{Enter}two{Enter}");
  await userEvent.click(screen.getAllByRole("button", { name: "Undo" })[0]);
  expect(field.value).toBe("one");

  await acp.acceptConnections();
  store.retry();
  await expect.poll(() => acp.prompts()).toMatchObject([{ text: "two" }]);
  expect(field.value).toBe("one");
});

test("a session that has not loaded is not called Untitled", async () => {
  const acp = await startServer({ scenario: basics });
  const sessionId = await acp.seed({ title: "Launch" });
  await acp.refuseConnections();
  const { store } = openTab(acp, { timing: BY_HAND });
  render(
    <AcpProvider store={store}>
      <AgentChat sessionId={sessionId} />
    </AcpProvider>,
  );
  await screen.findByRole("button", { name: "Retry now" }, SLOWLY);
  expect(screen.queryByRole("heading")).toBeNull();

  await acp.acceptConnections();
  store.retry();
  await screen.findByRole("heading", { name: "Launch" }, SLOWLY);
});

test("a first prompt goes nowhere once the page has moved to another server", async () => {
  const [down, up] = [await startServer({ scenario: basics }), await startServer()];
  await down.refuseConnections();
  const [first, second] = [openTab(down, { timing: BY_HAND }), openTab(up)];
  const onSessionChange = vi.fn();
  const app = ({ store }) => (
    <AcpProvider store={store}>
      <AgentChat sessionId={null} onSessionChange={onSessionChange} />
    </AcpProvider>
  );
  const { rerender } = render(app(first));
  await userEvent.type(screen.getByRole("textbox", { name: "Message" }), "one{Enter}");
  await find(/Waiting to be sent/);
  rerender(app(second));
  await untilGone(/Waiting to be sent/);

  await down.acceptConnections();
  first.store.retry();
  await second.untilConnection("open");
  expect(first.store.getState().connection.status).toBe("closed");
  expect([await down.prompts(), await up.prompts()]).toEqual([[], []]);
  expect(onSessionChange).not.toHaveBeenCalled();
});
