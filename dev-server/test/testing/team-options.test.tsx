import { screen, within } from "@testing-library/react";
import { useSessions } from "tantra-acp/react";
import { InvalidPromptError, scenario } from "tantra-acp/server";
import { renderWithAcp } from "tantra-acp/testing";
import { expect, test } from "vitest";
import { openChat, startServer } from "./support.js";

const owned = {
  scope: ({ principal }) => ({ owner: principal }),
  policy: ({ auth, root }) => root.metadata.owner === auth.principal,
};
const echo = scenario((t) => t.say(t.text, { pace: 0 }));

function Titles() {
  const { sessions, loading } = useSessions();
  return <p>{loading ? "Loading" : sessions.map(({ title }) => title).join()}</p>;
}

test("encodePrompt, decodeInput and view apply, also after a restart", async () => {
  const acp = await startServer({
    scenario: echo,
    user: { principal: "ada" },
    encodePrompt({ principal }, [{ text }]) {
      if (text === "") throw new InvalidPromptError("Say something");
      return `${principal}:${text}`;
    },
    decodeInput: (input) => [{ type: "text", text: input.split(":")[1] }],
    view: (logged) => (logged.event.type === "text_delta" ? undefined : logged),
  });
  await acp.restart();
  const chat = await openChat(acp);
  chat.send("hello");
  await chat.until({ entries: [{ content: [{ text: "hello" }] }, { text: "ada:hello" }] });
  expect(await acp.wireLog()).not.toContain("agent_message_chunk");
});

test("a function of the URL tells users apart, and refuses by throwing", async () => {
  const acp = await startServer({
    ...owned,
    user({ searchParams }) {
      if (!searchParams.has("user")) throw new Error("nobody is signed in");
      return { principal: searchParams.get("user") };
    },
  });
  const as = (name) => ({
    url: `ws://test/acp?user=${name}`,
    webSocketFactory: acp.webSocketFactory,
  });
  const ada = await openChat(as("ada"));
  const grace = await openChat(as("grace"));
  grace.store.retain(ada.id);
  await expect.poll(() => grace.store.getState().sessions.get(ada.id)?.phase).toBe("not_found");

  acp.webSocketFactory("ws://test/acp");
  await expect.poll(() => acp.wireLog()).toContain("turned away: nobody is signed in");
});

test("each tab and each seeded session can have a user of its own", async () => {
  const acp = await startServer({ ...owned, user: { principal: "ada" } });
  await acp.seed({ title: "First's" });
  await acp.seed({ title: "Second's", user: { principal: "grace" } });
  renderWithAcp(<Titles />, { acp });
  const second = renderWithAcp(<Titles />, { acp, user: { principal: "grace" } });
  expect(await within(second.container).findByText("Second's")).toBeDefined();
  expect(await screen.findAllByText("First's")).toHaveLength(1);
});

test.each([
  ["is allowed all that policy allows", { policy: () => true }, "live", true],
  ["is kept out with ownChats", { ownChats: true, policy: () => true }, "not_found"],
  ["is kept out of what shared leaves out", { shared: () => [], policy: () => true }, "not_found"],
  ["only reads what is shared", { shared: () => [{ owner: "ada" }] }, "live", false],
  ["is let in without ownChats", { ownChats: false, shared: () => [] }, "live", true],
])("another user %s", async (_what, hooks, phase, prompt) => {
  const acp = await startServer(hooks);
  const id = await acp.seed({ user: { principal: "ada" } });
  const { webSocketFactory } = acp;
  await openChat({ url: "ws://test/acp?as=ada", webSocketFactory }, id);
  const { store } = await openChat({ url: "ws://test/acp?as=grace", webSocketFactory });
  store.retain(id);
  await expect
    .poll(() => store.getState().sessions.get(id))
    .toMatchObject({ phase, ...(phase === "live" && { can: { prompt } }) });
});

test("a seeded session's prompts and answers are its user's", async () => {
  const heard = [];
  const acp = await startServer({ user: "ada", onEvent: (event) => heard.push(event) });
  await acp.seed({ prompts: ["refund"] });
  const user = { principal: "grace", submittedBy: "grace" };
  await acp.seed({ user, prompts: ["refund"], answers: [true] });
  expect(await acp.runtime.asks()).toMatchObject([{ requestedBy: "ada" }]);
  await expect
    .poll(() => heard.find(({ type }) => type === "ask_settled"))
    .toMatchObject({ requestedBy: "grace", answeredBy: "grace" });
});
