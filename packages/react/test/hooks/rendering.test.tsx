import { render, renderHook, screen, waitFor } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import { memo } from "react";
import {
  AcpProvider,
  useEntry,
  useEntryInfo,
  useRoster,
  useSession,
  useSessions,
} from "tantra-acp/react";
import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { Chat } from "../support/chat.js";
import { basics, delegating } from "../support/scenarios.js";
import { openTappedTab, said, startServer } from "../support/tabs.js";

const until = (check) => waitFor(check, { timeout: 20_000 });

async function setUp(script = basics, prompts = []) {
  const acp = await startServer({ scenario: script });
  const id = await acp.seed({ prompts });
  const tab = openTappedTab(acp);
  const wrapper = (props) => <AcpProvider store={tab.store} {...props} />;
  return { acp, id, tab, wrapper, actions: tab.store.session(id) };
}

test("twenty components that read one session make one resume", async () => {
  const { id, tab, wrapper } = await setUp(basics, ["one"]);
  const chats = Array.from({ length: 20 }, (_, n) => <Chat key={n} id={id} />);
  render(chats, { wrapper });
  await until(() => expect(screen.getAllByText("Got one.")).toHaveLength(20));
  expect(tab.tap.count("session/resume")).toBe(1);
});

test("a burst of 5,000 chunks arrives whole, in far fewer renders", async () => {
  const words = Array.from({ length: 5000 }, (_, n) => `${n} `);
  const { id, tab, wrapper } = await setUp();
  let renders = 0;
  const { result, rerender } = renderHook(() => (renders++, useSession(id)), { wrapper });
  await until(() => expect(result.current.writer).toBe(true));
  for (const text of words) {
    const content = { type: "text", text };
    tab.tap.hear(id, { sessionUpdate: "agent_message_chunk", messageId: "m", content });
    await Promise.resolve();
  }
  await until(() => expect(said(result.current)).toBe(words.join("")));
  expect(renders).toBeLessThan(50);
  const snapshot = result.current;
  rerender();
  expect(result.current).toBe(snapshot);
});

test("actions keep their identity from the first render, and a selector limits renders", async () => {
  const { id, wrapper, actions } = await setUp();
  const sends = new Set();
  const titles = [];
  const whole = renderHook(
    () => {
      const session = useSession(id);
      sends.add(session.send);
      return session;
    },
    { wrapper },
  );
  renderHook(() => titles.push(useSession(id, (session) => session.title)), { wrapper });
  actions.send("one");
  await until(() => expect(said(whole.result.current)).toBe("Got one."));
  actions.rename("Launch");
  await until(() => expect(titles).toEqual([null, "Launch"]));
  expect(sends.size).toBe(1);
});

test("hooks that read one session share one object for each of its states", async () => {
  const { id, wrapper } = await setUp(basics, ["one"]);
  const { result } = renderHook(() => [useSession(id), useSession(id), useSession(null)], {
    wrapper,
  });
  await until(() => expect(said(result.current[0])).toBe("Got one."));
  expect(result.current[1]).toBe(result.current[0]);
  expect(result.current[2].send).not.toBe(result.current[0].send);
});

test("a selector may build a new object", async () => {
  const { id, wrapper } = await setUp();
  const { result } = renderHook(() => useSession(id, ({ phase }) => ({ phase })), { wrapper });
  await until(() => expect(result.current).toEqual({ phase: "live" }));
});

test("a chunk renders its own row, and neither the list nor another row", async () => {
  const script = scenario(async (t) => {
    await t.say("Start. ");
    if (t.text !== "hold") return;
    await t.gate("more");
    await t.say("More.");
    await t.gate("end");
  });
  const { acp, id, wrapper, actions } = await setUp(script, ["one", "two"]);
  const rendered = [];
  const Row = memo(function Row({ entryKey }) {
    const entry = useEntry(id, entryKey);
    const { turnEnded } = useEntryInfo(id, entryKey);
    rendered.push(entryKey);
    return entry.kind === "agent" && <p data-testid={turnEnded ? "ended" : "open"}>{entry.text}</p>;
  });
  function List() {
    rendered.push("list");
    return useSession(id, (session) => session.entryKeys).map((key) => (
      <Row key={key} entryKey={key} />
    ));
  }
  render(<List />, { wrapper });
  actions.send("hold");
  await until(() => expect(screen.getByTestId("open").textContent).toBe("Start. "));
  expect(screen.getAllByTestId("ended")).toHaveLength(2);
  rendered.length = 0;
  await acp.release("more");
  await screen.findByText("Start. More.");
  expect([...new Set(rendered)]).toEqual([expect.stringMatching(/^agent:/)]);
  actions.cancel();
  await until(() => expect(screen.getAllByTestId("ended")).toHaveLength(3));
});

test("an entry's author is found once the room names its members", async () => {
  const { id, tab, wrapper } = await setUp();
  const { result } = renderHook(() => useEntryInfo(id, "agent:m"), { wrapper });
  await until(() => expect(tab.store.getState().sessions.get(id)?.writer).toBe(true));
  const member = { id: "reviewer", name: "Reviewer" };
  const _meta = { "tantra-acp": { author: member.id } };
  tab.tap.hear(id, { sessionUpdate: "agent_message", messageId: "m", content: [], _meta });
  tab.tap.hear(id, { sessionUpdate: "_tantra_acp_room", members: [{ id: "other" }, member] });
  await until(() => expect(result.current.author).toEqual(member));
});

test("another session shows neither this one's text nor its ask, which waits", async () => {
  const { acp, id, wrapper } = await setUp(basics, ["one"]);
  const otherId = await acp.seed({ prompts: ["two"] });
  const { rerender } = render(<Chat id={id} />, { wrapper });
  await userEvent.click(screen.getByText("Deploy"));
  await screen.findByRole("alertdialog");
  rerender(<Chat id={otherId} />);
  expect(screen.getByRole("log").textContent).toBe("");
  await screen.findByText("Got two.");
  expect(screen.queryByRole("alertdialog")).toBeNull();
  rerender(<Chat id={id} />);
  await userEvent.click(screen.getByText("Allow"));
  await screen.findByText("Got one.Deployed.");
});

test("the roster and the session list follow the server", async () => {
  const { id, wrapper, actions } = await setUp(delegating);
  const { result } = renderHook(() => ({ roster: useRoster(id), list: useSessions() }), {
    wrapper,
  });
  actions.send("go");
  await until(() =>
    expect(result.current).toMatchObject({
      list: { loading: false, sessions: [{ sessionId: id }] },
      roster: [
        { parentId: id, depth: 1, title: "lead" },
        { depth: 2, title: "worker", state: { state: "requires_action" } },
      ],
    }),
  );
});
