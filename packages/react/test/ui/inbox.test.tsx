import { act, fireEvent, within } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { StrictMode } from "react";
import { useInbox } from "tantra-acp/react";
import { scenario } from "tantra-acp/server";
import { renderWithAcp } from "tantra-acp/testing";
import { AgentChat, Inbox } from "tantra-acp/ui";
import { expect, onTestFinished, test, vi } from "vitest";
import { tabStorage } from "../support/tabs.js";
import { startServer } from "./chat.js";

const ANSWER = "_tantra_acp/ask/answer";

/** Each number in a prompt is a refund. Max and Mia approve those above 100, up to 1,000. */
async function shop(options = {}) {
  const paid = [];
  const refund = (sum) => ({
    name: "refund",
    title: `Refund ${sum}`,
    input: { sum: Number(sum) },
    approval: { title: `Refund ${sum}?`, editable: true },
    run: ({ input }) => void paid.push(input.sum),
  });
  const acp = await startServer({
    scenario: scenario(async (t) => {
      await t.tools(t.text.split(" ").map(refund));
      await t.say("Done.");
    }),
    scope: ({ principal }) => ({ owner: principal }),
    shared: () => [{}],
    policy: ({ ask, root, auth: { principal } }) =>
      ask?.call.input.sum > 100
        ? ["max", "mia"].includes(principal) && ask.call.input.sum <= 1000
        : root.metadata.owner === principal,
    ...options,
  });

  function open(ui, user, storage = tabStorage()) {
    const tab = renderWithAcp(<StrictMode>{ui}</StrictMode>, {
      acp,
      user,
      storeOptions: { storage },
    });
    const page = within(tab.container);
    const shows = (text) => expect.poll(() => tab.container.textContent).toContain(text);
    const titles = () => [...tab.container.querySelectorAll(".acp-ask-title")];
    const button = (name, scope = page) => scope.getAllByRole("button", { name })[0];
    return {
      ...page,
      shows,
      store: tab.store,
      lists: (...expected) =>
        expect.poll(() => titles().map((it) => it.textContent)).toEqual(expected),
      click: (name, scope?) => userEvent.click(button(name, scope)),
      reload(next = user) {
        tab.store.close();
        tab.unmount();
        return open(ui, next, storage);
      },
    };
  }

  async function request(text, owner = "ada") {
    const { id } = await acp.runtime.create({ agent: "assistant", metadata: { owner } });
    await acp.runtime.post(id, { text, submittedBy: owner });
    await expect.poll(() => acp.runtime.asks({ rootId: id })).toHaveLength(text.split(" ").length);
    return id;
  }

  async function goOffline(tab) {
    await acp.refuseConnections();
    await acp.dropSockets();
    await tab.shows("Reconnecting");
  }
  return { acp, paid, open, request, goOffline };
}

test("the requester waits with no buttons, and a manager allows it from the inbox", async () => {
  const { paid, open, request } = await shop();
  const max = open(<Inbox onOpenChat={() => {}} />, "max");
  await max.shows("Nothing is waiting for you.");
  const sessionId = await request("420");
  const ada = open(<AgentChat sessionId={sessionId} />, "ada");
  await ada.shows("Waiting for an approver");
  expect(ada.queryByRole("button", { name: /Allow|Deny|Take control/ })).toBeNull();
  const { asks, pending } = ada.store.getState().sessions.get(sessionId);
  expect(asks).toMatchObject([{ canAnswer: false, status: "read_only" }]);
  asks[0].respond(true);
  await Promise.resolve();
  expect([pending, paid]).toEqual([[], []]);

  await max.lists("Refund 420?");
  expect(max.getByRole("article").textContent).toMatch(/Requested by ada.*sum.*420/);
  expect(max.queryByRole("button", { name: /^Open/ })).toBeNull();
  await max.click("Allow");
  await ada.shows("Done.");
  await max.shows("Nothing is waiting for you.");
  expect(paid).toEqual([420]);
  expect(ada.store.getState().sessions.get(sessionId).writer).toBe(true);
});

