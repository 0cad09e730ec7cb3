import { fireEvent, screen, waitFor, within } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { useEffect, useState } from "react";
import { useSession } from "tantra-acp/react";
import { scenario } from "tantra-acp/server";
import { renderWithAcp } from "tantra-acp/testing";
import { AgentChat } from "tantra-acp/ui";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { release, startServer } from "./support.js";

const PATIENT = { timeout: 10_000 };
let complaints;
let sockets;

beforeEach(() => {
  // Testing Library sets this itself where the runner has globals. Without it React never warns.
  vi.stubGlobal("IS_REACT_ACT_ENVIRONMENT", true);
  vi.stubGlobal("WebSocket", (sockets = vi.fn()));
  complaints = vi.spyOn(console, "error");
});

afterEach(() => {
  const calls = [...complaints.mock.calls, ...sockets.mock.calls];
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  expect(calls).toEqual([]);
});

const send = (text) =>
  userEvent.type(screen.getByRole("textbox", { name: "Message" }), `${text}{Enter}`);

function Replies({ id }) {
  const { entries, send: prompt } = useSession(id);
  return <button onClick={() => prompt("go")}>{entries.map((entry) => entry.text)}</button>;
}

test.each([false, true])(
  "an approval after a dropped socket needs no socket and no act (StrictMode: %s)",
  async (reactStrictMode) => {
    const { acp } = renderWithAcp(<AgentChat />, { scenario: release, reactStrictMode });
    await send("ship it");
    await acp.reached("built");
    await acp.dropSockets();
    await acp.release("built");
    const allow = await screen.findByRole("button", { name: "Allow" }, PATIENT);
    await userEvent.click(allow);
    await screen.findByText("Deployed.", {}, PATIENT);
    expect(await acp.answers()).toHaveLength(1);
  },
);

test("updates that come while the test is not waiting for the page cause no warning", async () => {
  const acp = await startServer({ scenario: scenario((t) => t.say("One two.", { pace: 5 })) });
  renderWithAcp(<Replies id={await acp.seed()} />, { acp });
  fireEvent.click(screen.getByRole("button"));
  await expect.poll(() => screen.getByRole("button").textContent).toBe("One two.");
});

test("a component's own timer may fire while the test waits at a gate", async () => {
  let fired;
  const timerFired = new Promise((resolve) => (fired = resolve));
  function Late({ id }) {
    const running = useSession(id, (session) => session.running);
    const [late, setLate] = useState(false);
    useEffect(() => {
      if (running) setTimeout(() => fired(setLate(true)));
    }, [running]);
    return late ? "late" : <Replies id={id} />;
  }
  const acp = await startServer({ scenario: scenario((t) => timerFired.then(() => t.gate("a"))) });
  renderWithAcp(<Late id={await acp.seed()} />, { acp });
  fireEvent.click(screen.getByRole("button"));
  await acp.reached("a");
  await screen.findByText("late");
  expect(globalThis.IS_REACT_ACT_ENVIRONMENT).toBe(true);
});

test("it works under a fake clock", async () => {
  const acp = await startServer({ scenario: release });
  const id = await acp.seed();
  vi.useFakeTimers();
  renderWithAcp(<Replies id={id} />, { acp });
  fireEvent.click(screen.getByRole("button"));
  await acp.reached("built");
  await vi.advanceTimersByTimeAsync(0);
  expect(screen.getByRole("button").textContent).toBe("Building. ");
});

test("two renders on one server are two tabs", async () => {
  const acp = await startServer({ scenario: scenario((t) => t.say(`Turn ${t.turn}.`)), seed: 1 });
  const id = await acp.seed();
  const tabs = [1, 2].map(() => within(renderWithAcp(<Replies id={id} />, { acp }).container));
  await userEvent.click(tabs[0].getByRole("button"));
  await tabs[1].findByText("Turn 1.", {}, PATIENT);
  await userEvent.click(tabs[1].getByRole("button"));
  await tabs[0].findByText("Turn 1.Turn 2.", {}, PATIENT);
});

test("a seed makes the entries of two runs equal, the user's own included", async () => {
  async function entries() {
    const { store, unmount } = renderWithAcp(<AgentChat />, { seed: 1 });
    await send("team");
    const root = () => [...store.getState().sessions.values()][0];
    await screen.findAllByText(/reported: .*type checking/, {}, PATIENT);
    await waitFor(() => expect(root().running).toBe(false), PATIENT);
    const result = root().entries;
    unmount();
    return result;
  }
  expect(await entries()).toEqual(await entries());
});

test("a wrapper of the test's own sits inside the provider", () => {
  const Wrapper = ({ children }) => <p title={useSession(undefined).phase}>{children}</p>;
  renderWithAcp("inside", { wrapper: Wrapper });
  expect(screen.getByText("inside").title).not.toBe("");
});

test("unmounting closes the server that it started, and not one that it was given", async () => {
  const given = await startServer();
  const [own, shared] = [renderWithAcp("a"), renderWithAcp("b", { acp: given })];
  own.unmount();
  shared.unmount();
  await expect.poll(() => own.acp.seed().catch(String)).toContain("The test server is closed");
  await expect(given.seed()).resolves.toBeTypeOf("string");
});
