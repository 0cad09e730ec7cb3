import { render, within } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { StrictMode } from "react";
import { AcpProvider, createAcpStore } from "tantra-acp/react";
import { createTestServer } from "tantra-acp/server";
import { AgentChat } from "tantra-acp/ui";
import { expect, onTestFinished } from "vitest";

export async function startServer(options = {}) {
  const acp = await createTestServer(options);
  onTestFinished(async () => {
    await acp.close();
    sessionStorage.clear();
  });
  return acp;
}

/** One tab with `AgentChat` in it, and queries that look only there. */
export function openChat(acp, props = {}, storeOptions = {}) {
  const store = createAcpStore({
    url: "ws://test/acp",
    webSocketFactory: acp.webSocketFactory,
    timing: { reconnectBaseMs: 1, reconnectCapMs: 4, reconnectStableMs: 0 },
    storage: false,
    ...storeOptions,
  });
  onTestFinished(() => store.close());
  const { container, unmount } = render(
    <StrictMode>
      <AcpProvider store={store}>
        <AgentChat {...props} />
      </AcpProvider>
    </StrictMode>,
  );
  const page = within(container);
  const user = userEvent.setup();
  const find = (role, name?) => page.findByRole(role, { name }, { timeout: 10_000 });
  const field = () => page.getByRole<HTMLTextAreaElement>("textbox", { name: "Message" });
  const log = () => page.getByRole("log").textContent;

  return {
    ...page,
    user,
    find,
    field,
    log,
    close() {
      unmount();
      store.close();
    },
    click: async (name) => user.click(await find("button", name)),
    send: (text) => user.type(field(), `${text}{Enter}`),
    untilLogged: (text) => expect.poll(log).toContain(text),
    untilGone: (role, name?) => expect.poll(() => page.queryByRole(role, { name })).toBeNull(),
  };
}

export async function startChat(scenario, props = {}) {
  const acp = await startServer({ scenario });
  return { acp, chat: openChat(acp, props) };
}
