import { render, screen } from "@testing-library/react";
import { AcpProvider, createAcpStore } from "tantra-acp/react";
import { scenario } from "tantra-acp/server";
import { Transcript } from "tantra-acp/ui";
import { expect, onTestFinished, test } from "vitest";
import { startServer } from "./chat.js";

/** Holds back every frame from the first that contains `marker`, until `release`. */
function holdFrom(marker, openSocket) {
  const held = [];
  let released = false;
  return {
    webSocketFactory: (url) => {
      const socket = openSocket(url);
      const gated = (listener) => (event) => {
        const holds = !released && (held.length > 0 || event.data?.includes(marker));
        if (holds) held.push(() => listener(event));
        else listener(event);
      };
      return {
        send: (frame) => socket.send(frame),
        close: (code) => socket.close(code),
        addEventListener: (type, listener) => socket.addEventListener(type, gated(listener)),
      };
    },
    release() {
      released = true;
      for (const deliver of held) deliver();
    },
  };
}

test("a history appears only once it is whole", async () => {
  const acp = await startServer({ scenario: scenario((t) => t.say("Done.")), extensions: false });
  const id = await acp.seed({ prompts: ["one", "two", "three"] });
  const wire = holdFrom('"stopReason"', acp.webSocketFactory);
  const store = createAcpStore({
    url: "ws://test/acp",
    webSocketFactory: wire.webSocketFactory,
    storage: false,
  });
  onTestFinished(() => store.close());
  render(
    <AcpProvider store={store}>
      <Transcript sessionId={id} />
    </AcpProvider>,
  );
  const rows = () => screen.getByRole("log").querySelectorAll(".acp-row").length;

  await expect.poll(() => store.getState().sessions.get(id)?.entryKeys.length).toBe(2);
  await screen.findByText(/Loading/);
  expect(rows()).toBe(0);

  wire.release();
  await expect.poll(rows).toBe(6);
  expect(screen.queryByText(/Loading/)).toBeNull();
});
