// @vitest-environment happy-dom
// AgentChat, with each command and each kind of ask that the other apps leave out.
import { cleanup, fireEvent, screen, waitFor } from "@testing-library/react";
import { useClientTool } from "tantra-acp/react";
import { fileOf, scenario } from "tantra-acp/server";
import { renderWithAcp } from "tantra-acp/testing";
import { AgentChat } from "tantra-acp/ui";
import { afterEach, expect, test, vi } from "vitest";

afterEach(cleanup);

const SLOW_MACHINE = { timeout: 10_000 };
vi.setConfig({ testTimeout: 30_000 });

const see = (text) => screen.findByText(text, { ignore: "nav *, header *" }, SLOW_MACHINE);
const until = (check) => waitFor(check, SLOW_MACHINE);
const click = async (name) =>
  fireEvent.click(await screen.findByRole("button", { name }, SLOW_MACHINE));

async function send(text) {
  const field = await screen.findByRole("textbox", { name: "Message" }, SLOW_MACHINE);
  fireEvent.change(field, { target: { value: text } });
  fireEvent.keyDown(field, { key: "Enter" });
}

test("runs two tools in the page, once each", async () => {
  const open = vi.fn(({ order }) => order);
  function App() {
    useClientTool("open", open);
    return <AgentChat />;
  }
  renderWithAcp(<App />, {
    scenario: scenario(async (t) => {
      const first = await t.clientTool("open", { order: "A" });
      const second = await t.clientTool("open", { order: "B" });
      await t.say([`Opened ${String(first.result)} and ${String(second.result)}.`]);
    }),
  });
  await send("go");
  await see("Opened A and B.");
  expect(open).toHaveBeenCalledTimes(2);
});

test("uploads two files", async () => {
  const { store } = renderWithAcp(<AgentChat />, {
    scenario: scenario(
      async (t) => {
        const files = await Promise.all(t.content.filter(fileOf).map((file) => t.readFile(file)));
        await t.title(files.map(({ length }) => length).join(" and "));
      },
      { accepts: ["text/plain"] },
    ),
  });
  const files = ["one", "three"].map((text) => new File([text], text, { type: "text/plain" }));
  store.session(await store.list.create()).send("count", { files });
  await screen.findByText("3 and 5", {}, SLOW_MACHINE);
});

test("answers a question, and regenerates", async () => {
  renderWithAcp(<AgentChat />, {
    scenario: scenario(async (t) =>
      t.say([`Size ${await t.choose("Which?", ["small", "large"])}.`]),
    ),
  });
  await send("order");
  await click("small");
  await see("Size small.");
  await click("Regenerate");
  await click("large");
  await see("Size large.");
});

test("withdraws a prompt, and stops", async () => {
  renderWithAcp(<AgentChat />, {
    scenario: scenario(async (t) => {
      await t.say(["Working."]);
      await t.gate("never");
    }),
  });
  await send("first");
  await see("Working.");
  await send("second");
  await screen.findByRole("list", { name: "Queued prompts" }, SLOW_MACHINE);
  await click(/^Remove/);
  await until(() => expect(screen.queryByRole("list", { name: "Queued prompts" })).toBeNull());
  await click("Stop");
  await see("Turn cancelled");
});

test("picks a model, renames and deletes", async () => {
  const { store } = renderWithAcp(<AgentChat />, { models: ["fast", "smart"] });
  const id = await store.list.create();
  store.retain(id);
  store.session(id).setModel("smart");
  await until(() =>
    expect(store.getState().sessions.get(id).configOptions).toMatchObject([
      { currentValue: "smart" },
    ]),
  );
  await store.list.rename(id, "Renamed");
  await screen.findByText("Renamed", {}, SLOW_MACHINE);
  await store.list.delete(id);
  await until(() => expect(screen.queryByText("Renamed")).toBeNull());
});
