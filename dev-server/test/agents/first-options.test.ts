import { room, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openTab, openTappedTab, startServer } from "../../../packages/react/test/support/tabs.js";
import { silent } from "../testing/support.js";
import { puppet, select, stage } from "./support.js";

const options = [select("mode", "default", "plan"), select("model", "small", "large")];
const runsOf = (fake) => fake.entries().flatMap(({ runsWith }) => runsWith ?? []);
const valuesIn = (state) => state?.configOptions.map(({ currentValue }) => currentValue);

/** A tab with no session open. */
function landingPage({ store }) {
  store.retain();
  const now = () => store.getState().newSession;
  return {
    now,
    pick: store.session("").setConfigOption,
    untilShown: (...values) => expect.poll(() => valuesIn(now())).toEqual(values),
  };
}

async function runFirstTurn(tab) {
  const chat = await tab.open();
  chat.send("hello");
  await chat.until({ state: { state: "idle", stopReason: expect.any(String) } });
  return chat;
}

async function startPrepared(agent, serverOptions = {}) {
  const acp = await startServer({ scenario: agent, logger: silent, ...serverOptions });
  return { acp, prepared: acp.runtime.prepare("assistant") };
}

test("the landing page has a room's pickers and members, and the first turn runs with its picks", async () => {
  const fake = puppet({ options }, { name: "Coder" });
  const { acp } = await startPrepared(room({ members: { coder: fake.agent } }));
  const tab = openTappedTab(acp);
  const page = landingPage(tab);
  await page.untilShown("default", "small");
  expect(page.now().members).toEqual([{ id: "coder", name: "Coder" }]);

  page.pick("coder/mode", "plan");
  await page.untilShown("plan", "small");
  const chat = await runFirstTurn(tab);
  expect(runsOf(fake)).toEqual([{ mode: "plan", model: "small" }]);
  expect(valuesIn(chat.now())).toEqual(["plan", "small"]);
  // The pick came with the session, so a reload could not have parted it from the prompt.
  expect(tab.tap.count("session/set_config_option")).toBe(0);
  expect(valuesIn(page.now())).toEqual(["default", "small"]);
});

test("a pick that is made while the session is being created still comes before the prompt", async () => {
  const fake = puppet({ options });
  const { acp } = await startPrepared(fake.agent);
  const tab = openTappedTab(acp);
  const page = landingPage(tab);
  await page.untilShown("default", "small");
  tab.tap.swallow = ({ method }) => {
    if (method === "session/new") page.pick("model", "large");
    return false;
  };
  await runFirstTurn(tab);
  expect(runsOf(fake)).toEqual([{ mode: "default", model: "large" }]);
});

test("a session that is created while the agent still starts has its pickers", async () => {
  const fake = puppet({ options, holds: { "session/new": "go" } });
  const { acp } = await startPrepared(fake.agent);
  const tab = openTappedTab(acp);
  const opening = tab.open();
  await expect.poll(() => tab.tap.count("session/new")).toBe(1);
  await fake.untilHeard("session/new");
  fake.release("go");
  expect(valuesIn((await opening).now())).toEqual(["default", "small"]);
});

test("an agent that could not start is asked again by the next page, and costs no other member its pickers", async () => {
  let signedIn = false;
  const mcpServers = () => (signedIn ? [] : Promise.reject(new Error("Sign in first")));
  const [coder, reviewer] = [puppet({ options }, { mcpServers }), puppet({ options }, {}, stage())];
  const members = { coder: coder.agent, reviewer: reviewer.agent };
  const { acp, prepared } = await startPrepared(room({ members }));
  await prepared;
  await landingPage(openTab(acp)).untilShown("default", "small");
  signedIn = true;
  await landingPage(openTab(acp)).untilShown("default", "small", "default", "small");
});

test("an agent that nobody prepared is not started by a page", async () => {
  const fake = puppet({ options });
  const acp = await startServer({ scenario: fake.agent });
  expect(valuesIn((await openTab(acp).open()).now())).toEqual([]);
  expect(fake.starts()).toEqual([]);
});

test.each([
  [true, "large"],
  [false, "small"],
])("the server's own model is picked if policy allows it: %s", async (allows, model) => {
  const acp = await startServer({
    scenario: scenario((t) => t.say(t.model)),
    models: ["small", "large"],
    policy: ({ operation }) => allows || operation !== "set_model",
  });
  const tab = openTab(acp);
  const page = landingPage(tab);
  await page.untilShown("small");
  page.pick("model", "large");
  const chat = await runFirstTurn(tab);
  await chat.untilSaid(model);
  expect(chat.now().notices).toHaveLength(allows ? 0 : 1);
});
