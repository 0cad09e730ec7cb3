import { setupServer } from "msw/node";
import { TantraAcpClient } from "tantra-acp/client";
import { acpHandlers } from "tantra-acp/msw";
import { expect, onTestFinished, test } from "vitest";
import release from "./release.js";

test("msw carries a turn", async () => {
  const url = "wss://app.example/acp";
  const server = setupServer(...acpHandlers(url, { scenario: release }));
  server.listen();
  onTestFinished(() => server.close());
  const asked = new Promise((resolve) => {
    const client = new TantraAcpClient({ url, onRequest: ({ method }) => resolve(method) });
    onTestFinished(() => client.disconnect());
    void client
      .connect()
      .then(() => client.newSession())
      .then(({ sessionId }) => client.prompt(sessionId, [{ type: "text", text: "ship it" }]));
  });
  expect(await asked).toBe("session/request_permission");
}, 60_000);
