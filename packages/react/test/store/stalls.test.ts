import { expect, onTestFinished, test, vi } from "vitest";
import { basics } from "../support/scenarios.js";
import { openTab, startServer } from "../support/tabs.js";

test("an accepted prompt stays on the page while the news of it is held up", async () => {
  const acp = await startServer({ scenario: basics });
  let stalled = false;
  const tab = openTab(acp, {
    scheduler: queueMicrotask,
    webSocketFactory(url) {
      const socket = acp.webSocketFactory(url);
      const listen = socket.addEventListener.bind(socket);
      socket.addEventListener = (type, listener) =>
        listen(
          type,
          (event) => (stalled && event.data?.includes("session/update")) || listener(event),
        );
      return socket;
    },
  });
  const session = await tab.open();
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  stalled = true;
  session.send("one");
  await vi.advanceTimersByTimeAsync(10_000);
  expect(session.now()).toMatchObject({ entries: [], outbox: [{ status: "accepted" }] });

  vi.useRealTimers();
  stalled = false;
  await acp.dropSockets();
  await session.untilSaid("Got one.");
  expect(session.now().outbox).toEqual([]);
});