test("the inbox pages, and a badge counts without fetching the asks", async () => {
  const { acp, open, request } = await shop();
  for (const sum of ["101", "102", "103", "50"]) await request(sum);
  const Badge = () => <b>Count {useInbox({ pageSize: 0 }).count}</b>;
  const badge = open(<Badge />, "mia");
  await badge.shows("Count 3");
  expect(await acp.wireLog()).not.toContain("Refund 101?");

  const max = open(<Inbox pageSize={2} />, "max");
  await max.lists("Refund 101?", "Refund 102?");
  await max.click("Load more");
  await max.lists("Refund 101?", "Refund 102?", "Refund 103?");
  expect(max.queryByRole("button", { name: "Load more" })).toBeNull();
  await max.click("Deny");
  await max.lists("Refund 102?", "Refund 103?");
  await badge.shows("Count 2");
});

test("an ask in a chat that the user may open leads to it", async () => {
  const { open, request } = await shop();
  const sessionId = await request("50");
  const opened = [];
  const ada = open(<Inbox onOpenChat={(id) => opened.push(id)} />, "ada");
  await ada.lists("Refund 50?");
  await ada.click(/^Open/);
  expect(opened).toEqual([sessionId]);
});

test("an answer made offline outlives a reload, and is sent only as its own user", async () => {
  const { acp, paid, open, request, goOffline } = await shop();
  await request("420");
  const max = open(<Inbox />, "max");
  await max.lists("Refund 420?");
  await goOffline(max);
  max.store.getState().inbox.asks[0].respond(true);
  await max.shows("Sending…");

  const mia = max.reload("mia");
  await acp.acceptConnections();
  await mia.lists("Refund 420?");
  expect(await acp.wireLog()).not.toContain(ANSWER);
  await mia.reload("max").shows("Nothing is waiting for you.");
  await expect.poll(() => paid).toEqual([420]);
});

test("an answer whose receipt is lost counts once, and is not called late", async () => {
  const { acp, paid, open, request } = await shop();
  await request("420");
  const max = open(<Inbox />, "max");
  await max.lists("Refund 420?");
  await acp.loseResponse(ANSWER);
  await max.click("Allow");
  const sent = async () => (await acp.frames()).filter(({ message }) => message.method === ANSWER);
  await expect.poll(sent).toHaveLength(2);
  const sessions = () => [...max.store.getState().sessions.values()];
  await expect.poll(() => sessions().flatMap(({ pending }) => pending)).toEqual([]);
  await max.shows("Nothing is waiting for you.");
  expect([paid, max.queryByRole("alert")]).toEqual([[420], null]);
});

test("an approver whose answer lost to another's is told so", async () => {
  const { acp, paid, open, request, goOffline } = await shop();
  await request("420");
  const max = open(<Inbox />, "max");
  await max.lists("Refund 420?");
  await goOffline(max);
  max.store.getState().inbox.asks[0].respond(true);
  await acp.answer(false, { by: "mia" });
  await acp.acceptConnections();
  await max.shows("“Allow: Refund 420?” came too late.");
  await max.click("Dismiss");
  await expect.poll(() => max.queryByRole("alert")).toBeNull();
  expect(paid).toEqual([]);
});

test("an answer waits out an outage of the store", async () => {
  const { acp, paid, open, request } = await shop();
  await request("420");
  const max = open(<Inbox />, "max");
  await max.lists("Refund 420?");
  await acp.makeStoreUnavailable();
  await max.click("Allow");
  await max.findByRole("alert", {}, { timeout: 10_000 });
  await acp.restoreStore();
  await expect.poll(() => paid).toEqual([420]);
  await expect.poll(() => max.queryByRole("alert")).toBeNull();
});

test("an edit that the policy refuses says so, and the ask stays", async () => {
  const { paid, open, request } = await shop();
  await request("420");
  const max = open(<Inbox />, "max");
  await max.lists("Refund 420?");
  max.store.getState().inbox.asks[0].respond({ allow: true, input: { sum: 5000 } });
  await max.shows("You may not give that answer.");
  await max.click("Allow");
  await expect.poll(() => paid).toEqual([420]);
});

test("an inbox that cannot reach the server does not say that nothing waits", async () => {
  const { acp, open } = await shop();
  await acp.refuseConnections();
  const max = open(<Inbox />, "max");
  await max.shows("Could not reach the server.");
  expect(max.queryByText("Nothing is waiting for you.")).toBeNull();
});

