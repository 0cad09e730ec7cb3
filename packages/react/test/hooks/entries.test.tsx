import { render, screen } from "@testing-library/react";
import { AcpProvider, Entries, useEntryInfo, useSession } from "tantra-acp/react";
import { expect, test } from "vitest";
import { openTappedTab, startServer } from "../support/tabs.js";

const COUNT = 600;

test("Entries shows every entry in order with no markup, and a chunk renders one row", async () => {
  const tab = openTappedTab(await startServer());
  const session = await tab.open();
  const rendered = [];
  const say = (messageId, text) =>
    tab.tap.hear(session.id, {
      sessionUpdate: "agent_message_chunk",
      messageId,
      content: { type: "text", text },
    });
  function Row({ entry }) {
    rendered.push(entry.id);
    return <p>{entry.text}</p>;
  }
  function Chat({ id }) {
    // With no selector, this renders for every chunk.
    useSession(id);
    return <Entries sessionId={id} component={Row} />;
  }
  const app = (id) => (
    <AcpProvider store={tab.store}>
      <Chat id={id} />
    </AcpProvider>
  );
  const { container, rerender } = render(app(session.id));
  const numbers = Array.from({ length: COUNT }, (_, n) => `${n}`);
  for (const n of numbers) say(n, n);
  await screen.findByText(numbers.at(-1), {}, { timeout: 10_000 });
  expect(container.innerHTML).toBe(numbers.map((n) => `<p>${n}</p>`).join(""));

  rendered.length = 0;
  say("70", " more");
  say("new", "Last");
  await screen.findByText("Last", {}, { timeout: 10_000 });
  expect(container.children[70].textContent).toBe("70 more");
  expect(new Set(rendered)).toEqual(new Set(["70", "new"]));

  rerender(app(null));
  expect(container.innerHTML).toBe("");
});

test("a tool call's info has the id that the agent emitted, live and after a reload", async () => {
  const agent = {
    async run(turn) {
      await turn.emit({ type: "tool_call_requested", callId: "call_7", name: "look", args: {} });
      await turn.emit({
        type: "tool_call_completed",
        callId: "call_7",
        outcome: "succeeded",
        result: "ok",
      });
    },
  };
  const tab = openTappedTab(await startServer({ scenario: agent }));
  const session = await tab.open();
  const Row = ({ sessionId, entryKey }) => useEntryInfo(sessionId, entryKey).callId;
  session.send("go");
  for (const open of [() => tab, () => tab.reload()]) {
    const { unmount } = render(
      <AcpProvider store={open().store}>
        <Entries sessionId={session.id} component={Row} />
      </AcpProvider>,
    );
    await screen.findByText("call_7", {}, { timeout: 10_000 });
    unmount();
  }
});
