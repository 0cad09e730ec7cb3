import { act, render, renderHook, screen, waitFor, within } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import { StrictMode } from "react";
import { hydrateRoot } from "react-dom/client";
import { renderToString } from "react-dom/server";
import { AcpProvider, useConnection, useSession } from "tantra-acp/react";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { Chat } from "../support/chat.js";
import { serveOverMsw } from "../support/msw.js";
import { basics } from "../support/scenarios.js";
import { openTab, startServer } from "../support/tabs.js";

const URL = "ws://agent.test/acp";

afterEach(() => sessionStorage.clear());

const untilText = (role, text, scope = screen) =>
  waitFor(() => expect(scope.getByRole(role).textContent).toBe(text), { timeout: 10_000 });

async function setUp() {
  const acp = await startServer({ scenario: basics });
  return { acp, id: await acp.seed({ prompts: ["one"] }) };
}

test("StrictMode makes one socket, which streams, and closes after the unmount", async () => {
  const { acp, id } = await setUp();
  const sockets = serveOverMsw(acp, URL);
  const { unmount } = render(
    <StrictMode>
      <AcpProvider url={URL}>
        <Chat id={id} />
      </AcpProvider>
    </StrictMode>,
  );
  await userEvent.click(screen.getByText("Hold"));
  await untilText("log", "Got one.Holding. ");
  await acp.release("held");
  await untilText("log", "Got one.Holding. Released.");
  expect(sockets.size).toBe(1);
  unmount();
  await expect.poll(() => sockets.size).toBe(0);
});

test("an unmounted provider disconnects, and leaves an unanswered prompt to the next", async () => {
  const { acp, id } = await setUp();
  const sockets = serveOverMsw(acp, URL);
  const app = (
    <AcpProvider url={URL}>
      <Chat id={id} />
    </AcpProvider>
  );
  const first = render(app);
  await untilText("status", "live");
  await acp.goHalfOpen();
  await userEvent.click(screen.getByText("Hold"));
  first.unmount();
  await expect.poll(() => sockets.size).toBe(0);

  const second = render(app);
  await untilText("log", "Got one.Holding. ");
  second.unmount();
  await expect.poll(() => sockets.size).toBe(0);
});

test("a dialog and its draft outlive a drop, and each dial calls the latest url function", async () => {
  const { acp, id } = await setUp();
  const sockets = serveOverMsw(acp, URL);
  const tickets = [];
  const app = (ticket) => (
    <AcpProvider url={async () => (tickets.push(ticket), URL)}>
      <Chat id={id} />
    </AcpProvider>
  );
  const { rerender, unmount } = render(app("first"));
  await untilText("status", "live");
  await userEvent.click(screen.getByText("Deploy"));
  await userEvent.type(await screen.findByLabelText("Draft"), "why?");
  rerender(app("second"));
  await acp.dropSockets(1012);
  await untilText("status", "stale");
  await untilText("status", "live");
  await waitFor(() => expect(screen.getByText("Allow").disabled).toBe(false));
  expect(screen.getByLabelText("Draft").value).toBe("why?");
  expect(tickets).toEqual(["first", "second"]);
  await userEvent.click(screen.getByText("Allow"));
  await untilText("log", "Got one.Deployed.");
  unmount();
  await expect.poll(() => sockets.size).toBe(0);
});

test("two providers on one page keep to their own servers", async () => {
  const sides = [await setUp(), await setUp()];
  render(
    sides.map(({ acp, id }) => (
      <section key={id} data-testid={id}>
        <AcpProvider store={openTab(acp).store}>
          <Chat id={id} />
        </AcpProvider>
      </section>
    )),
  );
  const [left, right] = sides.map(({ id }) => within(screen.getByTestId(id)));
  await userEvent.click(left.getByText("Deploy"));
  await left.findByRole("alertdialog");
  await untilText("log", "Got one.", right);
  expect(right.queryByRole("alertdialog")).toBeNull();
});

test("server HTML hydrates, also when the store is live before that", async () => {
  const { acp, id } = await setUp();
  const tab = openTab(acp);
  const app = (
    <AcpProvider store={tab.store}>
      <Chat id={id} />
    </AcpProvider>
  );
  const container = document.body.appendChild(document.createElement("div"));
  container.innerHTML = renderToString(app);
  expect(screen.getByRole("status").textContent).toBe("waiting");
  await tab.open(id);
  const onRecoverableError = vi.fn();
  const root = await act(async () => hydrateRoot(container, app, { onRecoverableError }));
  onTestFinished(() => container.remove());
  await untilText("log", "Got one.");
  expect(onRecoverableError).not.toHaveBeenCalled();
  act(() => root.unmount());
});

test("misuse says what to do", () => {
  const quiet = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => quiet.mockRestore());
  expect(() => renderHook(() => useConnection())).toThrow("Wrap this component in <AcpProvider");
  expect(() => render(<AcpProvider />)).toThrow("needs a url or a store");
});

test("with no session there is nothing to show, until a prompt has made one", async () => {
  const { store } = openTab(await startServer());
  const wrapper = (props) => <AcpProvider store={store} {...props} />;
  const { result } = renderHook(() => useSession(undefined), { wrapper });
  expect(result.current).toMatchObject({ phase: "waiting", entries: [], running: false });
  result.current.send("hello");
  await expect.poll(() => result.current.created).toMatchObject({ prompted: true });
});