test("without the extensions there is no inbox", async () => {
  const { open } = await shop({ extensions: false });
  const max = open(<Inbox />, "max");
  await expect.poll(() => max.queryByRole("region", { name: "Inbox" })).toBeNull();
});

test("Allow all covers the approvals that show, with their edits, and no others", async () => {
  const { paid, open, request } = await shop();
  const ada = open(<AgentChat sessionId={await request("10 20 420 30")} />, "ada");
  await ada.lists("Refund 10?", "Refund 20?", "Refund 30?");
  const one = (name) => within(ada.getByRole("group", { name }));
  await ada.click("Deny", one("Refund 10?"));
  await ada.lists("Refund 20?", "Refund 30?");
  await ada.click("Change input", one("Refund 30?"));
  await userEvent.type(one("Refund 30?").getByLabelText("sum"), "{Backspace}5");
  await ada.click("Allow all");
  await ada.lists();

  const max = open(<Inbox />, "max");
  await max.lists("Refund 420?");
  await max.click("Deny");
  await ada.shows("Done.");
  expect(paid).toEqual([20, 35]);
});

test("Allow all leaves out the approvals that are not in full view, and says so", async () => {
  const observed = new Map();
  vi.stubGlobal(
    "IntersectionObserver",
    class {
      constructor(report) {
        this.observe = (box) => observed.set(box, report);
      }
      disconnect() {}
    },
  );
  onTestFinished(() => void vi.unstubAllGlobals());
  const { acp, paid, open, request } = await shop();
  const ada = open(<AgentChat sessionId={await request("10 20 30")} />, "ada");
  await ada.lists("Refund 10?", "Refund 20?", "Refund 30?");
  const show = (name, intersectionRatio) =>
    act(async () => observed.get(ada.getByRole("group", { name }))([{ intersectionRatio }]));
  await show("Refund 10?", 1);
  await show("Refund 10?", 0);
  await show("Refund 20?", 0.5);
  await show("Refund 30?", 1);
  const description = "Leaves out 2 not in full view";
  await userEvent.click(ada.getByRole("button", { name: "Allow all", description }));
  await ada.lists("Refund 10?", "Refund 20?");
  expect(await acp.runtime.asks()).toHaveLength(2);
  await ada.click("Deny");
  await ada.lists("Refund 20?");
  await ada.click("Deny");
  await ada.shows("Done.");
  expect(paid).toEqual([30]);
});

test("a person's click on Allow all does not cover an approval that has just arrived", async () => {
  // jsdom marks each event that a script dispatches as such, and this takes the mark off.
  const trust = (event) => (event[Object.getOwnPropertySymbols(event)[0]].isTrusted = true);
  window.addEventListener("click", trust, true);
  onTestFinished(() => window.removeEventListener("click", trust, true));
  let askThird;
  const third = new Promise((resolve) => (askThird = resolve));
  const refund = (t, sum) => t.tool({ name: "refund", approval: { title: `Refund ${sum}?` } });
  const { acp, open, request } = await shop({
    scenario: scenario((t) =>
      Promise.all([refund(t, 1), refund(t, 2), third.then(() => refund(t, 3))]),
    ),
    policy: () => true,
  });
  const ada = open(<AgentChat sessionId={await request("1 2")} />, "ada");
  await ada.lists("Refund 1?", "Refund 2?");
  const all = ada.getByRole("button", { name: "Allow all" });
  const awake = () => expect.poll(() => all.getAttribute("aria-disabled")).toBe("false");
  await awake();

  fireEvent.pointerDown(all);
  askThird();
  await ada.lists("Refund 1?", "Refund 2?", "Refund 3?");
  fireEvent.click(all, { detail: 1 });
  // Nor does a press that began before it came, however long that is held.
  await awake();
  fireEvent.click(all, { detail: 1 });
  await ada.click("Deny");
  await ada.lists("Refund 2?", "Refund 3?");
  expect(await acp.runtime.asks()).toHaveLength(2);

  await awake();
  await userEvent.click(all);
  await ada.lists();
});
